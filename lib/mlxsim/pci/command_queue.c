/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The command queue: a page of entries, each with the first bytes of a command and of its reply.
 * The rest of each lies in a chain of blocks. A command is complete when the doorbell's write
 * returns. Signatures are neither checked nor written, as cmdif_checksum is 0.
 */

#include <stdlib.h>
#include <string.h>

#include "function.h"
#include "machine.h"

/* A list of 8 million pages fits. */
#define MAX_MAILBOX (64 << 20)
/* A handler writes a reply of a fixed size whole, however little of it the kernel takes. */
#define REPLY_SLACK (HEADER_SIZE + CAPABILITY_SIZE)

enum {
	ENTRY_SIZE = 64,
	ENTRY_TYPE = BYTES(0, 1),
	ENTRY_IN_LENGTH = BYTES(4, 4),
	ENTRY_IN_BLOCKS = BYTES(8, 8),
	ENTRY_IN = BYTES(16, HEADER_SIZE),
	ENTRY_OUT = BYTES(32, HEADER_SIZE),
	ENTRY_OUT_BLOCKS = BYTES(48, 8),
	ENTRY_OUT_LENGTH = BYTES(56, 4),
	ENTRY_TOKEN = BYTES(60, 1),
	ENTRY_OWNED = FIELD(0x1ff, 1),
	TYPE_PCI = 7,

	BLOCK_DATA = 512,
	BLOCK_NEXT = BYTES(0x230, 8),
	BLOCK_NUMBER = BYTES(0x238, 4),
	BLOCK_TOKEN = BYTES(0x23d, 1),
	BLOCK_TOTAL = 0x240,

	EVENT_COMMAND = 0x0a,
	EQE_ENTRIES = BYTES(32, 4),
};

/* Why a command did not reach firmware. */
enum delivery {
	DELIVERED = 0x00,
	BAD_TOKEN = 0x02,
	BAD_BLOCK_NUMBER = 0x03,
	BAD_OUT_POINTER = 0x04,
	BAD_IN_POINTER = 0x05,
	BAD_IN_LENGTH = 0x07,
	BAD_OUT_LENGTH = 0x08,
	BAD_TYPE = 0x10,
};

enum pass {
	READ_COMMAND,
	CHECK_REPLY,
	WRITE_REPLY,
};

/* Follows the chain of blocks that holds all of a mailbox but its header. */
static enum delivery
walk_blocks(const uint8_t *entry, uint8_t *bytes, enum pass pass)
{
	const bool reads = pass == READ_COMMAND;
	const size_t length = get(entry, reads ? ENTRY_IN_LENGTH : ENTRY_OUT_LENGTH);
	uint64_t address = get(entry, reads ? ENTRY_IN_BLOCKS : ENTRY_OUT_BLOCKS);

	for (size_t at = HEADER_SIZE; at < length; at += BLOCK_DATA) {
		const size_t part = length - at < BLOCK_DATA ? length - at : BLOCK_DATA;
		uint8_t *block = machine_memory(address, BLOCK_TOTAL);

		if (block == NULL || address % BLOCK_DATA != 0)
			return reads ? BAD_IN_POINTER : BAD_OUT_POINTER;
		if (get(block, BLOCK_NUMBER) != at / BLOCK_DATA)
			return BAD_BLOCK_NUMBER;
		if (get(block, BLOCK_TOKEN) != get(entry, ENTRY_TOKEN))
			return BAD_TOKEN;
		if (pass != CHECK_REPLY)
			memcpy(reads ? bytes + at : block, reads ? block : bytes + at, part);
		address = get(block, BLOCK_NEXT);
	}
	return DELIVERED;
}

static enum delivery
deliver(struct function *function, uint8_t entry[ENTRY_SIZE])
{
	const size_t in_length = get(entry, ENTRY_IN_LENGTH);
	const size_t out_length = get(entry, ENTRY_OUT_LENGTH);
	enum delivery delivery;
	uint8_t *in, *out;

	if (get(entry, ENTRY_TYPE) != TYPE_PCI)
		return BAD_TYPE;
	if (in_length < HEADER_SIZE / 2 || in_length > MAX_MAILBOX)
		return BAD_IN_LENGTH;
	if (out_length < HEADER_SIZE / 2 || out_length > MAX_MAILBOX)
		return BAD_OUT_LENGTH;
	in = memcpy(must_zalloc(in_length + HEADER_SIZE), field_at(entry, ENTRY_IN), HEADER_SIZE);
	out = must_zalloc(out_length + REPLY_SLACK);
	delivery = walk_blocks(entry, in, READ_COMMAND);
	if (delivery == DELIVERED)
		delivery = walk_blocks(entry, out, CHECK_REPLY);
	if (delivery == DELIVERED) {
		struct mailbox mailbox = {
			.in = in, .in_length = in_length, .out = out, .out_length = out_length};

		command_execute(function, &mailbox);
		memcpy(field_at(entry, ENTRY_OUT), out, HEADER_SIZE);
		delivery = walk_blocks(entry, out, WRITE_REPLY);
	}
	free(in);
	free(out);
	return delivery;
}

static void
run_entry(struct function *function, unsigned int index, uint8_t *place)
{
	/* The kernel polls for the command that creates this EQ, and expects no event. */
	const bool had_eq = eq_for_type(function->nic, EVENT_COMMAND) != NULL;
	uint8_t entry[ENTRY_SIZE], eqe[EQE_SIZE] = {0};
	enum delivery delivery;

	if (!get(memcpy(entry, place, ENTRY_SIZE), ENTRY_OWNED)) {
		rule_broken_by(RULE_BAD_DOORBELL, function->nic,
			       "command entry %u does not belong to the adapter", index);
		return;
	}
	delivery = deliver(function, entry);
	if (delivery != DELIVERED)
		rule_broken_by(RULE_BAD_COMMAND, function->nic,
			       "command entry %u is malformed: delivery status %#x", index,
			       delivery);
	if (function->nic->removed)
		return;
	memcpy(field_at(place, ENTRY_OUT), field_at(entry, ENTRY_OUT), HEADER_SIZE);
	/* The release publishes the reply together with the change of owner. */
	__atomic_store_n(place + ENTRY_SIZE - 1, delivery << 1, __ATOMIC_RELEASE);
	set(eqe, EQE_TYPE, EVENT_COMMAND);
	set(eqe, EQE_ENTRIES, 1U << index);
	if (had_eq)
		eq_post(eq_for_type(function->nic, EVENT_COMMAND), eqe);
}

void
command_queue_ring(struct function *function, uint32_t entries)
{
	const uint64_t address = get(function->command_queue, BYTES(0, 8)) & -BUS_PAGE;
	uint8_t *queue = machine_memory(address, ADAPTER_PAGE);

	if (queue == NULL || !function_is_master(function)) {
		rule_broken_by(RULE_DMA_OUT_OF_BOUNDS, function->nic,
			       "the command queue at %#" PRIx64
			       " is not memory, or bus mastering is off",
			       address);
		return;
	}
	for (unsigned int index = 0; entries != 0 && !function->nic->removed;
	     index++, entries >>= 1)
		if (entries & 1)
			run_entry(function, index, queue + index * ENTRY_SIZE);
}
