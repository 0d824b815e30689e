/* SPDX-License-Identifier: BSD-3-Clause */

#include "sim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct sim sim;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint lock_waiters;
static __thread bool lock_held __attribute__((tls_model("initial-exec")));

bool
trace_is_wanted(void)
{
	const char *trace = getenv(ENV_TRACE);

	return trace != NULL && *trace != '\0' && strcmp(trace, "0") != 0;
}

void
nic_init(unsigned int index, const struct family *family)
{
	struct nic *nic = &sim.nics[index];

	nic->index = index;
	nic->config = &sim.config.nics[index];
	nic->family = family;
	nic->kernel = (struct context){.nic = nic, .ready = true, .raw = true};
	memcpy(nic->name, nic->config->rdma_name, sizeof(nic->name));
}

void
sim_lock(void)
{
	lock_waiters++;
	pthread_mutex_lock(&lock);
	lock_waiters--;
	lock_held = true;
}

void
sim_unlock(void)
{
	lock_held = false;
	pthread_mutex_unlock(&lock);
}

bool
sim_lock_is_wanted(void)
{
	return lock_waiters > 0;
}

bool
sim_lock_is_held(void)
{
	return lock_held;
}

void
sim_forget_waiters(void)
{
	lock_waiters = 0;
}
