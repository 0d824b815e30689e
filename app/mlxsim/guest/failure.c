/* SPDX-License-Identifier: BSD-3-Clause */

/* How the guest's start gives up. */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "init.h"

#define PAUSE_MS 10
#define PATIENCE_MS 60000

int control_port = -1;

void
fail(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!channel_send(control_port, MESSAGE_FAILED, 0, text, strlen(text))) {
		fprintf(stderr, "init: %s\n", text);
		tcdrain(STDERR_FILENO);
		reboot(RB_AUTOBOOT);
	}
	for (;;)
		pause();
}

int
must(int result, const char *action, const char *object)
{
	if (result < 0)
		fail("cannot %s %s: %s", action, object, strerror(errno));
	return result;
}

bool
keep_waiting(unsigned int *rounds)
{
	usleep(PAUSE_MS * 1000);
	return ++*rounds < PATIENCE_MS / PAUSE_MS;
}
