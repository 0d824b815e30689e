/* SPDX-License-Identifier: BSD-3-Clause */

/* What a function can do to the guest: reach its memory, and interrupt it. */

#ifndef MLXSIM_PCI_MACHINE_H
#define MLXSIM_PCI_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_REGIONS 8

/* As QEMU sends it. Each region comes with a descriptor, in which it lies at its offset. */
struct memory_map {
	uint64_t addresses[MAX_REGIONS];
	uint64_t sizes[MAX_REGIONS];
	uint64_t offsets[MAX_REGIONS];
};

/* Replaces the map. Returns 0 or a negative errno. */
int machine_map(const struct memory_map *map, const int *fds, unsigned int count);
/* Returns NULL unless the whole range is in one region. The result stays valid for good. */
uint8_t *machine_memory(uint64_t address, size_t length);

/* Whether the guest has made the model allocate so much that it must get no more objects. */
bool machine_is_full(void);

/* Takes the socket to QEMU's qtest object. */
void machine_connect(int fd);
/* Returns false if the guest cannot take the write until machine_read_answers() has been called. */
bool machine_write(uint64_t address, uint32_t value);
/* Returns false when QEMU has closed the socket. */
bool machine_read_answers(void);

#endif
