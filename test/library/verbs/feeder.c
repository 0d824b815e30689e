/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Preloaded, it plays the far end of the cable for a program that knows nothing of the model.
 * FEEDER_FRAMES names a file of frames, each after its length as a native 16-bit number. A frame
 * is offered until the program takes it, so timing loses none.
 */

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <mlxsim.h>

#define PAUSE_US 100

static const struct mlxsim_control *model;

static struct mlxsim_counters
counters(void)
{
	struct mlxsim_counters now;

	if (model->counters(0, &now) < 0)
		errx(EXIT_FAILURE, "feeder: the model has no adapter");
	return now;
}

/* Returns false if the frame was dropped. */
static bool
offer(const void *frame, size_t length)
{
	const struct mlxsim_counters before = counters();
	struct mlxsim_counters now;

	if (model->inject(0, frame, length) < 0)
		errx(EXIT_FAILURE, "feeder: the model refuses a frame of %zu bytes", length);
	do {
		usleep(PAUSE_US);
		now = counters();
		if (now.rx_no_rule + now.rx_no_buffer > before.rx_no_rule + before.rx_no_buffer)
			return false;
	} while (now.rx_frames == before.rx_frames);
	return true;
}

static void *
feed(void *file)
{
	static uint8_t frame[UINT16_MAX];
	uint16_t length;

	while (model->regions(NULL, 0) == 0)
		usleep(PAUSE_US);
	while (fread(&length, sizeof(length), 1, file) == 1 && fread(frame, length, 1, file) == 1)
		while (!offer(frame, length))
			continue;
	fclose(file);
	return NULL;
}

__attribute__((constructor)) static void
start(void)
{
	const char *path = getenv("FEEDER_FRAMES");
	pthread_t thread;
	FILE *file;

	/* The launcher loads this too. */
	model = mlxsim_attach();
	if (model == NULL)
		return;
	file = path != NULL ? fopen(path, "rb") : NULL;
	if (file == NULL || pthread_create(&thread, NULL, feed, file) != 0)
		errx(EXIT_FAILURE, "feeder: cannot start; set FEEDER_FRAMES to a readable file");
}

__attribute__((destructor)) static void
report(void)
{
	if (model != NULL)
		fprintf(stderr, "feeder: %u objects left\n", model->objects());
}
