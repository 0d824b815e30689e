/* SPDX-License-Identifier: BSD-3-Clause */

/* mlxring-info's command line. */

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <typed.h>

#include "info.h"

#define EXIT_USAGE 2

struct options {
	bool map;
	bool json;
	const char *prefix;
	long pid;
};

static const char usage[] =
	"Usage: mlxring-info [adapters] [--json]\n"
	"       mlxring-info map [--file-prefix PREFIX] [--pid PID] [--json]\n"
	"\n"
	"  adapters   List ConnectX adapters and ports, with whatever would stop\n"
	"             net_mlxring from using them. This is the default.\n"
	"  map        Draw the ring memory of a running DPDK process.\n"
	"\n"
	"  -f, --file-prefix PREFIX   the process's EAL file prefix (default: rte)\n"
	"  -p, --pid PID              the process, if several have that prefix\n"
	"  -j, --json                 print JSON instead of text\n"
	"  -h, --help                 print this text\n"
	"  -V, --version              print the version\n"
	"\n"
	"Exit status: 0 if a port is ready or the map was read, 1 if not, and 2 for\n"
	"wrong arguments.\n";

static long
parse_pid(const char *text)
{
	unsigned long pid;

	if (!typed_number(text, 1, INT_MAX, &pid))
		errx(EXIT_USAGE, "bad --pid '%s'; give a process id", text);
	return pid;
}

static void
parse_command(int count, char **words, struct options *options)
{
	if (count > 1)
		errx(EXIT_USAGE, "unexpected argument '%s'; see --help", words[1]);
	options->map = count == 1 && typed_is(words[0], "map");
	if (count == 1 && !options->map && !typed_is(words[0], "adapters"))
		errx(EXIT_USAGE, "unknown command '%s'; give adapters or map", words[0]);
	if (!options->map && (options->prefix != NULL || options->pid != 0))
		errx(EXIT_USAGE, "--file-prefix and --pid select a process; add the command map");
	if (options->prefix == NULL)
		options->prefix = "rte";
	if (options->prefix[0] == '\0')
		errx(EXIT_USAGE, "empty --file-prefix; give the one that the process has");
}

static struct options
parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{"file-prefix", required_argument, NULL, 'f'},
		{"pid", required_argument, NULL, 'p'},
		{"json", no_argument, NULL, 'j'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'V'},
		{0},
	};
	struct options options = {0};
	int option;

	while ((option = getopt_long(argc, argv, "f:p:jhV", known, NULL)) != -1) {
		switch (option) {
		case 'f':
			options.prefix = optarg;
			break;
		case 'p':
			options.pid = parse_pid(optarg);
			break;
		case 'j':
			options.json = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			puts("mlxring-info " MLXRING_VERSION);
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_USAGE, "see --help");
		}
	}
	parse_command(argc - optind, argv + optind, &options);
	return options;
}

/* Jansson's allocator. It exits on failure, so that no caller of Jansson has to check. */
static void *
allocate(size_t size)
{
	void *memory = malloc(size);

	if (memory == NULL)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static json_t *
read_process(const struct options *options)
{
	struct client client = client_connect(options->prefix, options->pid);
	json_t *memory = fetch_memory(&client);

	close(client.fd);
	return memory;
}

int
main(int argc, char **argv)
{
	const struct options options = parse_options(argc, argv);
	json_t *report;
	bool good;

	json_set_alloc_funcs(allocate, free);
	report = options.map ? read_process(&options) : survey_adapters();
	good = options.map || json_is_true(json_object_get(report, "ready"));
	if (options.json) {
		json_dumpf(report, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		putchar('\n');
	} else if (options.map) {
		print_map(report);
	} else {
		print_listing(report);
	}
	json_decref(report);
	if (fflush(stdout) != 0 || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the report");
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
