/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Times the way from configuring a port to its start. The model stands in for the kernel and the
 * firmware behind ioctl(), and its own cost grows with its objects, so that part is left out.
 */

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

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

static json_t *
set_up(const struct bench_case *bench_case, enum side side)
{
	struct lane lane;

	lane_open(&lane, bench_case, side);
	lane_create_pools(&lane);
	memset(&meter, 0, sizeof(meter));
	toggle_meter();
	lane_start(&lane);
	toggle_meter();
	if (meter.ioctls < 2 * bench_case->queues)
		errx(EXIT_FAILURE, "the commands of %s bypass ioctl()", lane.driver);
	lane_close(&lane);
	return json_pack("{si si sf si}", "side", side, "pairs", bench_case->queues, "microseconds",
			 meter.microseconds, "ioctls", meter.ioctls);
}

/* The arguments are the number of rounds, and a case for each size of port. */
int
main(int argc, char **argv)
{
	char **arguments = worker_start(argc, argv, 2);
	const unsigned long rounds = strtoul(arguments[0], NULL, 10);
	json_t *result = json_array();

	for (unsigned int round = 0; round < rounds; round++) {
		for (enum side side = 0; side < SIDES; side++) {
			for (char **text = arguments + 1; *text != NULL; text++) {
				const struct bench_case bench_case = bench_case_parse(*text);

				json_array_append_new(result, set_up(&bench_case, side));
			}
		}
	}
	return worker_finish(result);
}
