/* SPDX-License-Identifier: BSD-3-Clause */

#include "primary.h"

#include <err.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <valgrind/valgrind.h>

#include <rte_cycles.h>
#include <rte_memzone.h>

#include "other_core.h"

#define ZONE_NAME "bench_primary"

static struct shared {
	sem_t asked __rte_cache_aligned;
	sem_t done __rte_cache_aligned;
	unsigned int moved;
	struct mlxsim_counters counters[SIDES];
	double nanoseconds;
	uint64_t patience __rte_cache_aligned; /* 0 while both processes are on one core */
	pid_t primary;
	int other_core;
	struct lane lanes[SIDES];
	struct places *places;
} * shared;

static volatile sig_atomic_t secondary_ended;

/*
 * A secondary asks for the primary's addresses as hints. Valgrind ignores a hint above the memory
 * that it manages, where mlxring-bench has put the primary's, but it grants a fixed address there.
 */
void *
mmap64(void *addr, size_t length, int protection, int flags, int fd, off64_t offset)
{
	__typeof__(&mmap64) next = dlsym(RTLD_NEXT, "mmap64");
	const bool high = (uintptr_t)addr >= UINT64_C(1) << 44;

	if (high && RUNNING_ON_VALGRIND)
		flags |= MAP_FIXED;
	return next(addr, length, protection, flags, fd, offset);
}

static double
nanoseconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void
on_child_end(__rte_unused int signal_number)
{
	secondary_ended = true;
	sem_post(&shared->asked);
}

static void
step_for_secondary(const struct lane *lanes)
{
	shared->moved = lanes->model->step();
	for (enum side side = 0; side < SIDES; side++)
		shared->counters[side] = lane_counters(&lanes[side]);
	shared->nanoseconds = nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
	shared->nanoseconds -= nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
	sem_post(&shared->done);
}

void
primary_serve(const struct lane lanes[SIDES], struct places *places, char *const *command)
{
	const struct rte_memzone *zone =
		rte_memzone_reserve(ZONE_NAME, sizeof(*shared), SOCKET_ID_ANY, 0);
	pid_t secondary;
	int status;

	if (zone == NULL)
		errx(EXIT_FAILURE, "cannot reserve memory to share with the secondary");
	shared = zone->addr;
	*shared = (struct shared){
		.primary = getpid(),
		.other_core = other_core_find(),
		.lanes = {lanes[SIDE_STOCK], lanes[SIDE_OURS]},
		.places = places,
	};
	sem_init(&shared->asked, true, 0);
	sem_init(&shared->done, true, 0);
	sigaction(SIGCHLD,
		  &(struct sigaction){.sa_handler = on_child_end, .sa_flags = SA_NOCLDSTOP}, NULL);
	errno = posix_spawnp(&secondary, command[0], NULL, NULL, command, environ);
	if (errno != 0)
		err(EXIT_FAILURE, "cannot run %s", command[0]);
	for (;;) {
		other_core_await(&shared->asked, shared->patience);
		if (secondary_ended)
			break;
		step_for_secondary(lanes);
	}
	if (waitpid(secondary, &status, 0) < 0 || status != 0)
		errx(EXIT_FAILURE, "the secondary process failed");
}

static unsigned int
ask_for_step(void)
{
	sem_post(&shared->asked);
	other_core_await(&shared->done, shared->patience);
	return shared->moved;
}

static int
last_counters(unsigned int nic, struct mlxsim_counters *counters)
{
	*counters = shared->counters[nic];
	return 0;
}

struct places *
primary_attach(struct lane lanes[SIDES], const struct bench_case *bench_case)
{
	static const struct mlxsim_control model = {.step = ask_for_step,
						    .counters = last_counters};
	const struct rte_memzone *zone = rte_memzone_lookup(ZONE_NAME);

	/* Without the primary, this process would wait for a step for ever. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (zone == NULL || ((struct shared *)zone->addr)->primary != getppid())
		errx(EXIT_FAILURE, "the primary process is not the benchmark's");
	shared = zone->addr;
	for (enum side side = 0; side < SIDES; side++) {
		struct lane *lane = &lanes[side];
		struct rte_eth_dev_info info;

		*lane = shared->lanes[side];
		lane->bench_case = bench_case;
		lane->model = &model;
		lane_require(lane, "find its port", rte_eth_dev_info_get(lane->port, &info));
		lane->driver = info.driver_name;
	}
	places_attach(shared->places);
	return shared->places;
}

bool
primary_move(void)
{
	cpu_set_t only;

	if (shared->other_core < 0)
		return false;
	CPU_ZERO(&only);
	CPU_SET(shared->other_core, &only);
	if (sched_setaffinity(shared->primary, sizeof(only), &only) != 0)
		err(EXIT_FAILURE, "cannot move the primary to core %d", shared->other_core);
	shared->patience = rte_get_tsc_hz() * PATIENCE_US / US_PER_S;
	return true;
}

double
primary_ticks(void)
{
	return shared->nanoseconds * rte_get_tsc_hz() / NS_PER_S;
}
