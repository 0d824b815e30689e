/* SPDX-License-Identifier: BSD-3-Clause */

#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_debug.h>
#include <rte_eal.h>

const char *case_argument = "";

static struct {
	const char *name;
	void (*function)(void);
} cases[128];
static unsigned int case_count;

void
case_register(const char *name, void (*function)(void))
{
	RTE_VERIFY(case_count < RTE_DIM(cases));
	cases[case_count].name = name;
	cases[case_count++].function = function;
}

int
main(int argc, char **argv)
{
	int used = rte_eal_init(argc, argv);
	const char *name = used >= 0 && used + 1 < argc ? argv[used + 1] : "";

	if (used >= 0 && used + 2 < argc)
		case_argument = argv[used + 2];
	for (unsigned int i = 0; i < case_count; i++) {
		if (strcmp(cases[i].name, name) == 0) {
			cases[i].function();
			printf("%s passed\n", name);
			return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
		}
	}
	fprintf(stderr, "no case \"%s\"; usage: PROGRAM EAL-OPTION... -- CASE [ARGUMENT]\n", name);
	return EXIT_FAILURE;
}
