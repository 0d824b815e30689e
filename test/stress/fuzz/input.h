/* SPDX-License-Identifier: BSD-3-Clause */

/* What libFuzzer calls, and its input as a stream that ends in zeros. */

#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <stdint.h>
#include <string.h>

#include <rte_debug.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
	const uint8_t *data;
	size_t left;
};

static inline uint8_t
input_byte(struct input *input)
{
	if (input->left == 0)
		return 0;
	input->left--;
	return *input->data++;
}

static inline void
input_bytes(struct input *input, void *to, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)to)[i] = input_byte(input);
}

/* Overwrites up to seven bytes of something that was plausible. */
static inline void
input_spoil(struct input *input, void *object, size_t size)
{
	for (unsigned int n = input_byte(input) % 8; n > 0; n--) {
		const size_t offset = input_byte(input) % size;

		((uint8_t *)object)[offset] = input_byte(input);
	}
}

#define INPUT_PICK(input, array) ((array)[input_byte(input) % RTE_DIM(array)])

#endif
