/* SPDX-License-Identifier: BSD-3-Clause */

#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/frame.h"

#define MAX_LENGTH (RTE_ETHER_MAX_LEN - RTE_ETHER_CRC_LEN)

static const char usage[] =
	"Usage: traffic EAL_OPTIONS -- --device DEVICE... [OPTION]...\n"
	"Sends frames through ethdev ports, checks each one that comes back, and prints JSON.\n"
	"\n"
	"  --device DEVICE      probe this, written as after -a or --vdev; once for each port\n"
	"                       (twice in a row for a device that gives two)\n"
	"  --wire loop|pair     each port is cabled to itself (default), or to its neighbour\n"
	"  --wire halves        the first half of the ports is cabled to the second, in order\n"
	"  --real-cable         skip the hosts' own frames, and let short frames be padded\n"
	"  --count N            frames that each port sends after each start (10000)\n"
	"  --min-length N       lengths run from this (14)...\n"
	"  --max-length N       ...to this (1514), without FCS, and then start over\n"
	"  --queues N           Rx and Tx queues per port (1); more than one implies --rss\n"
	"  --share N            each N ports, in the order of --device, share their Rx queues\n"
	"  --rss                check the hash and the queue of each frame\n"
	"  --rx-descriptors N   (512); at most half as many frames are in flight\n"
	"  --tx-descriptors N   (512)\n"
	"  --rx-burst N|random  (32)\n"
	"  --tx-burst N|random  (32)\n"
	"  --segments N         send chains of 1 to N segments (1)\n"
	"  --fast-free          enable the fast mbuf free offload\n"
	"  --two-pools          also send from a pool that no Rx queue uses\n"
	"  --restarts N         stop and start N times; every second time, configure again (0)\n"
	"  --seed N             (1)\n"
	"\n"
	"Exit status: 0 if every frame came back intact, 1 if not, 2 for wrong options.\n";

static const struct option long_options[] = {
	{"device", required_argument, NULL, 'd'},
	{"wire", required_argument, NULL, 'w'},
	{"real-cable", no_argument, NULL, 'C'},
	{"count", required_argument, NULL, 'n'},
	{"min-length", required_argument, NULL, 'l'},
	{"max-length", required_argument, NULL, 'L'},
	{"queues", required_argument, NULL, 'q'},
	{"share", required_argument, NULL, 'S'},
	{"rss", no_argument, NULL, 'H'},
	{"rx-descriptors", required_argument, NULL, 'R'},
	{"tx-descriptors", required_argument, NULL, 'T'},
	{"rx-burst", required_argument, NULL, 'r'},
	{"tx-burst", required_argument, NULL, 't'},
	{"segments", required_argument, NULL, 'g'},
	{"fast-free", no_argument, NULL, 'f'},
	{"two-pools", no_argument, NULL, 'p'},
	{"restarts", required_argument, NULL, 'c'},
	{"seed", required_argument, NULL, 's'},
	{"help", no_argument, NULL, 'h'},
	{NULL, 0, NULL, 0},
};

static __rte_noreturn void refuse(const char *format, ...) __rte_format_printf(1, 2);

static void
refuse(const char *format, ...)
{
	va_list args;

	fputs("traffic: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputs("; see --help\n", stderr);
	exit(2);
}

static uint32_t
number(const struct option *option, uint32_t low, uint32_t high)
{
	char *end;
	unsigned long long value = strtoull(optarg, &end, 10);

	if (!isdigit((unsigned char)optarg[0]) || *end != '\0' || value < low || value > high)
		refuse("--%s takes a number from %u to %u, not '%s'", option->name, low, high,
		       optarg);
	return value;
}

static uint32_t
burst(const struct option *option)
{
	return strcmp(optarg, "random") == 0 ? BURST_RANDOM : number(option, 1, MAX_BURST);
}

static enum wire
wire(void)
{
	static const char *const names[] = {
		[WIRE_LOOP] = "loop", [WIRE_PAIR] = "pair", [WIRE_HALVES] = "halves"};

	for (size_t i = 0; i < RTE_DIM(names); i++)
		if (strcmp(optarg, names[i]) == 0)
			return i;
	refuse("--wire takes loop, pair or halves, not '%s'", optarg);
}

static void
apply(struct options *options, const struct option *option)
{
	switch (option->val) {
	case 'd':
		if (options->ports == MAX_PORTS)
			refuse("at most %d devices fit", MAX_PORTS);
		options->devices[options->ports++] = optarg;
		break;
	case 'w':
		options->wire = wire();
		break;
	case 'C':
		options->real_cable = true;
		break;
	case 'n':
		options->count = number(option, 1, INT32_MAX);
		break;
	case 'l':
		options->min_length = number(option, FRAME_MIN_LEN, MAX_LENGTH);
		break;
	case 'L':
		options->max_length = number(option, FRAME_MIN_LEN, MAX_LENGTH);
		break;
	case 'q':
		options->queues = number(option, 1, MAX_QUEUES);
		break;
	case 'S':
		options->share = number(option, 1, MAX_PORTS);
		break;
	case 'H':
		options->rss = true;
		break;
	case 'R':
		options->rx_descriptors = number(option, 2, 1 << 15);
		break;
	case 'T':
		options->tx_descriptors = number(option, 1, 1 << 15);
		break;
	case 'r':
		options->rx_burst = burst(option);
		break;
	case 't':
		options->tx_burst = burst(option);
		break;
	case 'g':
		options->segments = number(option, 1, 64);
		break;
	case 'f':
		options->fast_free = true;
		break;
	case 'p':
		options->two_pools = true;
		break;
	case 'c':
		options->restarts = number(option, 0, 1000000);
		break;
	case 's':
		options->seed = number(option, 0, UINT32_MAX);
		break;
	default:
		fputs(usage, stdout);
		exit(0);
	}
}

static void
check_combination(const struct options *options)
{
	if (options->ports == 0)
		refuse("name at least one port with --device");
	if (options->wire != WIRE_LOOP && options->ports % 2 != 0)
		refuse("this --wire needs an even number of devices");
	if (options->share != 0 && options->ports % options->share != 0)
		refuse("--share %u needs a multiple of %u devices", options->share, options->share);
	if (options->min_length > options->max_length)
		refuse("--min-length is above --max-length");
	if (options->fast_free && options->two_pools)
		refuse("--fast-free promises one pool, so drop it or --two-pools");
	if (options->tx_burst > options->rx_descriptors / 2)
		refuse("a Tx burst of %u could overflow the Rx ring; use --rx-descriptors %u",
		       options->tx_burst, rte_align32pow2(2 * options->tx_burst));
}

void
options_parse(struct options *options, int argc, char **argv)
{
	int code, index;

	*options = (struct options){
		.count = 10000,
		.min_length = FRAME_MIN_LEN,
		.max_length = MAX_LENGTH,
		.queues = 1,
		.rx_descriptors = 512,
		.tx_descriptors = 512,
		.rx_burst = 32,
		.tx_burst = 32,
		.segments = 1,
		.seed = 1,
	};
	opterr = 0;
	while ((code = getopt_long(argc, argv, "+:", long_options, &index)) != -1) {
		if (code == ':')
			refuse("%s needs a value", argv[optind - 1]);
		if (code == '?')
			refuse("unknown option %s", argv[optind - 1]);
		apply(options, &long_options[index]);
	}
	if (optind < argc)
		refuse("unexpected argument '%s'", argv[optind]);
	options->rss |= options->queues > 1;
	check_combination(options);
}
