/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Times the way from configuring a port to its start. The model stands in for the kernel and the
 * firmware behind ioctl(), and its own cost grows with its objects, so that part is left out.
 */

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "footprint.h"
#include "lane.h"
#include "worker.h"

/* EAL's interrupt thread calls ioctl() too. */
static _Thread_local struct {
	bool running;
	double microseconds;
	unsigned int ioctls;
} meter;

static void
toggle_meter(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	meter.microseconds += (meter.running ? 1 : -1) * (now.tv_sec * 1e6 + now.tv_nsec / 1e3);
	meter.running = !meter.running;
}

/* The program's own definition comes before the model's, for every library. */
int
ioctl(int fd, unsigned long request, ...)
{
	static _Thread_local int (*next)(int, unsigned long, ...);
	const bool metered = meter.running;
	va_list arguments;
	void *argument;
	int ret;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (metered)
		toggle_meter();
	if (next == NULL)
		next = dlsym(RTLD_NEXT, "ioctl");
	ret = next(fd, request, argument);
	meter.ioctls += metered;
	if (metered)
		toggle_meter();
	return ret;
}

static void
set_up(enum side side, enum port_size size, unsigned int round, struct setup *setup)
{
	const struct bench_case bench_case = bench_case_with_defaults((struct bench_case){
		.queues = port_queues(size) / 2,
		.descriptors = SETUP_DESCRIPTORS,
		.idle = true,
	});
	struct lane lane;

	lane_open(&lane, &bench_case, side);
	lane_create_pools(&lane);
	memset(&meter, 0, sizeof(meter));
	toggle_meter();
	lane_start(&lane);
	toggle_meter();
	if (meter.ioctls < port_queues(size))
		errx(EXIT_FAILURE, "the commands of %s bypass ioctl()", lane.driver);
	setup->microseconds[round] = meter.microseconds;
	setup->ioctls = meter.ioctls;
	lane_close(&lane);
}

/* The arguments are the number of rounds and the file. */
int
main(int argc, char **argv)
{
	static struct setup setups[SIDES][PORT_SIZES];
	char **arguments = worker_start(argc, argv, 2);
	const unsigned long rounds = strtoul(arguments[0], NULL, 10);

	if (rounds > MAX_SETUP_ROUNDS)
		worker_refuse();
	for (unsigned int round = 0; round < rounds; round++)
		for (enum side side = 0; side < SIDES; side++)
			for (enum port_size size = 0; size < PORT_SIZES; size++)
				set_up(side, size, round, &setups[side][size]);
	return worker_finish(arguments[1], setups, sizeof(setups));
}
