/* SPDX-License-Identifier: BSD-3-Clause */

/* Preloaded into a program that knows nothing of the model, to print its counters. */

#include "script.h"

__attribute__((destructor)) static void
print_at_exit(void)
{
	if (mlxsim_attach() != NULL)
		print_counters(NULL);
}
