/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Turns a send WQE into frames.
 *
 * The control segment's flags ask for the outer checksums, and bits 28 and 27 of the owner word for
 * those inside VXLAN or GRE. The LSO opcode cuts TCP data to the MSS, and gives each segment its
 * lengths, IPv4 ids and sequence number. CWR stays on the first segment, and FIN and PSH on the
 * last. LSO headers run on across blocks and around the end of the ring, and need stamping
 * afterwards.
 *
 * These are malformed: LSO with an MSS of 0, no payload, or headers that do not end with a TCP
 * header; an LSO segment of over 64 bytes without bit 6 of the owner word; and inner checksums
 * without a tunnel. net_mlx4 22.11 writes only the size byte of a control segment's second word, so
 * old bytes beside it can ask for VLAN insertion.
 *
 * With SR-IOV, Linux copies the destination MAC to the control segment, so that frames reach the
 * VFs. A send without that copy is malformed. It fails on a VF, but reaches the cable from a
 * physical function.
 */

#include <string.h>

#include "device/queue/gather.h"
#include "device/wire/segment.h"
#include "device/wire/wire.h"
#include "queues.h"

#define MIN_SEND 17 /* MIN_PKT_LEN, to which Linux's Ethernet driver pads */

static bool
is_lso(const struct sender *sender)
{
	return get(sender->wqe, CTRL_OPCODE) == OPCODE_LSO;
}

/* Inline data ends with its block, since the next block starts with an owner bit or a stamp. */
static bool
take_segment(struct sender *sender)
{
	const uint8_t *segment = sender->wqe + sender->at;
	const size_t length = get(segment, DATA_LENGTH);

	if (!sender_has_room(sender, length))
		return false;
	if (get(segment, DATA_INLINE) &&
	    length > BLOCK_SIZE - (sender->at + DATA_INLINE_START) % BLOCK_SIZE)
		return MALFORMED(sender, "%zu inline bytes run past their block", length);
	return gather_segment(sender);
}

static bool
check_flags(struct sender *sender)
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
	return true;
}

/*
 * Whether the control segment has a copy of the destination MAC. The embedded switch decides by
 * that copy whether a frame is for another function.
 */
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

/*
 * Checks the offloads of a tunnelled frame against the limits that Linux's Ethernet driver
 * observes.
 */
static bool
check_tunnel(const struct qp *qp, struct sender *sender)
{
	const bool inner = sender->checksums & (OFFLOAD_INNER_L3 | OFFLOAD_INNER_L4);
	struct packet packet;

	if (!inner && !is_lso(sender))
		return true;
	packet_parse(&packet, sender->frame, sender->length);
	if (!inner && packet.tunnel == TUNNEL_NONE)
		return true;
	if (!qp->base.nic->config->model->vxlan)
		return UNADVERTISED(sender, "offload in a tunnel, which needs a ConnectX-3 Pro");
	if (packet.tunnel == TUNNEL_NONE)
		return MALFORMED(sender,
				 "inner checksums for a frame that is neither VXLAN nor GRE");
	if (packet.ip_version != 4)
		return UNADVERTISED(sender, "offload in a tunnel over IPv6");
	if (sender->checksums & OFFLOAD_L4)
		return UNADVERTISED(sender, "the outer L4 checksum of an offloaded tunnel");
	return true;
}

static bool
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
	sender->length = header_size;
	sender->room = header_size + MAX_LSO_PAYLOAD;
	sender->at += size;
	return true;
}

static bool
gather(const struct qp *qp, struct sender *sender)
{
	if (!check_flags(sender) || (is_lso(sender) && !take_lso_segment(sender)))
		return false;
	while (sender->at < sender->size)
		if (!take_segment(sender))
			return false;
	if (sender->length < MIN_SEND)
		return BAD_LENGTH(sender, "a frame of %zu bytes", sender->length);
	if (qp->base.nic->config->vf && !carries_destination(sender))
		return MALFORMED(sender,
				 "on a VF, the control segment must hold the destination MAC");
	/* Such a frame still reaches the cable, so it gets no error. */
	if (qp->base.nic->config->sriov && !carries_destination(sender))
		rule_broken(
			RULE_MALFORMED_WQE, &qp->base,
			"on a PF with VFs, a frame misses them unless the control segment holds "
			"its destination MAC");
	return true;
}

/* ASSUMED: the segments get only the checksums that the flags ask for. */
static bool
send_segments(const struct qp *qp, struct sender *sender)
{
	const struct large_send send = {
		.data = sender->frame,
		.length = sender->length,
		.header_size = get(sender->wqe + SEGMENT_SIZE, LSO_HEADER_SIZE),
		.mss = get(sender->wqe + SEGMENT_SIZE, LSO_MSS),
		.checksums = sender->checksums,
	};
	const char *wrong = wire_send_segments(&send, qp->base.nic, qp->port);

	return wrong == NULL || MALFORMED(sender, "LSO with %s", wrong);
}

static void
send_frame(const struct qp *qp, const struct sender *sender)
{
	if (sender->checksums != 0)
		offload_checksums(sender->frame, sender->length, sender->checksums);
	wire_send(qp->base.nic, qp->port, sender->frame, sender->length);
}

static void
execute_send(const struct qp *qp, struct sender *sender)
{
	struct mlxsim_counters *counters = &qp->base.nic->counters;

	if (!gather(qp, sender) || !check_tunnel(qp, sender))
		return;
	if (!is_lso(sender))
		send_frame(qp, sender);
	else if (!send_segments(qp, sender))
		return;
	counters->tx_send_wqes++;
	counters->tx_inlined += sender->inlined;
}

enum syndrome
mlx4_wqe_execute(struct qp *qp, const uint8_t *wqe)
{
	static uint8_t frame[MAX_SEND_WQE_SIZE + MAX_LSO_PAYLOAD];
	const unsigned int opcode = get(wqe, CTRL_OPCODE);
	const unsigned int completion = get(wqe, CTRL_COMPLETION);
	struct sender sender = {
		.agent = &qp->agent,
		.wqe_id = qp->sq.consumer,
		.wqe = wqe,
		.size = get(wqe, CTRL_SEGMENTS) * SEGMENT_SIZE,
		.at = SEGMENT_SIZE,
		.frame = frame,
		.room = MAX_FRAME,
		.checksums = checksums_of(wqe),
	};

	if (sender.size == 0)
		MALFORMED(&sender, "a size of 0");
	else if (completion != 0 && completion != COMPLETE_ALWAYS)
		MALFORMED(&sender, "completion mode %u", completion);
	else if (opcode == OPCODE_SEND || opcode == OPCODE_LSO)
		execute_send(qp, &sender);
	else if (opcode != OPCODE_NOP)
		MALFORMED(&sender, "opcode %#x", opcode);
	return sender.syndrome;
}
