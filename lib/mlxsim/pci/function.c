/* SPDX-License-Identifier: BSD-3-Clause */

#include "function.h"

#include <string.h>

struct function *
function_of(const struct nic *nic)
{
	static struct function functions[MAX_NICS];

	return &functions[nic->index];
}

uint64_t
little_endian(const uint8_t *bytes, unsigned int size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, size);
	return le64toh(value);
}

bool
function_is_master(const struct function *function)
{
	return function->config[PCI_COMMAND] & PCI_COMMAND_MASTER;
}
