/* SPDX-License-Identifier: BSD-3-Clause */

#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine.h"
#include "fault/fault.h"
#include "object.h"
#include "setup/shared.h"
#include "uverbs/events.h"
#include "wire/wire.h"

struct sim sim;

static const struct family *const families[] = {
	[FAMILY_MLX4] = &mlx4_family,
	[FAMILY_MLX5] = &mlx5_family,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint lock_waiters;
static __thread bool lock_held __attribute__((tls_model("initial-exec")));

/* Taken before the lock. It orders the device thread's start and end, which need the lock free. */
static pthread_mutex_t lifecycle = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint context_count;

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
sim_is_watching(void)
{
	return context_count > 0 && !lock_held;
}

static void
before_fork(void)
{
	pthread_mutex_lock(&lifecycle);
	sim_lock();
}

static void
after_fork(void)
{
	sim_unlock();
	pthread_mutex_unlock(&lifecycle);
}

/* The device stays with the parent. The child may open one of its own. */
static void
after_fork_in_child(void)
{
	struct context *context;

	LIST_FOREACH(context, &sim.contexts, link)
		events_close(context);
	LIST_INIT(&sim.contexts);
	for (unsigned int i = 0; i < MAX_NICS; i++) {
		LIST_INIT(&sim.nics[i].objects);
		sim.nics[i].faults.delayed_count = 0;
	}
	context_count = 0;
	lock_waiters = 0;
	wire_close();
	after_fork();
}

static void
init_once(void)
{
	const char *error = config_from_environment(&sim.config);
	const char *trace = getenv(ENV_TRACE);
	const char *root = getenv(ENV_ROOT);
	const char *user_namespace = getenv(ENV_USER_NAMESPACE);

	if (error == NULL && root == NULL)
		error = ENV_ROOT " is missing from the environment";
	if (error == NULL) {
		snprintf(sim.root, sizeof(sim.root), "%s", root);
		/* This fails for a program of another user, which then has the state to itself. */
		shared_map(root, false);
		error = faults_init();
	}
	if (error != NULL) {
		dprintf(STDERR_FILENO, "mlxsim: no adapters: %s; start the program with mlxsim\n",
			error);
		sim.config.nic_count = 0;
	}
	sim.user_namespace = user_namespace != NULL ? strtoull(user_namespace, NULL, 10) : 0;
	sim.trace = trace != NULL && *trace != '\0' && strcmp(trace, "0") != 0;
	for (unsigned int i = 0; i < sim.config.nic_count; i++) {
		struct nic *nic = &sim.nics[i];

		nic->index = i;
		nic->config = &sim.config.nics[i];
		nic->family = families[nic->config->model->family];
		snprintf(nic->name, sizeof(nic->name), "%s", nic->config->rdma_name);
	}
	engine_init();
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

__attribute__((constructor)) void
sim_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init_once);
}

int
context_open(struct nic *nic, int flags)
{
	struct context *context = calloc(1, sizeof(*context));
	int fd, ret;

	if (context == NULL)
		return -ENOMEM;
	fd = memfd_create("mlxsim-uverbs", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd < 0) {
		ret = -errno;
		goto free_context;
	}
	context->nic = nic;
	context->fd = fd;
	context->file = file_id_of(fd);

	pthread_mutex_lock(&lifecycle);
	ret = context_count == 0 ? engine_start() : 0;
	if (ret == 0) {
		sim_lock();
		LIST_INSERT_HEAD(&sim.contexts, context, link);
		context_count++;
		sim_unlock();
	}
	pthread_mutex_unlock(&lifecycle);
	if (ret == 0)
		return fd;

	close(fd);
free_context:
	free(context);
	return ret;
}

struct context *
context_find(int fd)
{
	struct context *context;
	struct file_id file;

	LIST_FOREACH(context, &sim.contexts, link)
		if (context->fd == fd)
			return context;
	file = file_id_of(fd);
	LIST_FOREACH(context, &sim.contexts, link)
		if (file_id_equals(context->file, file))
			return context;
	return NULL;
}

void *
context_map(const struct context *context, size_t node_pages, size_t first, size_t count)
{
	const off_t page = getpagesize();
	void *pages;

	if (ftruncate(context->fd, node_pages * page) < 0)
		return NULL;
	pages = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_SHARED, context->fd,
		     first * page);
	return pages != MAP_FAILED ? pages : NULL;
}

int
context_close(int fd)
{
	struct context *context;
	int ret;

	pthread_mutex_lock(&lifecycle);
	sim_lock();
	context = context_find(fd);
	ret = close(fd) < 0 ? -errno : 0;
	if (context != NULL && context->fd == fd)
		context->fd = file_find_fd(context->file, fd);
	if (context != NULL && context->fd >= 0)
		context = NULL; /* A duplicate keeps it open. */
	if (context != NULL) {
		sim.reaped += objects_reap(context);
		if (context->ready && context->nic->family->put_context != NULL)
			context->nic->family->put_context(context);
		events_close(context);
		LIST_REMOVE(context, link);
		if (--context_count == 0)
			wire_close();
	}
	sim_unlock();
	if (context != NULL && context_count == 0)
		engine_stop();
	pthread_mutex_unlock(&lifecycle);
	free(context);
	return ret;
}

/*
 * Linux asks about the initial user namespace. The launcher's takes its place here, so that users
 * other than root can run the model. Capabilities in a namespace below that one count for nothing.
 */
bool
caller_is_capable(unsigned int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	const uint64_t own = user_namespace_id();

	if (own != 0 && sim.user_namespace != 0 && own != sim.user_namespace)
		return false;
	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}
