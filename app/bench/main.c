/* SPDX-License-Identifier: BSD-3-Clause */

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "census.h"
#include "churn.h"
#include "report.h"

#define DEFAULT_PAIRS 101
#define EXIT_USAGE 2

struct options {
	unsigned int pairs;
	bool json;
	bool mbufs;
	bool alloc;
	bool no_count;
};

static void
print_usage(void)
{
	printf("Usage: mlxring-bench [OPTION]... [CASE]...\n"
	       "Compares the CPU cost of net_mlxring and the stock driver on the device model.\n"
	       "Runs every case if none is named.\n"
	       "\n"
	       "  --alloc     time ring allocation among 1,000 and 10,000 live rings instead\n"
	       "  --json      print JSON instead of a table\n"
	       "  --list      list the cases\n"
	       "  --mbufs     count the mbufs that private and shared Rx rings hold instead\n"
	       "  --no-count  leave out the instruction counts, and so valgrind\n"
	       "  --pairs N   time N pairs of blocks (%d)\n",
	       DEFAULT_PAIRS);
}

static unsigned int
parse_pairs(const char *text)
{
	char *end;
	const long pairs = strtol(text, &end, 10);

	if (*end != '\0' || pairs < 1 || pairs > MAX_PAIRS)
		errx(EXIT_USAGE, "--pairs takes a number from 1 to %d, not '%s'", MAX_PAIRS, text);
	return pairs;
}

static struct options
parse_options(int argc, char **argv)
{
	static const struct option long_options[] = {
		{"help", no_argument, NULL, 'h'},	 {"json", no_argument, NULL, 'j'},
		{"list", no_argument, NULL, 'l'},	 {"mbufs", no_argument, NULL, 'm'},
		{"pairs", required_argument, NULL, 'p'}, {"alloc", no_argument, NULL, 'a'},
		{"no-count", no_argument, NULL, 'n'},	 {NULL, 0, NULL, 0},
	};
	struct options options = {.pairs = DEFAULT_PAIRS};
	int code;

	while ((code = getopt_long(argc, argv, "h", long_options, NULL)) != -1) {
		switch (code) {
		case 'h':
			print_usage();
			exit(EXIT_SUCCESS);
		case 'a':
			options.alloc = true;
			break;
		case 'j':
			options.json = true;
			break;
		case 'l':
			for (unsigned int i = 0; i < bench_case_count; i++)
				printf("%-16s%s\n", bench_case_at(i).name,
				       bench_case_at(i).summary);
			exit(EXIT_SUCCESS);
		case 'm':
			options.mbufs = true;
			break;
		case 'n':
			options.no_count = true;
			break;
		case 'p':
			options.pairs = parse_pairs(optarg);
			break;
		default:
			errx(EXIT_USAGE, "see --help");
		}
	}
	if (options.mbufs && optind < argc)
		errx(EXIT_USAGE, "--mbufs takes no case; leave out '%s'", argv[optind]);
	if (options.alloc && (options.mbufs || optind < argc))
		errx(EXIT_USAGE, "--alloc takes neither a case nor --mbufs; run it alone");
	for (int i = optind; i < argc; i++)
		if (bench_case_find(argv[i]) < 0)
			errx(EXIT_USAGE, "there is no case '%s'; see --list", argv[i]);
	return options;
}

static int
run_cases(const struct options *options, char *const *names, unsigned int named)
{
	const unsigned int count = named > 0 ? named : bench_case_count;
	struct result *results = calloc(count, sizeof(*results));
	int ret = 0;

	if (results == NULL)
		err(EXIT_FAILURE, "cannot hold the results");
	for (unsigned int i = 0; ret == 0 && i < count; i++) {
		struct result *result = &results[i];

		result->bench_case =
			bench_case_at(named > 0 ? (unsigned int)bench_case_find(names[i]) : i);
		result->pairs = options->pairs;
		warnx("measuring %s", result->bench_case.name);
		ret = time_case(result);
		if (ret == 0 && !options->no_count)
			ret = count_case(result);
	}
	if (ret == 0 && options->json)
		print_json(&(struct report){results, count});
	else if (ret == 0)
		print_table(&(struct report){results, count});
	free(results);
	return ret;
}

int
main(int argc, char **argv)
{
	const struct options options = parse_options(argc, argv);
	const int ret = options.alloc	? run_churn(options.json)
			: options.mbufs ? run_census(options.json)
					: run_cases(&options, argv + optind, argc - optind);

	return ret == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
