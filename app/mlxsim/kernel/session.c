/* SPDX-License-Identifier: BSD-3-Clause */

/* One run with --kernel, from the search for the kernel to the verdict. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel.h"

enum source {
	SOURCE_SIGNALS,
	SOURCE_CONSOLE,
	SOURCE_CONTROL,
	SOURCE_STREAMS,
	SOURCE_COUNT,
};

struct session {
	struct job job;
	struct machine machine;
	struct pollfd sources[SOURCE_COUNT];
	bool booted, started, exited, drained;
	bool vanished; /* The machine has ended by itself. */
	bool failed; /* The guest's init has given up. */
	bool tainted;
	bool lost_output;
	int interruption; /* a signal that came while there was no command to take it */
	int status;
};

static bool
is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool
ends_the_launcher(int number)
{
	return number != SIGCHLD && number != SIGPIPE && !is_ignored(number);
}

void
kernel_prepare(const struct options *options, const struct config *config, const char *folder,
	       const sigset_t *signals)
{
	char *const peers_module = config->wire == WIRE_NETDEV ? (char *)"virtio_net" : NULL;
	char *script = find_guest_file("find-kernel.sh");
	const pid_t child = fork_helper(SIGTERM);
	int status;

	if (child == 0) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		_exit(execute((char *[]){script, (char *)options->kernel, (char *)folder,
					 peers_module, NULL}));
	}
	free(script);
	while (waitpid(child, &status, WNOHANG) != child) {
		const int number = sigwaitinfo(signals, NULL);

		if (number > 0 && ends_the_launcher(number)) {
			killpg(child, SIGTERM);
			waitpid(child, NULL, 0);
			exit(EXIT_SIGNAL + number);
		}
	}
	if (status != 0)
		exit(EXIT_SETUP);
}

static void
describe_job(struct job *job, const struct config *config, char **command)
{
	job->nic_count = config->nic_count;
	job->has_peers = config->wire == WIRE_NETDEV;
	while (command[job->word_count] != NULL)
		job->word_count++;
	job->umask = umask(0);
	umask(job->umask);
	getrlimit(RLIMIT_NOFILE, &job->open_files);
	sigemptyset(&job->ignored);
	for (int number = 1; number < NSIG; number++)
		if (is_ignored(number))
			sigaddset(&job->ignored, number);
	streams_describe(job);
}

static void
take_signal(struct session *session)
{
	const int control = session->machine.control;
	const struct winsize window = streams_window();
	struct signalfd_siginfo info;
	int number;

	if (read(session->sources[SOURCE_SIGNALS].fd, &info, sizeof(info)) < 0)
		return;
	number = (int)info.ssi_signo;
	if (number == SIGCONT)
		streams_take_terminal();
	else if (number == SIGWINCH)
		channel_send(control, MESSAGE_WINDOW, 0, &window, sizeof(window));
	else if (number == SIGCHLD)
		machine_check_device(&session->machine);
	else if (number != SIGPIPE && session->started && !session->exited && !session->vanished)
		/* A terminal's keys signal the whole process group. */
		channel_send(control, MESSAGE_SIGNAL, info.ssi_code == SI_KERNEL ? -number : number,
			     NULL, 0);
	else if (ends_the_launcher(number))
		session->interruption = number;
}

static void
take_message(struct session *session)
{
	struct message message;

	if (!channel_receive(session->machine.control, &message)) {
		session->vanished = true;
		return;
	}
	switch (message.kind) {
	case MESSAGE_BOOTED:
		session->booted = true;
		fputs("mlxsim: starting Linux's mlx5 drivers\n", stderr);
		break;
	case MESSAGE_STARTED:
		session->started = true;
		session->sources[SOURCE_STREAMS].fd =
			streams_start(session->machine.streams, &session->job);
		break;
	case MESSAGE_FAILED:
		session->failed = true;
		fprintf(stderr, "mlxsim: in the guest: %.*s\n", (int)message.length, message.bytes);
		break;
	case MESSAGE_TAINTED:
		session->tainted = true;
		break;
	default:
		session->exited = true;
		session->status = message.value;
	}
}

static void
take_stream_event(struct session *session)
{
	char event;

	if (read(session->sources[SOURCE_STREAMS].fd, &event, 1) != 1 || event == STREAMS_DRAINED)
		session->drained = true;
	else if (event == STREAMS_LOST)
		session->lost_output = true;
	else
		channel_send(session->machine.control, MESSAGE_UNREAD, event, NULL, 0);
}

static void
take_event(struct session *session)
{
	struct pollfd *const sources = session->sources;

	if (poll(sources, SOURCE_COUNT, -1) <= 0)
		return;
	if (sources[SOURCE_CONSOLE].revents != 0 && !console_read(session->machine.console))
		sources[SOURCE_CONSOLE].fd = -1;
	if (sources[SOURCE_CONTROL].revents != 0)
		take_message(session);
	if (sources[SOURCE_STREAMS].revents != 0)
		take_stream_event(session);
	if (sources[SOURCE_SIGNALS].revents != 0)
		take_signal(session);
}

static void
follow(struct session *session, const sigset_t *signals)
{
	const int fds[SOURCE_COUNT] = {signalfd(-1, signals, SFD_CLOEXEC), session->machine.console,
				       session->machine.control, -1};

	if (fds[SOURCE_SIGNALS] < 0)
		die(EXIT_SETUP, "cannot wait for signals: %s", strerror(errno));
	for (unsigned int i = 0; i < SOURCE_COUNT; i++)
		session->sources[i] = (struct pollfd){.fd = fds[i], .events = POLLIN};
	while (!session->exited && !session->failed && !session->vanished && !session->interruption)
		take_event(session);

	/* The command's output may still be on its way to a slow reader. */
	session->sources[SOURCE_CONTROL].fd = -1;
	while (session->started && !session->drained && !session->interruption)
		take_event(session);
}

static int
explain_early_end(const struct session *session)
{
	const int device = shell_status(session->machine.device_status);
	const int qemu = shell_status(session->machine.qemu_status);

	if (device != 0) {
		fprintf(stderr, "mlxsim: the adapters' process has ended with status %d\n", device);
	} else if (qemu != 0) {
		fprintf(stderr, "mlxsim: QEMU has ended with status %d%s\n", qemu,
			session->booted ? ""
					: "; it must run x-pci-proxy-dev without KVM, as Debian "
					  "12's QEMU 7.2 does");
	} else {
		fprintf(stderr,
			"mlxsim: the guest has crashed or shut down before the command %s\n",
			session->started ? "ended" : "started");
		return session->started ? EXIT_RULE_BROKEN : EXIT_SETUP;
	}
	return EXIT_SETUP;
}

static int
verdict(const struct session *session)
{
	int status = session->status;

	if (session->interruption != 0)
		return EXIT_SIGNAL + session->interruption;
	if (session->failed) {
		status = EXIT_SETUP;
	} else if (!session->exited || session->machine.device_status != 0) {
		status = explain_early_end(session);
	} else if (session->tainted) {
		fputs("mlxsim: the guest's kernel has reported a bug\n", stderr);
		status = status != 0 ? status : EXIT_RULE_BROKEN;
	} else {
		return status == 0 && session->lost_output ? EXIT_SETUP : status;
	}
	console_show();
	return status;
}

int
kernel_run(const struct options *options, const struct config *config, const char *folder,
	   const sigset_t *signals)
{
	struct session session = {0};
	sigset_t watched = *signals;

	sigaddset(&watched, SIGCONT);
	sigaddset(&watched, SIGWINCH);
	sigprocmask(SIG_BLOCK, &watched, NULL);
	describe_job(&session.job, config, options->command);
	initrd_write(folder, &session.job, options->command);
	session.machine = machine_start(options, config, folder);
	follow(&session, &watched);
	streams_return_terminal();
	machine_stop(&session.machine, session.vanished);
	return verdict(&session);
}
