/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Carries the standard streams to and from the guest. Each direction has a thread that may block.
 */

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel.h"

static int port, events[2];
static bool has_keyboard;
static struct termios original_modes;

static bool
is_in_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static int
terminal_output(void)
{
	return isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
}

struct winsize
streams_window(void)
{
	struct winsize window = {0};

	ioctl(terminal_output(), TIOCGWINSZ, &window);
	return window;
}

void
streams_describe(struct job *job)
{
	struct stat output, error;

	job->one_output = fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
			  output.st_dev == error.st_dev && output.st_ino == error.st_ino;
	/* In a pipeline the keyboard may be a pager's, so the terminal's modes stay as they are. */
	job->is_terminal[STDOUT_FILENO] = isatty(STDOUT_FILENO);
	job->is_terminal[STDIN_FILENO] = isatty(STDOUT_FILENO) && is_in_foreground();
	job->is_terminal[STDERR_FILENO] =
		isatty(STDERR_FILENO) && (job->one_output || !isatty(STDOUT_FILENO));
	job->window = streams_window();
	tcgetattr(terminal_output(), &job->modes);
	/* The host's terminal goes on ending lines, and turning keys into signals. */
	job->modes.c_oflag &= ~OPOST;
}

void
streams_take_terminal(void)
{
	struct termios modes = original_modes;

	modes.c_iflag &= ~ICRNL;
	modes.c_lflag &= ~(ICANON | ECHO | IEXTEN);
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	if (has_keyboard && is_in_foreground())
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

void
streams_return_terminal(void)
{
	if (has_keyboard && is_in_foreground())
		tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
}

static ssize_t
read_input(void *bytes, size_t size)
{
	for (;;) {
		ssize_t length;

		poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
		length = read(STDIN_FILENO, bytes, size);
		/* A job in the background cannot read its terminal, but may yet come forward. */
		if (length < 0 && errno == EIO && tcgetpgrp(STDIN_FILENO) > 0)
			usleep(200000);
		else if (length >= 0 || errno != EAGAIN)
			return length;
	}
}

static void *
carry_input(void *unused)
{
	struct message message;
	sigset_t stop;
	ssize_t length;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTTIN);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	while ((length = read_input(message.bytes, sizeof(message.bytes))) > 0 &&
	       channel_send(port, MESSAGE_BYTES, STDIN_FILENO, message.bytes, length))
		continue;
	channel_send(port, MESSAGE_BYTES, STDIN_FILENO, NULL, 0);
	return unused;
}

static void
announce(char event)
{
	write_all(events[1], &event, 1);
}

static void *
carry_output(void *unused)
{
	bool broken[STREAM_COUNT] = {false};
	struct message message;

	while (channel_receive(port, &message) && message.kind == MESSAGE_BYTES) {
		const int stream = message.value == STDERR_FILENO ? STDERR_FILENO : STDOUT_FILENO;

		if (broken[stream] || write_all(stream, message.bytes, message.length))
			continue;
		broken[stream] = true;
		if (errno != EPIPE) {
			fprintf(stderr, "mlxsim: cannot write the command's output: %s\n",
				strerror(errno));
			announce(STREAMS_LOST);
		}
		announce((char)stream);
	}
	announce(STREAMS_DRAINED);
	return unused;
}

int
streams_start(int stream_port, const struct job *job)
{
	pthread_t thread;

	port = stream_port;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, events) < 0 ||
	    (errno = pthread_create(&thread, NULL, carry_output, NULL)) != 0 ||
	    (errno = pthread_create(&thread, NULL, carry_input, NULL)) != 0)
		die(EXIT_SETUP, "cannot carry the command's streams: %s", strerror(errno));
	has_keyboard =
		job->is_terminal[STDIN_FILENO] && tcgetattr(STDIN_FILENO, &original_modes) == 0;
	streams_take_terminal();
	return events[0];
}
