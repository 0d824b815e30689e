/* SPDX-License-Identifier: BSD-3-Clause */

#include "other_core.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <rte_pause.h>

static struct {
	sem_t asked __rte_cache_aligned;
	void (*job)(void *); /* NULL ends the thread */
	void *argument;
	sem_t done __rte_cache_aligned;
	unsigned int moved;
	const struct mlxsim_control *model __rte_cache_aligned;
	uint64_t patience;
	pthread_t thread;
	cpu_set_t cores;
} stepper;

void
other_core_init(void)
{
	if (sched_getaffinity(0, sizeof(stepper.cores), &stepper.cores) != 0)
		err(EXIT_FAILURE, "cannot tell which cores may be used");
}

/* The lowest of the hardware threads that share this one's caches. */
static long
core_of(int cpu)
{
	char path[128], list[32];
	long core = cpu;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
		 cpu);
	file = fopen(path, "r");
	if (file == NULL)
		return core;
	if (fgets(list, sizeof(list), file) != NULL)
		core = strtol(list, NULL, 10);
	fclose(file);
	return core;
}

/* The nearest in number, which is the likeliest to be in the same package. */
int
other_core_find(void)
{
	const int own = sched_getcpu();
	int best = -1;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &stepper.cores) && core_of(cpu) != core_of(own) &&
		    (best < 0 || abs(cpu - own) < abs(best - own)))
			best = cpu;
	return best;
}

/* On an idle machine nobody sleeps. On a busy one, spinning alone would take minutes. */
void
other_core_await(sem_t *semaphore, uint64_t patience)
{
	const uint64_t end = rte_rdtsc() + patience;

	while (rte_rdtsc() < end) {
		if (sem_trywait(semaphore) == 0)
			return;
		rte_pause();
	}
	while (sem_wait(semaphore) != 0)
		continue;
}

static void
await(sem_t *semaphore)
{
	other_core_await(semaphore, stepper.patience);
}

static void *
serve(void *unused)
{
	if (rte_thread_register() != 0)
		errx(EXIT_FAILURE, "cannot make a second lcore: %s", rte_strerror(rte_errno));
	sem_post(&stepper.done);
	for (await(&stepper.asked); stepper.job != NULL; await(&stepper.asked)) {
		stepper.job(stepper.argument);
		sem_post(&stepper.done);
	}
	rte_thread_unregister();
	return unused;
}

bool
other_core_start(const struct mlxsim_control *model, unsigned int patience_us)
{
	const int cpu = other_core_find();
	pthread_attr_t attributes;
	cpu_set_t only;
	int ret;

	if (cpu < 0)
		return false;
	stepper.model = model;
	stepper.patience = rte_get_tsc_hz() * patience_us / US_PER_S;
	sem_init(&stepper.asked, 0, 0);
	sem_init(&stepper.done, 0, 0);
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(only), &only);
	ret = pthread_create(&stepper.thread, &attributes, serve, NULL);
	if (ret != 0)
		errx(EXIT_FAILURE, "cannot start a thread on core %d: %s", cpu, strerror(ret));
	pthread_attr_destroy(&attributes);
	await(&stepper.done);
	return true;
}

void
other_core_run(void (*job)(void *), void *argument)
{
	stepper.job = job;
	stepper.argument = argument;
	sem_post(&stepper.asked);
	await(&stepper.done);
}

static void
step(void *unused __rte_unused)
{
	stepper.moved = stepper.model->step();
}

unsigned int
other_core_step(void)
{
	other_core_run(step, NULL);
	return stepper.moved;
}

void
other_core_stop(void)
{
	stepper.job = NULL;
	sem_post(&stepper.asked);
	pthread_join(stepper.thread, NULL);
}
