/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a send WQE into frames. */

#include <stdio.h>
#include <string.h>

#include "offload.h"
#include "queues.h"
#include "wire.h"

struct sender {
	struct sq *sq;
	const uint8_t *wqe;
	size_t size;
	size_t at; /* the next segment */
	enum syndrome syndrome;
	size_t length; /* of the frame so far */
	size_t leading_inline; /* how much of the frame's start came from the WQE */
	bool inlined;
	size_t room; /* the most that the frame may grow to */
	unsigned int checksums;
	uint8_t *frame;
};

static bool fail(struct sender *sender, enum rule rule, const char *format, ...) PRINTF(3);

static bool
fail(struct sender *sender, enum rule rule, const char *format, ...)
{
	char detail[128];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	rule_broken(rule, &sender->sq->base, "WQE %u: %s", sender->sq->queue.wq.consumer, detail);
	if (sender->syndrome == SYNDROME_NONE)
		sender->syndrome = SYNDROME_OPERATION;
	return false;
}

static bool
fits(struct sender *sender, size_t length)
{
	if (length <= sender->room - sender->length)
		return true;
	sender->syndrome = SYNDROME_LENGTH;
	return fail(sender, RULE_MALFORMED_WQE, "a frame of more than %zu bytes", sender->room);
}

/* Takes bytes from the WQE itself, and moves on to the next whole segment. */
static bool
take_inline(struct sender *sender, size_t start, size_t length)
{
	if (length > sender->size - start)
		return fail(sender, RULE_MALFORMED_WQE, "%zu inline bytes run past its end",
			    length);
	if (!fits(sender, length))
		return false;
	memcpy(sender->frame + sender->length, sender->wqe + start, length);
	if (sender->leading_inline == sender->length)
		sender->leading_inline += length;
	sender->length += length;
	sender->inlined |= length > 0;
	sender->at = (start + length + SEGMENT_SIZE - 1) / SEGMENT_SIZE * SEGMENT_SIZE;
	return true;
}

static bool
take_segment(struct sender *sender)
{
	const uint8_t *segment = sender->wqe + sender->at;
	const size_t length = get(segment, DATA_LENGTH);

	if (get(segment, DATA_INLINE))
		return take_inline(sender, sender->at + DATA_INLINE_START, length);
	if (length == 0) {
		sender->syndrome = SYNDROME_LENGTH;
		return fail(sender, RULE_MALFORMED_WQE, "a segment of length 0, which means 2 GiB");
	}
	if (!fits(sender, length))
		return false;
	if (!dma_read(&sender->sq->queue.wq.agent, get(segment, DATA_KEY),
		      get(segment, DATA_ADDRESS), sender->frame + sender->length, length)) {
		sender->syndrome = SYNDROME_PROTECTION;
		return false;
	}
	sender->length += length;
	sender->at += SEGMENT_SIZE;
	return true;
}

/* The header, unless a tag has its place, and then every segment. */
static bool
gather(struct sender *sender)
{
	if (get(sender->wqe, ETH_INSERT_VLAN))
		sender->at = ETH_END;
	else if (!take_inline(sender, ETH_INLINE_START, get(sender->wqe, ETH_INLINE_LENGTH)))
		return false;
	while (sender->at < sender->size)
		if (!take_segment(sender))
			return false;
	sender->sq->base.nic->counters.tx_send_wqes++;
	return true;
}

static bool
insert_tag(struct sender *sender)
{
	const uint32_t type = get(sender->wqe, ETH_INSERT_SVLAN) ? ETH_P_8021AD : ETH_P_8021Q;

	if (!fits(sender, VLAN_TAG_SIZE))
		return false;
	offload_insert_vlan(sender->frame, sender->length,
			    type << 16 | get(sender->wqe, ETH_INSERT_TCI));
	sender->length += VLAN_TAG_SIZE;
	return true;
}

static bool
send_frame(struct sender *sender)
{
	struct nic *nic = sender->sq->base.nic;

	if (sender->length < MIN_FRAME) {
		sender->syndrome = SYNDROME_LENGTH;
		return fail(sender, RULE_MALFORMED_WQE, "a frame of %zu bytes", sender->length);
	}
	if (sender->sq->needs_inline_l2 && sender->leading_inline < INLINE_L2_SIZE &&
	    sender->leading_inline < sender->length)
		return fail(sender, RULE_MALFORMED_WQE,
			    "%zu header bytes inline, where %u are needed", sender->leading_inline,
			    INLINE_L2_SIZE);
	if (sender->checksums != 0)
		offload_checksums(sender->frame, sender->length, sender->checksums);
	if (get(sender->wqe, ETH_INSERT_VLAN) && !insert_tag(sender))
		return false;
	nic->counters.tx_inlined += sender->inlined;
	wire_send(nic, 1, sender->frame, sender->length);
	sender->sq->sent++;
	sender->length = 0;
	sender->leading_inline = 0;
	sender->inlined = false;
	return true;
}

static bool
check_tag(struct sender *sender)
{
	if (!can_insert_vlan(sender->sq->base.nic->config))
		return fail(sender, RULE_UNADVERTISED, "VLAN insertion");
	if (get(sender->wqe, CTRL_OPCODE) != OPCODE_SEND)
		return fail(sender, RULE_MALFORMED_WQE, "VLAN insertion in other than a SEND");
	if (get(sender->wqe, ETH_INSERT_RESERVED) != 0)
		return fail(sender, RULE_MALFORMED_WQE, "both VLAN insertion and an inline header");
	return true;
}

static bool
read_ethernet_segment(struct sender *sender)
{
	static const struct feature absent[] = {
		{ETH_PARSER_OFFSETS, "the software parser"},
		{ETH_PARSER_FLAGS, "the software parser"},
		{ETH_TRAILER, "trailer insertion"},
	};
	const uint8_t *wqe = sender->wqe;

	if (sender->size < ETH_END)
		return fail(sender, RULE_MALFORMED_WQE, "no Ethernet segment");
	if (get(sender->wqe, CTRL_OP_MOD) != 0)
		return fail(sender, RULE_MALFORMED_WQE, "an opcode modifier");
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		if (get(sender->wqe, absent[i].field) != 0)
			return fail(sender, RULE_UNADVERTISED, "%s", absent[i].name);
	if (get(wqe, ETH_RESERVED_FLAGS) != 0)
		return fail(sender, RULE_MALFORMED_WQE, "unknown checksum flags");
	sender->checksums = get(wqe, ETH_L3_CHECKSUM) * OFFLOAD_L3 |
			    get(wqe, ETH_L4_CHECKSUM) * OFFLOAD_L4 |
			    get(wqe, ETH_INNER_L3_CHECKSUM) * OFFLOAD_INNER_L3 |
			    get(wqe, ETH_INNER_L4_CHECKSUM) * OFFLOAD_INNER_L4;
	return !get(wqe, ETH_INSERT_VLAN) || check_tag(sender);
}

static bool
execute_send(struct sender *sender)
{
	return read_ethernet_segment(sender) && gather(sender) && send_frame(sender);
}

/* The inline header starts each frame, and the segments hold the TCP data. */
static bool
execute_lso(struct sender *sender)
{
	struct nic *nic = sender->sq->base.nic;
	struct large_send send;
	const char *fault;

	if (get(sender->wqe, CTRL_OP_MOD) == OP_MOD_LEGACY_MPW)
		return fail(sender, RULE_UNADVERTISED, "legacy multi-packet send");
	if (!read_ethernet_segment(sender))
		return false;
	send = (struct large_send){.data = sender->frame,
				   .header_size = get(sender->wqe, ETH_INLINE_LENGTH),
				   .mss = get(sender->wqe, ETH_MSS),
				   .checksums = sender->checksums};
	sender->room = send.header_size + (1 << LOG_MAX_LSO);
	if (!gather(sender))
		return false;
	send.length = sender->length;
	fault = offload_segment(&send, nic, 1);
	return fault == NULL || fail(sender, RULE_MALFORMED_WQE, "LSO with %s", fault);
}

/* A frame for each segment. */
static bool
execute_empw(struct sender *sender)
{
	struct nic *nic = sender->sq->base.nic;

	if (!nic->config->empw)
		return fail(sender, RULE_UNADVERTISED, "enhanced multi-packet send");
	if (!read_ethernet_segment(sender))
		return false;
	if (get(sender->wqe, ETH_INLINE_LENGTH) != 0 || sender->size == ETH_END)
		return fail(sender, RULE_MALFORMED_WQE,
			    "enhanced MPW with a header or without frames");
	nic->counters.tx_empw_wqes++;
	for (sender->at = ETH_END; sender->at < sender->size;)
		if (!take_segment(sender) || !send_frame(sender))
			return false;
	return true;
}

enum syndrome
wqe_execute(struct sq *sq, const uint8_t *wqe, size_t size)
{
	static uint8_t frame[MAX_LARGE_SEND];
	struct sender sender = {
		.sq = sq, .wqe = wqe, .size = size, .room = MAX_FRAME, .frame = frame};
	const unsigned int opcode = get(wqe, CTRL_OPCODE);
	const unsigned int index = get(wqe, CTRL_INDEX);
	const unsigned int number = get(wqe, CTRL_SQ);

	if (index != sq->queue.wq.consumer || number != sq->base.number)
		fail(&sender, RULE_MALFORMED_WQE, "it claims to be WQE %u of SQ %#x", index,
		     number);
	else if (opcode == OPCODE_SEND)
		execute_send(&sender);
	else if (opcode == OPCODE_EMPW)
		execute_empw(&sender);
	else if (opcode == OPCODE_LSO)
		execute_lso(&sender);
	else if (opcode != OPCODE_NOP)
		fail(&sender, RULE_MALFORMED_WQE, "opcode %#x", opcode);
	return sender.syndrome;
}

unsigned int
wqe_count_frames(const uint8_t *wqe)
{
	const size_t size = get(wqe, CTRL_SEGMENTS) * SEGMENT_SIZE;
	unsigned int frames = 0;

	if (get(wqe, CTRL_OPCODE) != OPCODE_EMPW)
		return get(wqe, CTRL_OPCODE) != OPCODE_NOP;
	for (size_t at = ETH_END; at < size; at += SEGMENT_SIZE, frames++)
		if (get(wqe + at, DATA_INLINE))
			at += (DATA_INLINE_START + get(wqe + at, DATA_LENGTH) - 1) / SEGMENT_SIZE *
			      SEGMENT_SIZE;
	return frames;
}
