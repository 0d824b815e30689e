/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a command on modelled adapters. */

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cables.h"
#include "launcher.h"
#include "namespace.h"
#include "preload/sysfs/sysfs.h"
#include "setup/capture.h"

static char sysfs_root[PATH_MAX];

static void
create_network(const struct config *config)
{
	char id[24];
	int ret = namespace_enter();

	if (ret < 0)
		die(EXIT_SETUP,
		    "cannot create a network namespace: %s; run as root or allow user namespaces",
		    strerror(-ret));
	snprintf(id, sizeof(id), "%" PRIu64, user_namespace_id());
	export_value(ENV_USER_NAMESPACE, id);
	ret = cables_create(config);
	if (ret < 0)
		die(EXIT_SETUP, "cannot create the netdevs: %s; the kernel needs the veth module",
		    strerror(-ret));
}

static int
open_verdict_socket(void)
{
	const struct sockaddr_un address = {AF_UNIX, VERDICT_SOCKET};
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		die(EXIT_SETUP, "cannot listen for broken rules: %s", strerror(errno));
	return fd;
}

static void
remove_sysfs(void)
{
	sysfs_remove(sysfs_root);
}

static void
create_sysfs(const struct config *config)
{
	const char *parent = getenv("TMPDIR");
	int ret;

	if (parent == NULL || *parent != '/')
		parent = "/tmp";
	snprintf(sysfs_root, sizeof(sysfs_root), "%s/mlxsim.XXXXXX", parent);
	if (mkdtemp(sysfs_root) == NULL) {
		ret = -errno;
	} else {
		atexit(remove_sysfs);
		ret = sysfs_populate(sysfs_root, config);
	}
	if (ret == 0)
		ret = shared_map(sysfs_root, true);
	if (ret < 0)
		die(EXIT_SETUP, "cannot write in %s: %s; set TMPDIR to another folder", parent,
		    strerror(-ret));
	export_value(ENV_ROOT, sysfs_root);
	export_value("SYSFS_PATH", sysfs_root);
	export_joined("SYSFS_PCI_DEVICES", sysfs_root, "/", SYSFS_PCI_FOLDER);
}

/* Returns the file's descriptor, or -1 if there is to be no capture. */
static int
begin_capture(const char *path)
{
	char absolute[PATH_MAX];
	int fd;

	if (*path == '\0')
		return -1;
	fd = capture_create(path);
	if (fd >= 0 && realpath(path, absolute) == NULL)
		fd = -errno;
	if (fd < 0)
		die(EXIT_SETUP, "--pcap %s: %s; name a regular file that you can write", path,
		    fd == -ESPIPE ? "not a regular file" : strerror(-fd));
	export_value(ENV_PCAP, absolute);
	return fd;
}

/* Returns whether the file has every frame. */
static bool
end_capture(const char *path, int fd)
{
	const int ret = fd < 0 ? 0 : capture_finish(fd);

	if (ret < 0)
		fprintf(stderr, "mlxsim: --pcap %s: %s; the capture stops early\n", path,
			strerror(-ret));
	return ret == 0;
}

static void
begin_record(const char *path)
{
	char absolute[PATH_MAX];
	FILE *file;

	if (*path == '\0')
		return;
	file = fopen(path, "w");
	if (file == NULL || fclose(file) != 0 || realpath(path, absolute) == NULL)
		die(EXIT_SETUP, "--record %s: %s; name a file that you can write", path,
		    strerror(errno));
	export_value(ENV_RECORD, absolute);
}

/* Returns whether the file has every call. */
static bool
end_record(const char *path)
{
	if (shared->record_error != 0)
		fprintf(stderr, "mlxsim: --record %s: %s; the record stops early\n", path,
			strerror(-shared->record_error));
	return shared->record_error == 0;
}

static pid_t
start(char **command, const sigset_t *mask)
{
	const pid_t child = fork();

	if (child < 0)
		die(EXIT_SETUP, "cannot fork: %s", strerror(errno));
	if (child > 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	_exit(execute(command));
}

/* Forwards signals until the child ends. Returns its status as a shell would. */
static int
supervise(pid_t child, const sigset_t *signals)
{
	siginfo_t info;
	int status;

	while (waitpid(child, &status, WNOHANG) != child) {
		if (sigwaitinfo(signals, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		/* A terminal's keys signal the whole process group, the child included. */
		if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
			kill(child, info.si_signo);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}

int
main(int argc, char **argv)
{
	/*
	 * SIGPIPE is in the list so that a closed stderr cannot end the launcher before it tidies
	 * up.
	 */
	static const int handled[] = {SIGCHLD, SIGPIPE, SIGHUP,	 SIGINT,
				      SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
	struct config config = {0};
	char **command = parse_options(&config, argc, argv);
	sigset_t signals, original;
	char rule[64] = "";
	int capture, verdict, status;

	preload("../../lib/mlxsim", BIN_TO_LIB "/mlxsim", "libmlxsim.so");
	/* Valgrind runs one thread at a time, and by default a polling loop can keep its turn. */
	export_joined("VALGRIND_OPTS", "--fair-sched=try", " ", getenv("VALGRIND_OPTS"));
	create_network(&config);
	verdict = open_verdict_socket();
	capture = begin_capture(config.pcap);
	begin_record(config.record);

	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(handled) / sizeof(handled[0]); i++)
		sigaddset(&signals, handled[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &original);
	create_sysfs(&config);
	status = supervise(start(command, &original), &signals);
	if (!end_capture(config.pcap, capture) && status == 0)
		status = EXIT_SETUP;
	if (!end_record(config.record) && status == 0)
		status = EXIT_SETUP;
	report_faults();

	if (recv(verdict, rule, sizeof(rule) - 1, 0) < 0)
		return status;
	fprintf(stderr, "mlxsim: %s broke a device rule, first %s\n", command[0], rule);
	return status != 0 ? status : EXIT_RULE_BROKEN;
}
