/* SPDX-License-Identifier: BSD-3-Clause */

/* The process's mappings, as the kernel lists them. */

#ifndef MLXSIM_PRELOAD_PROCESS_MAPS_H
#define MLXSIM_PRELOAD_PROCESS_MAPS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define MAPS_PATH "/proc/self/maps"

struct mapping {
	uintptr_t start;
	uintptr_t end;
	bool readable;
	bool writable;
	uint64_t offset;
	dev_t device;
	ino_t inode;
	char name[64]; /* cut short if it is longer */
};

/* Reads the next line of MAPS_PATH. Returns false after the last. */
bool maps_next(FILE *maps, struct mapping *mapping);

#endif
