/* SPDX-License-Identifier: BSD-3-Clause */

/* The command line. */

#include <ctype.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "launcher.h"
#include "pci/serve.h"

#ifdef __x86_64__
#define CAN_BOOT_GUEST true
#else
#define CAN_BOOT_GUEST false
#endif

/* Linux takes 2,047 bytes, of which the launcher needs some. */
#define MAX_BOOT_ARGS 1700

static const char usage[] =
	"Usage: mlxsim [OPTION]... -- COMMAND...\n"
	"Run COMMAND in a private network namespace, on models of ConnectX adapters.\n"
	"\n"
	"  --nic cx5[,SUB-OPTION]...  add an adapter (default: one). Adapter N is PCI\n"
	"                             0000:5e:00.N, netdev simN, RDMA device mlx5_N.\n"
	"        no-empw              it lacks enhanced multi-packet send\n"
	"        no-compression       it lacks CQE compression\n"
	"        no-swp               it lacks the software parser\n"
	"        no-lro               it lacks LRO\n"
	"        lro-from-l2          its size limit for LRO counts from the Ethernet header\n"
	"        inline-l2            it needs 18 header bytes inside each send WQE\n"
	"        vf                   it is a virtual function\n"
	"        sf                   it is a sub-function, on the auxiliary bus\n"
	"        same-card            it is on the same card as the adapter before it\n"
	"        switchdev            its e-switch is in switchdev mode\n"
	"        bond                 it is in a hardware bond with the next such adapter\n"
	"        ib                   its port is InfiniBand, with no netdev or cable\n"
	"        no-clock             Linux hides its clock, as with pages above 4 KiB\n"
	"        old-umem             an older Linux with 64 KiB pages allows no smaller umem "
	"page\n"
	"        fcs-or-decap         it says that it cannot both keep the FCS and decap\n"
	"        reformat-ends        a rule that adds or removes a tunnel cannot also jump\n"
	"        flex=N               its parser has profile N: 0 (default) Geneve and VXLAN-GPE,\n"
	"                             1 Geneve and MPLS, 2 VXLAN-GPE and ICMP, 3 GTP-U\n"
	"        max-flows=N          it holds N flow entries and N counters, a power of two\n"
	"        max-mtu=N            its largest MTU is N, not 9978\n"
	"        max-speed=N          its best speed is N Gb/s; a cx7 can have 800\n"
	"        typed-fragments      a first fragment has an L4 type, as on a ConnectX-8\n"
	"        esxi                 with vf and --kernel: it gets only the VLANs of simN\n"
	"  --nic cx6dx|cx7[,SUB-OPTION]...  a ConnectX-6 Dx or ConnectX-7\n"
	"        free-running         its real-time clock is turned off\n"
	"        real-time-only       its queues cannot have the free-running clock\n"
	"  --nic cx4lx[,SUB-OPTION]...  a ConnectX-4 Lx: always no-empw and inline-l2\n"
	"  --nic cx3|cx3pro[,SUB-OPTION]...  the same, with RDMA device mlx4_N\n"
	"        ports=2              it has a second port, with netdev simNp2\n"
	"        cqe32                its CQEs have 32 bytes, not 64\n"
	"        cqe128               they are 128 bytes apart, as with 128-byte cache lines\n"
	"        vf                   it is a virtual function\n"
	"        sriov                it is a physical function that has a virtual one\n"
	"        bond                 with ports=2: its ports are in a hardware bond\n"
	"        ib, ib=N             every port, or only port N, is InfiniBand\n"
	"        rx-all               its ports pass on frames with a wrong FCS\n"
	"        no-keep-fcs          it cannot keep the FCS, so Linux creates no WQ\n"
	"        no-udp-rss           it cannot hash UDP ports\n"
	"        max-mtu=N            its largest MTU is N, not 9900\n"
	"        max-speed=N          its best speed is N Gb/s, not 40\n"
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
	"                             a random rate=N, on nic=N. doc/model/faults.md has the "
	"rest.\n"
	"  --seed N                   for what faults choose at random (default: a new one)\n"
	"  --kernel[=KERNEL]          run COMMAND in QEMU, under Linux's own mlx5 drivers. KERNEL\n"
	"                             is a series such as 6.12, a Debian package, or a file.\n"
	"  --console FILE             with --kernel: copy the guest's console to FILE, or with -\n"
	"                             to standard error\n"
	"  --boot-args TEXT           with --kernel: add TEXT to the kernel's command line\n"
	"  --help, --version\n"
	"\n"
	"The exit status is COMMAND's, or 70 if it succeeded but broke a device rule.\n"
	"Set " ENV_TRACE "=1 to see why the model refused a request.\n";

static const char *faults[MAX_FAULTS];
static unsigned int fault_count;
static uint64_t seed;
static struct options given;

static void
check_option(const char *option, const char *value, const char *error)
{
	if (error != NULL)
		die(EXIT_USAGE, "%s %s: %s", option, value, error);
}

/*
 * Drops, in place, the blanks at the ends of a list and beside its commas and equals signs, and its
 * empty items. The library then parses only the clean form.
 */
static void
tidy_list(char *list)
{
	char *to = list;
	char separator = '\0';

	for (const char *from = list; *from != '\0'; from++) {
		if (*from == ',' || isspace((unsigned char)*from)) {
			separator = *from == ',' || separator == ',' ? ',' : ' ';
			continue;
		}
		if (to > list &&
		    (separator == ',' || (separator == ' ' && *from != '=' && to[-1] != '=')))
			*to++ = separator;
		separator = '\0';
		*to++ = *from;
	}
	*to = '\0';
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
	case 'k':
		given.kernel = value != NULL && *value != '\0' ? value : "linux-image-amd64";
		break;
	case 'l':
		given.console = value;
		break;
	case 'b':
		given.boot_args = value;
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

/* Whether the word after --kernel is its value, although no equals sign joins them. */
static bool
names_a_kernel(const char *word)
{
	static const char *const patterns[] = {"[0-9]*.[0-9]*", "linux-image-*", "*.deb",
					       "*vmlinu[xz]*", "*bzImage*"};

	for (size_t i = 0; word != NULL && i < sizeof(patterns) / sizeof(patterns[0]); i++)
		if (word[0] != '-' && fnmatch(patterns[i], word, 0) == 0)
			return true;
	return false;
}

static const char *
check_guest(const struct config *config)
{
	for (unsigned int i = 0; i < config->nic_count; i++)
		if (config->nics[i].esxi && given.kernel == NULL)
			return "esxi needs the VLANs of Linux's own driver; add --kernel";
	if (given.kernel == NULL)
		return given.console == NULL && given.boot_args == NULL
			       ? NULL
			       : "--console and --boot-args are for a guest; add --kernel";
	if (!CAN_BOOT_GUEST)
		return "--kernel needs an x86-64 host, since the guest runs the host's programs";
	if (given.boot_args != NULL && strlen(given.boot_args) > MAX_BOOT_ARGS)
		return "--boot-args is too long; give at most 1700 characters";
	return pci_check(config);
}

/* Faults are checked after all other options, because a fault names an adapter. */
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

void
report_faults(void)
{
	for (unsigned int i = 0; i < fault_count; i++)
		fprintf(stderr, "mlxsim: --fault %s: injected %" PRIu64 ", chances %" PRIu64 "\n",
			faults[i], shared->faults[i].injected, shared->faults[i].chances);
}

struct options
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
		{"kernel", optional_argument, NULL, 'k'},
		{"console", required_argument, NULL, 'l'},
		{"boot-args", required_argument, NULL, 'b'},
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
	     at = optind) {
		/* Options that take a list, not a file's name. */
		if (strchr("nwcofe", option) != NULL)
			tidy_list(optarg);
		if (option == 'k' && strchr(argv[at], '=') == NULL && names_a_kernel(argv[optind]))
			optarg = argv[optind++];
		apply_option(config, option, optarg, argv[at]);
	}
	if (config->nic_count == 0)
		apply_option(config, 'n', "cx5", NULL);
	error = check_guest(config);
	if (error == NULL)
		error = config_check(config);
	if (error != NULL)
		die(EXIT_USAGE, "%s", error);
	if (optind == argc)
		die(EXIT_USAGE, "no command to run; try: mlxsim -- ibv_devinfo");
	export_faults(config);
	given.command = argv + optind;
	return given;
}
