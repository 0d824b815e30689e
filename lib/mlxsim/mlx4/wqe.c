/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a send WQE into a frame. */

#include <stdio.h>
#include <string.h>

#include "queues.h"
#include "wire.h"

struct sender {
	struct qp *qp;
	const uint8_t *wqe;
	size_t size;
	size_t at; /* the next segment */
	size_t length; /* of the frame so far */
	bool inlined;
	uint8_t *frame;
};

static enum syndrome fail(const struct sender *sender, enum rule rule, enum syndrome syndrome,
			  const char *format, ...) PRINTF(4);

static enum syndrome
fail(const struct sender *sender, enum rule rule, enum syndrome syndrome, const char *format, ...)
{
	char detail[128];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	rule_broken(rule, &sender->qp->base, "WQE %u: %s", (uint16_t)sender->qp->sq.consumer,
		    detail);
	return syndrome;
}

#define MALFORMED(sender, ...) fail(sender, RULE_MALFORMED_WQE, SYNDROME_OPERATION, __VA_ARGS__)
#define BAD_LENGTH(sender, ...) fail(sender, RULE_MALFORMED_WQE, SYNDROME_LENGTH, __VA_ARGS__)

static enum syndrome
take_inline(struct sender *sender, size_t length)
{
	const size_t start = sender->at + DATA_INLINE_START;

	if (length > sender->size - start || length > BLOCK_SIZE - start % BLOCK_SIZE)
		return MALFORMED(sender, "%zu inline bytes run past its end or past their block",
				 length);
	memcpy(sender->frame + sender->length, sender->wqe + start, length);
	sender->length += length;
	sender->inlined |= length > 0;
	sender->at = (start + length + SEGMENT_SIZE - 1) / SEGMENT_SIZE * SEGMENT_SIZE;
	return SYNDROME_NONE;
}

static enum syndrome
take_segment(struct sender *sender)
{
	const uint8_t *segment = sender->wqe + sender->at;
	const size_t length = get(segment, DATA_LENGTH);

	if (length > MAX_FRAME - sender->length)
		return BAD_LENGTH(sender, "a frame of more than %u bytes", MAX_FRAME);
	if (get(segment, DATA_INLINE))
		return take_inline(sender, length);
	if (length == 0)
		return BAD_LENGTH(sender, "a segment of length 0, which means 2 GiB");
	if (!dma_read(&sender->qp->agent, get(segment, DATA_KEY), get(segment, DATA_ADDRESS),
		      sender->frame + sender->length, length))
		return SYNDROME_PROTECTION;
	sender->length += length;
	sender->at += SEGMENT_SIZE;
	return SYNDROME_NONE;
}

static enum syndrome
check_flags(const struct sender *sender)
{
	static const struct {
		uint32_t field;
		const char *name;
	} absent[] = {
		{CTRL_CHECKSUMS, "checksum offload"},
		{CTRL_INNER_CHECKSUMS, "checksum offload in a tunnel"},
		{CTRL_INSERT_VLAN, "VLAN insertion"},
		{CTRL_FORCE_LOOPBACK, "forced loopback"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		if (get(sender->wqe, absent[i].field) != 0)
			return fail(sender, RULE_UNADVERTISED, SYNDROME_OPERATION, "%s",
				    absent[i].name);
	if (!get(sender->wqe, CTRL_NO_ICRC))
		return MALFORMED(sender, "no SOLICIT flag, so the frame would get an ICRC");
	return SYNDROME_NONE;
}

/* The embedded switch decides by this copy whether a frame is for another function. */
static bool
carries_destination(const struct sender *sender)
{
	const size_t split = field_bytes(CTRL_MAC_START);

	return memcmp(field_at(sender->wqe, CTRL_MAC_START), sender->frame, split) == 0 &&
	       memcmp(field_at(sender->wqe, CTRL_MAC_END), sender->frame + split,
		      ETH_ALEN - split) == 0;
}

static enum syndrome
execute_send(struct sender *sender)
{
	struct nic *nic = sender->qp->base.nic;
	enum syndrome syndrome = check_flags(sender);

	while (syndrome == SYNDROME_NONE && sender->at < sender->size)
		syndrome = take_segment(sender);
	if (syndrome != SYNDROME_NONE)
		return syndrome;
	if (sender->length < MIN_FRAME)
		return BAD_LENGTH(sender, "a frame of %zu bytes", sender->length);
	if (nic->config->vf && !carries_destination(sender))
		return MALFORMED(sender,
				 "on a VF, the control segment must hold the destination MAC");
	nic->counters.tx_send_wqes++;
	nic->counters.tx_inlined += sender->inlined;
	wire_send(nic, sender->qp->port, sender->frame, sender->length);
	return SYNDROME_NONE;
}

enum syndrome
mlx4_wqe_execute(struct qp *qp, const uint8_t *wqe)
{
	static uint8_t frame[MAX_FRAME];
	const unsigned int opcode = get(wqe, CTRL_OPCODE);
	const unsigned int completion = get(wqe, CTRL_COMPLETION);
	struct sender sender = {
		.qp = qp,
		.wqe = wqe,
		.size = get(wqe, CTRL_SEGMENTS) * SEGMENT_SIZE,
		.at = SEGMENT_SIZE,
		.frame = frame,
	};

	if (sender.size == 0)
		return MALFORMED(&sender, "a size of 0");
	if (completion != 0 && completion != COMPLETE_ALWAYS)
		return MALFORMED(&sender, "completion mode %u", completion);
	if (opcode == OPCODE_SEND)
		return execute_send(&sender);
	if (opcode == OPCODE_LSO)
		return fail(&sender, RULE_UNADVERTISED, SYNDROME_OPERATION, "segmentation offload");
	return opcode == OPCODE_NOP ? SYNDROME_NONE : MALFORMED(&sender, "opcode %#x", opcode);
}
