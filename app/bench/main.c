/* SPDX-License-Identifier: BSD-3-Clause */

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "build_facts.h"
#include "mbuf_census.h"
#include "page.h"
#include "ring_churn.h"

#define DEFAULT_PAIRS 101
#define EXIT_USAGE 2

struct options {
	unsigned int pairs;
	bool json;
	bool mbufs;
	bool alloc;
	bool no_count;
	bool footprint;
	const char *page;
};

static void
print_usage(void)
{
	printf("Usage: mlxring-bench [OPTION]... [CASE]...\n"
	       "Compares the CPU cost of net_mlxring and the stock driver on the device model.\n"
	       "With no case named, runs every case and measures the footprint.\n"
	       "\n"
	       "  --alloc      time ring allocation among 1,000 and 10,000 live rings instead\n"
	       "  --footprint  measure the memory and set-up of many queues, and only named cases\n"
	       "  --json       print JSON instead of a table\n"
	       "  --list       list the cases\n"
	       "  --mbufs      count the mbufs that private and shared Rx rings hold instead\n"
	       "  --no-count   leave out the instruction counts, and so valgrind\n"
	       "  --page FILE  also rewrite the figures and chart of a page like "
	       "doc/performance.md\n"
	       "  --pairs N    time N pairs of blocks (%d)\n"
	       "  --help, --version\n",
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

static void
check_options(const struct options *options, char *const *names, unsigned int named)
{
	if (options->mbufs && named > 0)
		errx(EXIT_USAGE, "--mbufs takes no case; leave out '%s'", names[0]);
	if (options->alloc && (options->mbufs || named > 0))
		errx(EXIT_USAGE, "--alloc takes neither a case nor --mbufs; run it alone");
	if ((options->alloc || options->mbufs) && (options->footprint || options->page != NULL))
		errx(EXIT_USAGE, "--alloc and --mbufs take neither --footprint nor --page");
	if (options->page != NULL && options->footprint && named == 0)
		errx(EXIT_USAGE, "--page needs cases; name some, or leave out --footprint");
	for (unsigned int i = 0; i < named; i++)
		if (bench_case_find(names[i]) < 0)
			errx(EXIT_USAGE, "there is no case '%s'; see --list", names[i]);
	if (options->page != NULL && page_check(options->page) < 0)
		exit(EXIT_USAGE);
}

static struct options
parse_options(int argc, char **argv)
{
	static const struct option long_options[] = {
		{"help", no_argument, NULL, 'h'},
		{"json", no_argument, NULL, 'j'},
		{"list", no_argument, NULL, 'l'},
		{"mbufs", no_argument, NULL, 'm'},
		{"pairs", required_argument, NULL, 'p'},
		{"alloc", no_argument, NULL, 'a'},
		{"no-count", no_argument, NULL, 'n'},
		{"footprint", no_argument, NULL, 'f'},
		{"page", required_argument, NULL, 'P'},
		{"version", no_argument, NULL, 'V'},
		{NULL, 0, NULL, 0},
	};
	struct options options = {.pairs = DEFAULT_PAIRS};
	int code;

	while ((code = getopt_long(argc, argv, "h", long_options, NULL)) != -1) {
		switch (code) {
		case 'h':
			print_usage();
			exit(EXIT_SUCCESS);
		case 'V':
			puts("mlxring-bench " BUILD_VERSION);
			exit(EXIT_SUCCESS);
		case 'a':
			options.alloc = true;
			break;
		case 'f':
			options.footprint = true;
			break;
		case 'P':
			options.page = optarg;
			break;
		case 'j':
			options.json = true;
			break;
		case 'l':
			for (unsigned int i = 0; i < bench_case_count; i++)
				printf("%-17s%s\n", bench_case_at(i).name,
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
	check_options(&options, argv + optind, argc - optind);
	return options;
}

static int
measure_cases(struct report *report, bool counted, char *const *names, unsigned int named)
{
	for (unsigned int i = 0; i < report->count; i++) {
		struct result *result = &report->results[i];

		result->bench_case =
			bench_case_at(named > 0 ? (unsigned int)bench_case_find(names[i]) : i);
		result->pairs = report->pairs;
		warnx("measuring %s", result->bench_case.name);
		if (time_case(result) < 0 || (counted && count_case(result) < 0))
			return -1;
	}
	return 0;
}

static int
run_cases(const struct options *options, char *const *names, unsigned int named)
{
	const bool everything = named == 0 && !options->footprint;
	struct report report = {
		.count = everything ? bench_case_count : named,
		.pairs = options->pairs,
	};
	int ret;

	getloadavg(&report.load, 1);
	report.results = calloc(report.count ?: 1, sizeof(*report.results));
	if (report.results == NULL)
		err(EXIT_FAILURE, "cannot hold the results");
	ret = measure_cases(&report, !options->no_count, names, named);
	if (ret == 0 && (everything || options->footprint))
		ret = measure_footprint(&report.footprint, report.pairs);
	if (ret == 0)
		(options->json ? print_json : print_table)(&report);
	if (ret == 0 && options->page != NULL)
		ret = page_update(options->page, &report);
	free(report.results);
	return ret;
}

int
main(int argc, char **argv)
{
	const struct options options = parse_options(argc, argv);
	const int ret = options.alloc	? run_churn(stdout, options.json)
			: options.mbufs ? run_census(stdout, options.json)
					: run_cases(&options, argv + optind, argc - optind);

	return ret == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
