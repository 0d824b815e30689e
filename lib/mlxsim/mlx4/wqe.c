/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a send WQE into frames. */

#include <stdio.h>
#include <string.h>

#include "offload.h"
#include "queues.h"
#include "wire.h"

#define MIN_SEND 17 /* MIN_PKT_LEN, to which Linux's Ethernet driver pads */

struct sender {
	struct qp *qp;
	const uint8_t *wqe;
	size_t size;
	size_t at; /* the next segment */
	size_t length; /* of the frame so far */
	size_t max_length;
	size_t header_size; /* 0 without LSO */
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
#define UNADVERTISED(sender, ...) fail(sender, RULE_UNADVERTISED, SYNDROME_OPERATION, __VA_ARGS__)

static size_t
whole_segments(size_t size)
{
	return (size + SEGMENT_SIZE - 1) / SEGMENT_SIZE * SEGMENT_SIZE;
}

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
	sender->at = whole_segments(start + length);
	return SYNDROME_NONE;
}

static enum syndrome
take_segment(struct sender *sender)
{
	const uint8_t *segment = sender->wqe + sender->at;
	const size_t length = get(segment, DATA_LENGTH);

	if (length > sender->max_length - sender->length)
		return BAD_LENGTH(sender, "more than %zu bytes", sender->max_length);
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
		{CTRL_INSERT_VLAN, "VLAN insertion, or old bytes before the size field"},
		{CTRL_FORCE_LOOPBACK, "forced loopback"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		if (get(sender->wqe, absent[i].field) != 0)
			return UNADVERTISED(sender, "%s", absent[i].name);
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

static unsigned int
checksums_of(const uint8_t *wqe)
{
	return get(wqe, CTRL_L3_CHECKSUM) * OFFLOAD_L3 | get(wqe, CTRL_L4_CHECKSUM) * OFFLOAD_L4 |
	       get(wqe, CTRL_INNER_L3_CHECKSUM) * OFFLOAD_INNER_L3 |
	       get(wqe, CTRL_INNER_L4_CHECKSUM) * OFFLOAD_INNER_L4;
}

/* The limits are those that Linux's Ethernet driver observes. */
static enum syndrome
check_tunnel(const struct sender *sender, unsigned int checksums)
{
	const bool inner = checksums & (OFFLOAD_INNER_L3 | OFFLOAD_INNER_L4);
	struct packet packet;

	if (!inner && sender->header_size == 0)
		return SYNDROME_NONE;
	packet_parse(&packet, sender->frame, sender->length);
	if (!inner && packet.tunnel == TUNNEL_NONE)
		return SYNDROME_NONE;
	if (!sender->qp->base.nic->config->model->vxlan)
		return UNADVERTISED(sender, "offload in a tunnel, which needs a ConnectX-3 Pro");
	if (packet.tunnel == TUNNEL_NONE)
		return MALFORMED(sender,
				 "inner checksums for a frame that is neither VXLAN nor GRE");
	if (packet.ip_version != 4)
		return UNADVERTISED(sender, "offload in a tunnel over IPv6");
	if (checksums & OFFLOAD_L4)
		return UNADVERTISED(sender, "the outer L4 checksum of an offloaded tunnel");
	return SYNDROME_NONE;
}

static enum syndrome
take_lso_segment(struct sender *sender)
{
	const uint8_t *segment = sender->wqe + sender->at;
	const size_t header_size = get(segment, LSO_HEADER_SIZE);
	const size_t size = whole_segments(LSO_HEADER_START + header_size);

	if (header_size == 0 || size > sender->size - sender->at)
		return MALFORMED(sender, "LSO headers of %zu bytes in a WQE of %zu", header_size,
				 sender->size);
	if (size > BLOCK_SIZE && !get(sender->wqe, CTRL_LONG_HEADER))
		return MALFORMED(sender,
				 "an LSO segment of %zu bytes needs bit 6 of the owner word", size);
	memcpy(sender->frame, segment + LSO_HEADER_START, header_size);
	sender->header_size = sender->length = header_size;
	sender->max_length = header_size + MAX_LSO_PAYLOAD;
	sender->at += size;
	return SYNDROME_NONE;
}

static enum syndrome
gather(struct sender *sender)
{
	enum syndrome syndrome = check_flags(sender);

	if (syndrome == SYNDROME_NONE && get(sender->wqe, CTRL_OPCODE) == OPCODE_LSO)
		syndrome = take_lso_segment(sender);
	while (syndrome == SYNDROME_NONE && sender->at < sender->size)
		syndrome = take_segment(sender);
	if (syndrome != SYNDROME_NONE)
		return syndrome;
	if (sender->length < MIN_SEND)
		return BAD_LENGTH(sender, "a frame of %zu bytes", sender->length);
	if (sender->qp->base.nic->config->vf && !carries_destination(sender))
		return MALFORMED(sender,
				 "on a VF, the control segment must hold the destination MAC");
	return SYNDROME_NONE;
}

/* ASSUMED: the segments get only the checksums that the flags ask for. */
static enum syndrome
send_segments(const struct sender *sender, unsigned int checksums)
{
	const struct large_send send = {
		.data = sender->frame,
		.length = sender->length,
		.header_size = sender->header_size,
		.mss = get(sender->wqe + SEGMENT_SIZE, LSO_MSS),
		.checksums = checksums,
	};
	const char *fault = offload_segment(&send, sender->qp->base.nic, sender->qp->port);

	return fault == NULL ? SYNDROME_NONE : MALFORMED(sender, "LSO with %s", fault);
}

static enum syndrome
send_frame(const struct sender *sender, unsigned int checksums)
{
	if (checksums != 0)
		offload_checksums(sender->frame, sender->length, checksums);
	wire_send(sender->qp->base.nic, sender->qp->port, sender->frame, sender->length);
	return SYNDROME_NONE;
}

static enum syndrome
execute_send(struct sender *sender)
{
	struct mlxsim_counters *counters = &sender->qp->base.nic->counters;
	const unsigned int checksums = checksums_of(sender->wqe);
	enum syndrome syndrome = gather(sender);

	if (syndrome == SYNDROME_NONE)
		syndrome = check_tunnel(sender, checksums);
	if (syndrome == SYNDROME_NONE)
		syndrome = sender->header_size > 0 ? send_segments(sender, checksums)
						   : send_frame(sender, checksums);
	if (syndrome != SYNDROME_NONE)
		return syndrome;
	counters->tx_send_wqes++;
	counters->tx_inlined += sender->inlined;
	return SYNDROME_NONE;
}

enum syndrome
mlx4_wqe_execute(struct qp *qp, const uint8_t *wqe)
{
	static uint8_t frame[MAX_SEND_WQE_SIZE + MAX_LSO_PAYLOAD];
	const unsigned int opcode = get(wqe, CTRL_OPCODE);
	const unsigned int completion = get(wqe, CTRL_COMPLETION);
	struct sender sender = {
		.qp = qp,
		.wqe = wqe,
		.size = get(wqe, CTRL_SEGMENTS) * SEGMENT_SIZE,
		.at = SEGMENT_SIZE,
		.max_length = MAX_FRAME,
		.frame = frame,
	};

	if (sender.size == 0)
		return MALFORMED(&sender, "a size of 0");
	if (completion != 0 && completion != COMPLETE_ALWAYS)
		return MALFORMED(&sender, "completion mode %u", completion);
	if (opcode == OPCODE_SEND || opcode == OPCODE_LSO)
		return execute_send(&sender);
	return opcode == OPCODE_NOP ? SYNDROME_NONE : MALFORMED(&sender, "opcode %#x", opcode);
}
