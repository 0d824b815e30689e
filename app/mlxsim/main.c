/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a command on modelled adapters. */

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cables.h"
#include "namespace.h"
#include "setup/capture.h"
#include "setup/shared.h"
#include "setup/sysfs.h"

enum {
	EXIT_USAGE = 2,
	EXIT_RULE_BROKEN = 70,
	EXIT_SETUP = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL = 128,
};

static const char usage[] =
	"Usage: mlxsim [OPTION]... -- COMMAND...\n"
	"Run COMMAND in a private network namespace, on models of ConnectX adapters.\n"
	"\n"
	"  --nic cx5[,SUB-OPTION]...  add an adapter (default: one). Adapter N is PCI\n"
	"                             0000:5e:00.N, netdev simN, RDMA device mlx5_N.\n"
	"        no-empw              it lacks enhanced multi-packet send\n"
	"        no-compression       it lacks CQE compression\n"
	"        inline-l2            it needs 18 header bytes inside each send WQE\n"
	"        vf                   it is a virtual function\n"
	"  --nic cx4lx[,SUB-OPTION]...  a ConnectX-4 Lx: always no-empw and inline-l2\n"
	"  --nic cx3|cx3pro[,SUB-OPTION]...  the same, with RDMA device mlx4_N\n"
	"        ports=2              it has a second port, with netdev simNp2\n"
	"        cqe32                its CQEs have 32 bytes, not 64\n"
	"        cqe128               they are 128 bytes apart, as with 128-byte cache lines\n"
	"        vf                   it is a virtual function\n"
	"        trap-doorbells       with --step: see every doorbell, at two signals each\n"
	"        no-vxlan             a cx3pro is not in VXLAN offload mode, so SRQs work\n"
	"  --wire loop|pair|netdev    cable each port to itself (default), to the next port, or\n"
	"                             to the kernel interface peerN\n"
	"  --pcap FILE                write every frame on every cable to FILE, for tcpdump -r\n"
	"  --record FILE              write every uverbs call and firmware command to FILE,\n"
	"                             decoded, as a line of JSON\n"
	"  --compress off|mixed|full  on mlx5 CQs that ask for compression: never compress,\n"
	"                             vary the blocks (default), or make them as long as is legal\n"
	"  --srq-order ORDER          how the frames of one pass are paired with the WQEs of a\n"
	"                             shared ring: in-order (default), reversed or random\n"
	"  --step                     no device thread: work happens only in step() of mlxsim.h\n"
	"  --fault KIND[,KEY[=VALUE]]...  inject a fault; may be repeated. KIND is one of\n"
	"        command              a command or a registration fails\n"
	"        rx-error, tx-error   a WQE completes with an error\n"
	"        rx-queue-error, tx-queue-error  a queue goes to its error state\n"
	"        delay, reorder, corrupt  completions are late, overtaken or wrong\n"
	"        stall, link-flap, remove  the adapter stops, loses its link, or goes\n"
	"                             It strikes at=N, count=N|all times, every=N chances or at\n"
	"                             a random rate=N, on nic=N. doc/faults.md has the other "
	"keys.\n"
	"  --seed N                   for what faults choose at random (default: a new one)\n"
	"  --help, --version\n"
	"\n"
	"The exit status is COMMAND's, or 70 if it succeeded but broke a device rule.\n"
	"Set " ENV_TRACE "=1 to see why the model refused a request.\n";

static char sysfs_root[PATH_MAX];
static const char *faults[MAX_FAULTS];
static unsigned int fault_count;
static uint64_t seed;

static _Noreturn void die(int status, const char *format, ...) PRINTF(2);

static void
die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("mlxsim: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(status);
}

/* Sets a variable to the two parts, either of which may be missing. */
static void
export_joined(const char *name, const char *first, const char *separator, const char *second)
{
	char *value;

	if (first == NULL || second == NULL || *first == '\0' || *second == '\0')
		separator = "";
	if (asprintf(&value, "%s%s%s", first ? first : "", separator, second ? second : "") < 0 ||
	    setenv(name, value, 1) < 0)
		die(EXIT_SETUP, "cannot set %s: %s", name, strerror(errno));
	free(value);
}

static void
export_value(const char *name, const char *value)
{
	export_joined(name, value, "", NULL);
}

static void
check_option(const char *option, const char *value, const char *error)
{
	if (error != NULL)
		die(EXIT_USAGE, "%s %s: %s", option, value, error);
}

static void
apply_option(struct config *config, int option, const char *value, const char *word)
{
	switch (option) {
	case 'n':
		check_option("--nic", value, config_add_nic(config, value));
		export_joined(ENV_NICS, getenv(ENV_NICS), " ", value);
		break;
	case 'w':
		check_option("--wire", value, config_set_wire(config, value));
		export_value(ENV_WIRE, value);
		break;
	case 'c':
		check_option("--compress", value, config_set_compress(config, value));
		export_value(ENV_COMPRESS, value);
		break;
	case 'o':
		check_option("--srq-order", value, config_set_srq_order(config, value));
		export_value(ENV_SRQ_ORDER, value);
		break;
	case 's':
		config->stepped = true;
		export_value(ENV_STEP, "1");
		break;
	case 'p':
		check_option("--pcap", value, config_set_path(config->pcap, value));
		break;
	case 'r':
		check_option("--record", value, config_set_path(config->record, value));
		break;
	case 'f':
		if (fault_count == MAX_FAULTS)
			die(EXIT_USAGE, "too many faults; use at most %u", MAX_FAULTS);
		faults[fault_count++] = value;
		break;
	case 'e':
		check_option("--seed", value, seed_parse(&seed, value));
		break;
	case 'h':
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	case 'v':
		puts("mlxsim " VERSION);
		exit(EXIT_SUCCESS);
	case ':':
		die(EXIT_USAGE, "%s needs a value; see mlxsim --help", word);
	default:
		die(EXIT_USAGE, "unknown option %s; see mlxsim --help", word);
	}
}

/* Last, as a fault names an adapter. */
static void
export_faults(const struct config *config)
{
	struct fault_spec spec;
	char number[24];

	unsetenv(ENV_FAULTS);
	for (unsigned int i = 0; i < fault_count; i++) {
		check_option("--fault", faults[i], fault_parse(&spec, faults[i], config));
		export_joined(ENV_FAULTS, getenv(ENV_FAULTS), " ", faults[i]);
	}
	snprintf(number, sizeof(number), "%" PRIu64, seed);
	export_value(ENV_SEED, number);
	if (fault_count > 0)
		fprintf(stderr, SEED_FORMAT, seed);
}

static void
report_faults(void)
{
	for (unsigned int i = 0; i < fault_count; i++)
		fprintf(stderr, "mlxsim: --fault %s: injected %" PRIu64 ", chances %" PRIu64 "\n",
			faults[i], shared->faults[i].injected, shared->faults[i].chances);
}

/* Also puts the options in the environment, for the library. Returns the command. */
static char **
parse_options(struct config *config, int argc, char **argv)
{
	static const struct option options[] = {
		{"nic", required_argument, NULL, 'n'},
		{"wire", required_argument, NULL, 'w'},
		{"compress", required_argument, NULL, 'c'},
		{"srq-order", required_argument, NULL, 'o'},
		{"pcap", required_argument, NULL, 'p'},
		{"record", required_argument, NULL, 'r'},
		{"step", no_argument, NULL, 's'},
		{"fault", required_argument, NULL, 'f'},
		{"seed", required_argument, NULL, 'e'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},
		{0},
	};
	const char *error;
	int option;

	if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) < 0)
		seed = getpid();
	seed %= 1000000000; /* short enough to type */
	unsetenv(ENV_NICS);
	unsetenv(ENV_PCAP);
	unsetenv(ENV_RECORD);
	unsetenv(ENV_STEP);
	apply_option(config, 'w', "loop", NULL);
	apply_option(config, 'c', "mixed", NULL);
	apply_option(config, 'o', "in-order", NULL);
	for (int at = 1; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
	     at = optind)
		apply_option(config, option, optarg, argv[at]);
	if (config->nic_count == 0)
		apply_option(config, 'n', "cx5", NULL);
	error = config_check(config);
	if (error != NULL)
		die(EXIT_USAGE, "%s", error);
	if (optind == argc)
		die(EXIT_USAGE, "no command to run; try: mlxsim -- ibv_devinfo");
	export_faults(config);
	return argv + optind;
}

static void
preload_library(void)
{
	/* In the build folder, and once installed. */
	static const char *const places[] = {"../../lib/mlxsim", BIN_TO_LIB "/mlxsim"};
	char folder[PATH_MAX];
	char path[2 * PATH_MAX];
	char library[PATH_MAX];

	if (realpath("/proc/self/exe", folder) == NULL)
		die(EXIT_SETUP, "cannot read /proc/self/exe: %s; mount /proc", strerror(errno));
	*strrchr(folder, '/') = '\0';
	for (size_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
		snprintf(path, sizeof(path), "%s/%s/libmlxsim.so", folder, places[i]);
		if (realpath(path, library) == NULL)
			continue;
		if (strpbrk(library, " :") != NULL)
			die(EXIT_SETUP,
			    "LD_PRELOAD cannot name %s; use a path without space or colon",
			    library);
		/* Last, because a sanitizer's run-time library insists on being first. */
		export_joined("LD_PRELOAD", getenv("LD_PRELOAD"), ":", library);
		return;
	}
	die(EXIT_SETUP, "no libmlxsim.so in %s/%s or %s; build or install the whole project",
	    folder, places[0], places[1]);
}

static void
create_network(const struct config *config)
{
	int ret = namespace_enter();

	if (ret < 0)
		die(EXIT_SETUP,
		    "cannot create a network namespace: %s; run as root or allow user namespaces",
		    strerror(-ret));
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
	int error;

	if (child < 0)
		die(EXIT_SETUP, "cannot fork: %s", strerror(errno));
	if (child > 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(command[0], command);
	error = errno;
	fprintf(stderr, "mlxsim: cannot run %s: %s\n", command[0], strerror(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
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
		/* A terminal's keys signal the whole process group, so the child has those already.
		 */
		if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
			kill(child, info.si_signo);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}

int
main(int argc, char **argv)
{
	/* With SIGPIPE, so that a closed stderr cannot end the launcher before it tidies up. */
	static const int handled[] = {SIGCHLD, SIGPIPE, SIGHUP,	 SIGINT,
				      SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
	struct config config = {0};
	char **command = parse_options(&config, argc, argv);
	sigset_t signals, original;
	char rule[64] = "";
	int capture, verdict, status;

	preload_library();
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
