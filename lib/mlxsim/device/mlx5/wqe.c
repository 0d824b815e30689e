/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Turns a send WQE into frames.
 *
 * Four flags in the Ethernet segment ask for the outer and inner L3 and L4 checksums. TSO needs the
 * LSO opcode, an MSS and all headers inline. It sets each segment's lengths, IPv4 ids, sequence
 * number and TCP flags, also around a tunnel, and fills in only the flagged checksums. A SEND may
 * have a C-tag or S-tag to insert in place of the inline header, unless the adapter needs that
 * header. LSO also splits a UDP datagram, as mlx5e asks it to, but leaves the UDP length alone.
 *
 * These are malformed: an MSS of 0; an inline header that does not end where the TCP header does;
 * no TCP data; a tag in an LSO or enhanced MPW WQE, or together with an inline header; and unknown
 * checksum flags. Trailers and legacy MPW are unadvertised capabilities.
 *
 * The adapter finds an IP header behind two VLAN tags and any MPLS labels, but not behind PPPoE.
 *
 * The adapter finds the inner headers of VXLAN on its ports and of GRE by itself. A ConnectX-5 also
 * finds those of Geneve on port 6081, behind up to 56 bytes of options. In any other tunnel the
 * inner checksums stay as they were and TSO is malformed, unless the WQE uses the software parser.
 *
 * The software parser needs allow_swp, which Linux sets for a raw-packet QP. It takes the places of
 * the outer and inner L3 and L4 headers from four offsets, in units of 2 bytes, which count a VLAN
 * tag in the frame. swp_flags says which headers are IPv6 and which are UDP. Where an offset is 0,
 * a ConnectX-5 uses the header if it can reach it by itself; a ConnectX-4 Lx finds nothing by
 * itself once any offset is set. An L3 offset may not be missing before a later one. TSO sets the
 * outer UDP length only if that header has been found.
 *
 * In an enhanced MPW, the flags and offsets serve every frame.
 */

#include "device/queue/gather.h"
#include "device/wire/segment.h"
#include "device/wire/wire.h"
#include "eswitch.h"
#include "flow.h"
#include "mkey.h"
#include "pacing.h"

/*
 * Gathers the inline header, unless a VLAN tag to insert takes its place, and then every segment.
 */
static bool
gather(struct sq *sq, struct sender *sender)
{
	if (get(sender->wqe, ETH_INSERT_VLAN))
		sender->at = ETH_END;
	else if (!gather_inline(sender, ETH_INLINE_START, get(sender->wqe, ETH_INLINE_LENGTH)))
		return false;
	while (sender->at < sender->size)
		if (!gather_segment(sender))
			return false;
	sq->base.nic->counters.tx_send_wqes++;
	return true;
}

static bool
insert_tag(struct sender *sender)
{
	const uint32_t type = get(sender->wqe, ETH_INSERT_SVLAN) ? ETH_P_8021AD : ETH_P_8021Q;

	if (!sender_has_room(sender, VLAN_TAG_SIZE))
		return false;
	offload_insert_vlan(sender->frame, sender->length,
			    type << 16 | get(sender->wqe, ETH_INSERT_TCI));
	sender->length += VLAN_TAG_SIZE;
	return true;
}

static struct parser
read_parser(const struct sq *sq, const uint8_t *wqe)
{
	const struct nic_config *config = sq->base.nic->config;
	const unsigned int flags = get(wqe, ETH_PARSER_FLAGS);
	struct known_tunnels tunnels = flow_known_tunnels(sq->base.nic);

	/* No capability promises offloads on send in these. */
	tunnels.vxlan_gpe = tunnels.gtp = tunnels.ip_in_ip = false;
	return (struct parser){
		.tunnels = tunnels,
		/* Linux's mlx5e has checksums and TSO in its mpls_features, on every adapter. */
		.knows_mpls = true,
		/*
		 * From ConnectX-5 on, offsets only add to what the adapter finds
		 * (txq_mbuf_to_swp()).
		 */
		.offsets_replace = config->model->generation < 5,
		.outer = {get(wqe, ETH_OUTER_L3_OFFSET) * PARSER_OFFSET_UNIT,
			  get(wqe, ETH_OUTER_L4_OFFSET) * PARSER_OFFSET_UNIT,
			  flags & PARSER_OUTER_IPV6, flags & PARSER_OUTER_UDP},
		.inner = {get(wqe, ETH_INNER_L3_OFFSET) * PARSER_OFFSET_UNIT,
			  get(wqe, ETH_INNER_L4_OFFSET) * PARSER_OFFSET_UNIT,
			  flags & PARSER_INNER_IPV6, flags & PARSER_INNER_UDP},
	};
}

/* Converts offsets that count an inserted VLAN tag into offsets in the frame without the tag. */
static void
discount_tag(struct parser *parser)
{
	size_t *const offsets[] = {&parser->outer.l3, &parser->outer.l4, &parser->inner.l3,
				   &parser->inner.l4};

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		if (*offsets[i] > VLAN_TAG_SIZE)
			*offsets[i] -= VLAN_TAG_SIZE;
}

/*
 * Finds the headers in the first `length` bytes of the frame. ASSUMED: the offsets may all count a
 * tag that the adapter inserts, as net_mlx5's do, or all leave the tag out, as Linux's do.
 */
static bool
find_layers(const struct sq *sq, struct sender *sender, size_t length, struct layers *layers)
{
	struct parser parser = read_parser(sq, sender->wqe);
	const char *wrong = layers_find(layers, &parser, sender->frame, length);

	if (wrong != NULL && get(sender->wqe, ETH_INSERT_VLAN)) {
		discount_tag(&parser);
		if (layers_find(layers, &parser, sender->frame, length) == NULL)
			return true;
	}
	return wrong == NULL ||
	       sender_fail(sender, RULE_BAD_SWP_OFFSET, SYNDROME_OPERATION,
			   "the %s offset does not point at the header that swp_flags name", wrong);
}

static bool
fill_checksums(const struct sq *sq, struct sender *sender)
{
	struct layers layers;

	if (sender->checksums == 0 && get(sender->wqe, ETH_PARSER_OFFSETS) == 0)
		return true;
	if (!find_layers(sq, sender, sender->length, &layers))
		return false;
	offload_fill(&layers, sender->checksums);
	return true;
}

static bool
send_frame(struct sq *sq, struct sender *sender)
{
	struct nic *nic = sq->base.nic;

	if (sender->length < MIN_FRAME)
		return BAD_LENGTH(sender, "a frame of %zu bytes", sender->length);
	if (sq->needs_inline_l2 && sender->leading_inline < INLINE_L2_SIZE &&
	    sender->leading_inline < sender->length)
		return MALFORMED(sender, "%zu header bytes inline, where %u are needed",
				 sender->leading_inline, INLINE_L2_SIZE);
	if (!fill_checksums(sq, sender))
		return false;
	if (get(sender->wqe, ETH_INSERT_VLAN) && !insert_tag(sender))
		return false;
	nic->counters.tx_inlined += sender->inlined;
	nic->family->steer_sent(nic, eswitch_exit(&sq->base), sender->frame, sender->length,
				get(sender->wqe, ETH_METADATA));
	sq->sent++;
	pacing_charge(sq, sender->length);
	sender->length = 0;
	sender->leading_inline = 0;
	sender->inlined = false;
	return true;
}

static bool
check_tag(struct sq *sq, struct sender *sender)
{
	if (!can_insert_vlan(sq->base.nic->config))
		return UNADVERTISED(sender, "VLAN insertion");
	if (get(sender->wqe, CTRL_OPCODE) != OPCODE_SEND)
		return MALFORMED(sender, "VLAN insertion in other than a SEND");
	if (get(sender->wqe, ETH_INSERT_RESERVED) != 0)
		return MALFORMED(sender, "both VLAN insertion and an inline header");
	return true;
}

static bool
check_software_parser(const struct sq *sq, struct sender *sender)
{
	const unsigned int flags = get(sender->wqe, ETH_PARSER_FLAGS);

	if (flags == 0 && get(sender->wqe, ETH_PARSER_OFFSETS) == 0)
		return true;
	if (!sq->base.nic->config->swp)
		return UNADVERTISED(sender, "the software parser");
	if (!get(sq->queue.settings, SQC_SOFTWARE_PARSER))
		return sender_fail(sender, RULE_SWP_NOT_ALLOWED, SYNDROME_OPERATION,
				   "software parser fields, in an SQ created without allow_swp");
	if (flags & ~(PARSER_OUTER_IPV6 | PARSER_OUTER_UDP | PARSER_INNER_IPV6 | PARSER_INNER_UDP))
		return MALFORMED(sender, "unknown software parser flags");
	return true;
}

static bool
read_ethernet_segment(struct sq *sq, struct sender *sender)
{
	const uint8_t *wqe = sender->wqe;

	if (sender->size < ETH_END)
		return MALFORMED(sender, "no Ethernet segment");
	if (get(sender->wqe, CTRL_OP_MOD) != 0)
		return MALFORMED(sender, "an opcode modifier");
	if (get(wqe, ETH_TRAILER) != 0)
		return UNADVERTISED(sender, "trailer insertion");
	if (!check_software_parser(sq, sender))
		return false;
	if (get(wqe, ETH_RESERVED_FLAGS) != 0)
		return MALFORMED(sender, "unknown checksum flags");
	sender->checksums = get(wqe, ETH_L3_CHECKSUM) * OFFLOAD_L3 |
			    get(wqe, ETH_L4_CHECKSUM) * OFFLOAD_L4 |
			    get(wqe, ETH_INNER_L3_CHECKSUM) * OFFLOAD_INNER_L3 |
			    get(wqe, ETH_INNER_L4_CHECKSUM) * OFFLOAD_INNER_L4;
	return !get(wqe, ETH_INSERT_VLAN) || check_tag(sq, sender);
}

static bool
execute_send(struct sq *sq, struct sender *sender)
{
	return read_ethernet_segment(sq, sender) && gather(sq, sender) && send_frame(sq, sender);
}

/* The inline header starts each frame, and the segments hold the TCP data. */
static bool
execute_lso(struct sq *sq, struct sender *sender)
{
	struct nic *nic = sq->base.nic;
	struct large_send send;
	struct layers layers;
	const char *wrong;

	if (get(sender->wqe, CTRL_OP_MOD) == OP_MOD_LEGACY_MPW)
		return UNADVERTISED(sender, "legacy multi-packet send");
	if (!read_ethernet_segment(sq, sender))
		return false;
	send = (struct large_send){.data = sender->frame,
				   .header_size = get(sender->wqe, ETH_INLINE_LENGTH),
				   .mss = get(sender->wqe, ETH_MSS),
				   .takes_udp = true,
				   .checksums = sender->checksums,
				   .parser = read_parser(sq, sender->wqe),
				   .metadata = get(sender->wqe, ETH_METADATA)};
	sender->room = send.header_size + (1 << LOG_MAX_LSO);
	if (!gather(sq, sender))
		return false;
	if (send.header_size >= MIN_FRAME && !find_layers(sq, sender, send.header_size, &layers))
		return false;
	send.length = sender->length;
	pacing_charge(sq, send.length);
	wrong = wire_send_segments(&send, nic, eswitch_exit(&sq->base));
	return wrong == NULL || MALFORMED(sender, "LSO with %s", wrong);
}

/* In an enhanced multi-packet WQE, each segment is one frame. */
static bool
execute_empw(struct sq *sq, struct sender *sender)
{
	struct nic *nic = sq->base.nic;

	if (!nic->config->empw)
		return UNADVERTISED(sender, "enhanced multi-packet send");
	if (!read_ethernet_segment(sq, sender))
		return false;
	if (get(sender->wqe, ETH_INLINE_LENGTH) != 0 || sender->size == ETH_END)
		return MALFORMED(sender, "enhanced MPW with a header or without frames");
	nic->counters.tx_empw_wqes++;
	for (sender->at = ETH_END; sender->at < sender->size;)
		if (!gather_segment(sender) || !send_frame(sq, sender))
			return false;
	return true;
}

enum syndrome
wqe_execute(struct sq *sq, const uint8_t *wqe, size_t size)
{
	static uint8_t frame[MAX_LARGE_SEND];
	struct sender sender = {
		.agent = &sq->queue.wq.agent,
		.wqe_id = sq->queue.wq.consumer,
		.wqe = wqe,
		.size = size,
		.room = MAX_FRAME,
		.frame = frame,
	};
	const unsigned int opcode = get(wqe, CTRL_OPCODE);
	const unsigned int index = get(wqe, CTRL_INDEX);
	const unsigned int number = get(wqe, CTRL_SQ);

	if (index != sq->queue.wq.consumer || number != sq->base.number)
		MALFORMED(&sender, "it claims to be WQE %u of SQ %#x", index, number);
	else if (opcode == OPCODE_UMR && sq->takes_umr)
		mkey_execute_umr(&sender);
	else if (opcode != OPCODE_NOP && !sq->has_tis)
		MALFORMED(&sender, "opcode %#x in a queue without a TIS", opcode);
	else if (opcode == OPCODE_SEND)
		execute_send(sq, &sender);
	else if (opcode == OPCODE_EMPW)
		execute_empw(sq, &sender);
	else if (opcode == OPCODE_LSO)
		execute_lso(sq, &sender);
	else if (opcode == OPCODE_WAIT)
		wait_execute(sq, &sender);
	else if (opcode != OPCODE_NOP)
		MALFORMED(&sender, "opcode %#x", opcode);
	return sender.syndrome;
}

unsigned int
wqe_count_frames(const uint8_t *wqe)
{
	const size_t size = get(wqe, CTRL_SEGMENTS) * SEGMENT_SIZE;
	const unsigned int opcode = get(wqe, CTRL_OPCODE);
	unsigned int frames = 0;

	if (opcode != OPCODE_EMPW)
		return opcode != OPCODE_NOP && opcode != OPCODE_UMR && opcode != OPCODE_WAIT;
	for (size_t at = ETH_END; at < size; at += SEGMENT_SIZE, frames++)
		if (get(wqe + at, DATA_INLINE))
			at += (DATA_INLINE_START + get(wqe + at, DATA_LENGTH) - 1) / SEGMENT_SIZE *
			      SEGMENT_SIZE;
	return frames;
}
