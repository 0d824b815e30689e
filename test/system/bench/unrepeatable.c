/* SPDX-License-Identifier: BSD-3-Clause */

/* When preloaded, this gives a program other random numbers each time that it uses a seed. */

#include <stdlib.h>

int
rand_r(unsigned int *seed __attribute__((unused)))
{
	return (int)random();
}
