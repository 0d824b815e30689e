/* SPDX-License-Identifier: BSD-3-Clause */

#include "engine.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "device/fault/fault.h"
#include "device/wire/wire.h"
#include "effects.h"

#define EVENT_PERIOD_NS 1000000
#define MAX_SPIN_NS 100000
#define MIN_SLEEP_NS 20000
#define MAX_SLEEP_NS 1000000
#define SLICE_NS 100000
#define SPIN_RETRY_PERIOD 64

static cpu_set_t cores;
static pthread_t thread;
static atomic_bool stopping;

static void
poll_events(void)
{
	static uint64_t due;

	if (!sim.config.stepped && now_ns() < due)
		return;
	due = now_ns() + EVENT_PERIOD_NS;
	sim.front_end->poll();
}

unsigned int
engine_pass(void)
{
	struct nic *const end = sim.nics + sim.config.nic_count;

	for (struct nic *nic = sim.nics; nic < end; nic++)
		faults_begin_pass(nic);
	poll_events();
	wire_begin_pass();
	for (struct nic *nic = sim.nics; nic < end; nic++)
		if (!nic->removed && !nic->faults.stall.active)
			nic->family->transmit(nic);
	for (struct nic *nic = sim.nics; nic < end; nic++)
		if (!nic->faults.stall.active)
			nic->family->complete(nic);
	faults_count_pass();
	for (struct nic *nic = sim.nics; nic < end; nic++)
		faults_apply(nic);
	return wire_frames_moved();
}

static void
sleep_ns(long duration)
{
	nanosleep(&(struct timespec){.tv_nsec = duration}, NULL);
}

/* Runs before main(), and so before EAL has pinned the thread that will open the device. */
void
engine_init(void)
{
	sched_getaffinity(0, sizeof(cores), &cores);
}

/*
 * The program often polls on another core than the one that opened the device. So the device thread
 * may use every core that the process began with, and the scheduler finds an idle one. If no core
 * is idle, a short time slice lets the thread preempt a polling loop when it wakes (Linux 6.12;
 * older kernels ignore the request).
 */
static void
place_thread(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = {.size = sizeof(attributes), .policy = SCHED_OTHER, .runtime = SLICE_NS};

	attributes.nice = getpriority(PRIO_PROCESS, 0);
	sched_setaffinity(0, sizeof(cores), &cores);
	syscall(SYS_sched_setattr, 0, &attributes, 0);
	prctl(PR_SET_TIMERSLACK, 1000);
	prctl(PR_SET_NAME, "mlxsim");
}

static bool
work(void)
{
	unsigned int moved;

	/*
	 * A mutex is not fair: without this wait, the device thread would starve the program's
	 * calls.
	 */
	while (sim_lock_is_wanted())
		sleep_ns(MIN_SLEEP_NS);
	sim_lock();
	moved = engine_pass();
	sim_unlock();
	return moved > 0;
}

static bool
spin_for_work(uint64_t duration)
{
	const uint64_t end = now_ns() + duration;

	while (now_ns() < end)
		if (work())
			return true;
	return false;
}

static void
sleep_for_work(void)
{
	long duration = MIN_SLEEP_NS;

	do {
		sleep_ns(duration);
		if (duration < MAX_SLEEP_NS)
			duration += duration / 8;
	} while (!stopping && !work());
}

/*
 * Spinning pays only while the application runs at the same time. On a shared core or under
 * valgrind, spinning just delays the next frame. So each spin that finds no work shortens the next
 * one, and a full spin is tried again now and then.
 */
static void *
run(void *unused)
{
	uint64_t spin = MAX_SPIN_NS;
	unsigned int sleeps = 0;

	place_thread();
	while (!stopping) {
		if (spin_for_work(spin)) {
			spin = MAX_SPIN_NS;
			continue;
		}
		spin = ++sleeps % SPIN_RETRY_PERIOD == 0 ? MAX_SPIN_NS : spin / 4;
		sleep_for_work();
	}
	return unused;
}

int
engine_start(void)
{
	sigset_t all, before;
	int ret;

	if (sim.config.stepped)
		return 0;
	stopping = false;
	/*
	 * The application does not know of this thread, so the thread must get none of its signals.
	 */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ret = pthread_create(&thread, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -ret;
}

void
engine_stop(void)
{
	if (sim.config.stepped)
		return;
	stopping = true;
	pthread_join(thread, NULL);
}
