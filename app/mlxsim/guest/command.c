/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs the command, and carries its streams and signals. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"
#include "launch.h"

static int port;
static pid_t child;
static int terminal = -1;
/* This process's end of each stream, or -1. A terminal has only one output. */
static int ends[STREAM_COUNT] = {-1, -1, -1};
/* Its value is the set of outputs that have lost their readers, as bits. */
static int unread;

static void
open_streams(const struct job *job, int theirs[STREAM_COUNT])
{
	int slave = -1;

	if (job->is_terminal[STDOUT_FILENO] || job->is_terminal[STDERR_FILENO]) {
		must(openpty(&terminal, &slave, NULL, &job->modes, &job->window), "open",
		     "a terminal");
		fcntl(terminal, F_SETFD, FD_CLOEXEC);
		fcntl(slave, F_SETFD, FD_CLOEXEC);
	}
	for (int stream = 0; stream < STREAM_COUNT; stream++) {
		const bool is_input = stream == STDIN_FILENO;
		int fds[2];

		if (stream == STDERR_FILENO && job->one_output) {
			theirs[stream] = fcntl(theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
		} else if (job->is_terminal[stream]) {
			theirs[stream] = fcntl(slave, F_DUPFD_CLOEXEC, 0);
			ends[stream] = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
		} else {
			must(pipe2(fds, O_CLOEXEC), "open", "a pipe");
			theirs[stream] = fds[!is_input];
			ends[stream] = fds[is_input];
		}
	}
	if (slave >= 0)
		close(slave);
}

static _Noreturn void
become_command(const struct job *job, char **words, const int streams[STREAM_COUNT])
{
	setsid();
	for (int stream = 0; stream < STREAM_COUNT; stream++) {
		dup2(streams[stream], stream);
		if (job->is_terminal[stream])
			ioctl(stream, TIOCSCTTY, 0);
	}
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&job->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	umask(job->umask);
	setrlimit(RLIMIT_NOFILE, &job->open_files);
	_exit(execute(words));
}

static void *
carry_input(void *unused)
{
	struct message message;

	while (channel_receive(port, &message) && message.length > 0 &&
	       write_all(ends[STDIN_FILENO], message.bytes, message.length))
		continue;
	close(ends[STDIN_FILENO]);
	return unused;
}

static void *
carry_output(void *unused)
{
	struct pollfd waits[STREAM_COUNT] = {
		{.fd = unread, .events = POLLIN},
		[STDOUT_FILENO] = {.fd = ends[STDOUT_FILENO], .events = POLLIN},
		[STDERR_FILENO] = {.fd = ends[STDERR_FILENO], .events = POLLIN},
	};
	struct message message;

	while (waits[STDOUT_FILENO].fd >= 0 || waits[STDERR_FILENO].fd >= 0) {
		eventfd_t lost = 0;

		poll(waits, STREAM_COUNT, -1);
		if (waits[0].revents != 0)
			eventfd_read(unread, &lost);
		for (int stream = STDOUT_FILENO; stream < STREAM_COUNT; stream++) {
			struct pollfd *const wait = &waits[stream];
			ssize_t length = 0;

			if (!(lost & 1U << stream)) {
				if (wait->revents == 0)
					continue;
				length = read(wait->fd, message.bytes, sizeof(message.bytes));
			}
			if (length > 0) {
				channel_send(port, MESSAGE_BYTES, stream, message.bytes, length);
			} else {
				close(wait->fd);
				wait->fd = -1;
			}
		}
	}
	channel_send(port, MESSAGE_DRAINED, 0, NULL, 0);
	return unused;
}

static void *
obey_launcher(void *unused)
{
	struct message message;

	while (channel_receive(control_port, &message)) {
		if (message.kind == MESSAGE_WINDOW)
			ioctl(terminal, TIOCSWINSZ, message.bytes);
		else if (message.kind == MESSAGE_UNREAD)
			eventfd_write(unread, 1U << message.value);
		else if (message.value > 0 || killpg(child, -message.value) < 0)
			kill(child, message.value > 0 ? message.value : -message.value);
	}
	return unused;
}

static void
start_thread(void *(*function)(void *))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, NULL);
	must(-errno, "start", "a thread");
}

/* As the first process, this one also inherits every orphan. */
static int
await_command(void)
{
	int status;

	while (wait(&status) != child)
		continue;
	/* The kernel's work in closing an adapter belongs to the run, so it waits for that too. */
	do
		kill(-1, SIGKILL);
	while (wait(NULL) > 0);
	return shell_status(status);
}

int
run_command(const struct job *job, char **words, int stream_port)
{
	int theirs[STREAM_COUNT];

	port = stream_port;
	unread = must(eventfd(0, EFD_CLOEXEC), "open", "an eventfd");
	open_streams(job, theirs);
	signal(SIGPIPE, SIG_IGN);
	child = must(fork(), "start", words[0]);
	if (child == 0)
		become_command(job, words, theirs);
	for (int stream = 0; stream < STREAM_COUNT; stream++)
		close(theirs[stream]);
	start_thread(carry_output);
	start_thread(carry_input);
	start_thread(obey_launcher);
	channel_send(control_port, MESSAGE_STARTED, 0, NULL, 0);
	return await_command();
}
