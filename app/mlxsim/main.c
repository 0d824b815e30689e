/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a command on modelled adapters. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cables.h"
#include "kernel/kernel.h"
#include "launcher.h"
#include "namespace.h"
#include "preload/sysfs/sysfs.h"
#include "setup/capture.h"

static char folder[PATH_MAX];
static int verdict = -1;

/* Enters the private network namespace, and listens there for broken rules. */
static void
isolate(void)
{
	const struct sockaddr_un address = {AF_UNIX, VERDICT_SOCKET};
	const int ret = namespace_enter();
	char id[24];

	if (ret < 0)
		die(EXIT_SETUP,
		    "cannot create a network namespace: %s; run as root or allow user namespaces",
		    strerror(-ret));
	snprintf(id, sizeof(id), "%" PRIu64, user_namespace_id());
	export_value(ENV_USER_NAMESPACE, id);
	verdict = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (verdict < 0 || bind(verdict, (const struct sockaddr *)&address, sizeof(address)) < 0)
		die(EXIT_SETUP, "cannot listen for broken rules: %s", strerror(errno));
}

static void
remove_folder(void)
{
	sysfs_remove(folder);
}

static void
check_folder(int ret)
{
	if (ret < 0)
		die(EXIT_SETUP, "cannot write in %.*s: %s; set TMPDIR to another folder",
		    (int)(strrchr(folder, '/') - folder), folder, strerror(-ret));
}

static void
create_folder(void)
{
	const char *parent = getenv("TMPDIR");

	if (parent == NULL || *parent != '/')
		parent = "/tmp";
	snprintf(folder, sizeof(folder), "%s/mlxsim.XXXXXX", parent);
	check_folder(mkdtemp(folder) == NULL ? -errno : 0);
	atexit(remove_folder);
	check_folder(shared_map(folder, true));
	export_value(ENV_ROOT, folder);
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
	const pid_t child = fork_child(SIGKILL);

	if (child > 0)
		return child;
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
	return shell_status(status);
}

static int
run_preloaded(const struct config *config, char **command, const sigset_t *signals,
	      const sigset_t *original)
{
	int ret;

	preload("../../lib/mlxsim", BIN_TO_LIB "/mlxsim", "libmlxsim.so");
	/* Valgrind runs one thread at a time, and by default a polling loop can keep its turn. */
	export_joined("VALGRIND_OPTS", "--fair-sched=try", " ", getenv("VALGRIND_OPTS"));
	isolate();
	ret = cables_create(config);
	if (ret < 0)
		die(EXIT_SETUP, "cannot create the netdevs: %s; the kernel needs the veth module",
		    strerror(-ret));
	check_folder(sysfs_populate(folder, config));
	export_value("SYSFS_PATH", folder);
	export_joined("SYSFS_PCI_DEVICES", folder, "/", SYSFS_PCI_FOLDER);
	return supervise(start(command, original), signals);
}

static int
run_in_guest(const struct config *config, const struct options *options, const sigset_t *signals)
{
	console_open(options->console);
	/* The kernel may have to be fetched, and the namespace has no network. */
	kernel_prepare(options, config, folder, signals);
	isolate();
	return kernel_run(options, config, folder, signals);
}

/* A file that the launcher opens must not take the place of a standard stream that is closed. */
static void
occupy_standard_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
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
	const struct options options = parse_options(&config, argc, argv);
	sigset_t signals, original;
	char rule[64] = "";
	int capture, status;

	occupy_standard_streams();
	capture = begin_capture(config.pcap);
	begin_record(config.record);

	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(handled) / sizeof(handled[0]); i++)
		sigaddset(&signals, handled[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &original);
	create_folder();
	status = options.kernel != NULL
			 ? run_in_guest(&config, &options, &signals)
			 : run_preloaded(&config, options.command, &signals, &original);
	if (!end_capture(config.pcap, capture) && status == 0)
		status = EXIT_SETUP;
	if (!end_record(config.record) && status == 0)
		status = EXIT_SETUP;
	report_faults();

	if (recv(verdict, rule, sizeof(rule) - 1, 0) < 0)
		return status;
	console_show();
	fprintf(stderr, "mlxsim: %s%s broke a device rule, first %s\n", options.command[0],
		options.kernel != NULL ? " or Linux" : "", rule);
	return status != 0 ? status : EXIT_RULE_BROKEN;
}
