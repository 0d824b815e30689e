/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An RQ has at most one LRO session: a TCP frame, followed by the payloads of the next segments of
 * its flow. The session becomes one packet, whose headers are still those of the first frame. Its
 * CQE has what software needs to mend them, and the sum of the payload alone.
 *
 * Only a segment with data and right checksums takes part. It must have no IP options, no flag but
 * ACK and PSH, and no TCP option but aligned timestamps. It may lie behind tags or, as net_mlx5's
 * guide warns, behind MPLS labels. A session ends:
 *
 * - before any frame for the queue that does not continue it;
 * - before it outgrows the TIR's size, or the rest of a striding WQE;
 * - after a segment that has PSH, or less than lro_min_mss_size bytes of data;
 * - with the first pass that ends after its timeout. A step counts as the shortest timeout.
 *
 * The periods and the least size are those that mlx5ctl's manual shows for an adapter. The place of
 * the TCP timestamps in the CQE is that of FreeBSD's mlx5en.
 *
 * ASSUMED: outside a striding RQ, only the TIR's size keeps a session inside its WQE. A queue that
 * keeps the FCS merges nothing. A session is lost if its queue stops being ready.
 */

#include "lro.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "device/frame/headers.h"

#define NS_PER_US 1000
#define MIN_MSS 1348
#define SIZE_UNIT 256

static const unsigned int periods_us[] = {8, 16, 32, 1024};

enum {
	ETHERNET_LRO_CAP = FIELD(0x02, 1),
	ETHERNET_LRO_TIME_STAMP = FIELD(0x04, 1),
	ETHERNET_LRO_MAX_MSG_SZ_MODE = FIELD(0x05, 2), /* 0 from the TCP header, 1 from Ethernet */
	ETHERNET_LRO_MIN_MSS_SIZE = FIELD(0x50, 16),
	ETHERNET_LRO_PERIODS = FIELD(0x180, 32), /* the first of four */

	LRO_IPV4 = 1,
	LRO_IPV6 = 2,

	TCP_ACKNOWLEDGED = BYTES(8, 4),
	TCP_WINDOW = BYTES(14, 2),
	TCP_FIRST_OPTIONS = BYTES(20, 4),
	TCP_TIMESTAMPS = BYTES(24, 8), /* the value and the echo */
	TCP_SIZE_WITH_TIMESTAMPS = 32,
	ALIGNED_TIMESTAMPS = 0x0101080a,
	FLAGS_ACK_AND_PSH = 0x18,
	IPV4_DONT_FRAGMENT = FIELD(49, 1),
};

/* A frame that can take part in a session. */
struct segment {
	struct packet packet;
	const uint8_t *payload;
	size_t size; /* of the payload */
};

struct session {
	struct packet packet; /* the first frame's headers, with the length of all data so far */
	const uint8_t *payload;
	struct steered steered;
	struct merge merge;
	size_t max_length;
	uint64_t opened_ns;
	uint64_t timeout_ns;
	unsigned int passes;
	uint8_t data[];
};

void
lro_caps(uint8_t *page, const struct nic_config *config)
{
	if (config->no_lro)
		return;
	set(page, ETHERNET_LRO_CAP, 1);
	set(page, ETHERNET_LRO_TIME_STAMP, 1);
	set(page, ETHERNET_LRO_MAX_MSG_SZ_MODE, config->lro_from_l2);
	set(page, ETHERNET_LRO_MIN_MSS_SIZE, MIN_MSS);
	for (size_t i = 0; i < ARRAY_SIZE(periods_us); i++)
		set(page + i * field_bytes(ETHERNET_LRO_PERIODS), ETHERNET_LRO_PERIODS,
		    periods_us[i]);
}

/* net_mlx5 passes on whatever timeout it is given, and its guide says that this is rounded down. */
bool
lro_read(struct mailbox *mailbox, const uint8_t *context, struct lro *lro)
{
	*lro = (struct lro){get(context, TIRC_LRO), get(context, TIRC_LRO_SIZE) * SIZE_UNIT,
			    periods_us[0]};
	if (lro->versions > (mailbox->context->nic->config->no_lro ? 0 : LRO_IPV4 | LRO_IPV6))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "LRO with the mask %#x",
				     lro->versions);
	if (lro->versions != 0 && lro->max_size == 0)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "LRO for packets of 0 bytes");
	for (size_t i = 0; i < ARRAY_SIZE(periods_us); i++)
		if (periods_us[i] <= get(context, TIRC_LRO_TIMEOUT))
			lro->timeout_us = periods_us[i];
	return true;
}

static size_t
tcp_size(const struct packet *packet)
{
	return get(packet->l4, TCP_WORDS) * 4;
}

static bool
has_timestamps(const struct packet *packet)
{
	return tcp_size(packet) == TCP_SIZE_WITH_TIMESTAMPS &&
	       get(packet->l4, TCP_FIRST_OPTIONS) == ALIGNED_TIMESTAMPS;
}

/* Returns false if the frame can take part in no session. */
static bool
read_segment(struct segment *segment, const struct packet *frame, const struct lro *lro)
{
	struct packet *packet = &segment->packet;
	const uint8_t *end;

	if (lro->versions == 0)
		return false;
	*packet = *frame;
	packet_skip_labels(packet);
	if (!packet->tcp_data || !packet->l3_ok || !packet->l4_ok || packet->ip_options ||
	    !(lro->versions & (packet->ip_version == 4 ? LRO_IPV4 : LRO_IPV6)) ||
	    (get(packet->l4, TCP_FLAGS) & ~FLAGS_ACK_AND_PSH) != 0 ||
	    (tcp_size(packet) != TCP_SIZE && !has_timestamps(packet)))
		return false;
	end = packet->ip_version == 4 ? packet->l3 + get(packet->l3, IPV4_LENGTH)
				      : packet->l4 + get(packet->l3, IPV6_PAYLOAD);
	segment->payload = packet->l4 + tcp_size(packet);
	segment->size = end - segment->payload;
	return true;
}

static bool
agree(const uint8_t *one, const uint8_t *other, uint32_t field)
{
	return get(one, field) == get(other, field);
}

static bool
is_same_flow(const struct packet *one, const struct packet *other)
{
	const size_t link = one->l3 - one->data;

	if (other->l3 != other->data + link || memcmp(one->data, other->data, link) != 0 ||
	    one->ip_version != other->ip_version ||
	    memcmp(one->addresses, other->addresses, 2 * one->address_size) != 0 ||
	    memcmp(one->l4, other->l4, 2 * (size_t)PORT_SIZE) != 0)
		return false;
	if (one->ip_version == 4)
		return agree(one->l3, other->l3, IPV4_TOS) &&
		       agree(one->l3, other->l3, IPV4_DONT_FRAGMENT);
	return agree(one->l3, other->l3, IPV6_CLASS) && agree(one->l3, other->l3, IPV6_FLOW_LABEL);
}

static bool
continues(const struct session *session, const struct segment *segment,
	  const struct steered *steered)
{
	const struct packet *first = &session->packet, *next = &segment->packet;
	const uint32_t due = get(first->l4, TCP_SEQUENCE) + bytes_left(first, session->payload);
	const int32_t acknowledged = get(next->l4, TCP_ACKNOWLEDGED) - session->merge.acknowledged;

	return is_same_flow(first, next) && tcp_size(first) == tcp_size(next) &&
	       get(next->l4, TCP_SEQUENCE) == due &&
	       (!first->tcp_ack || !next->tcp_ack || acknowledged >= 0) &&
	       steered->flow_tag == session->steered.flow_tag &&
	       steered->metadata == session->steered.metadata &&
	       first->length + segment->size <= session->max_length;
}

static void
close_session(struct rq *rq)
{
	struct session *session = rq->session;

	if (session == NULL)
		return;
	rq->session = NULL;
	session->merge.payload_sum =
		ones_sum(0, session->payload, bytes_left(&session->packet, session->payload));
	rq_receive(rq, &session->packet, &session->steered);
	free(session);
}

static void
add_segment(struct rq *rq, const struct segment *segment)
{
	const struct packet *packet = &segment->packet;
	const uint8_t ttl = get(packet->l3, packet->ip_version == 4 ? IPV4_TTL : IPV6_HOP_LIMIT);
	struct session *session = rq->session;
	struct merge *merge = &session->merge;

	memcpy(session->data + session->packet.length, segment->payload, segment->size);
	session->packet.length += segment->size;
	merge->segments++;
	merge->min_ttl = MIN(merge->min_ttl, ttl);
	merge->pushed = get(packet->l4, TCP_PSH);
	if (packet->tcp_ack) {
		session->packet.tcp_ack = true;
		merge->acknowledged = get(packet->l4, TCP_ACKNOWLEDGED);
		merge->window = get(packet->l4, TCP_WINDOW);
	}
	merge->has_timestamps = has_timestamps(packet);
	if (merge->has_timestamps)
		merge->timestamps = get(packet->l4, TCP_TIMESTAMPS);
	if (merge->pushed || segment->size < MIN_MSS)
		close_session(rq);
}

/* How long a packet that starts with this frame may become. */
static size_t
max_length(const struct rq *rq, const struct packet *packet, const struct lro *lro)
{
	const struct strides *strides = &rq->strides;
	const size_t uncounted = rq->base.nic->config->lro_from_l2 ? 0 : packet->l4 - packet->data;
	size_t room = (size_t)(strides->count - strides->used) << strides->log_size;

	if (strides->count == 0)
		return MIN(uncounted + lro->max_size, MAX_MERGED);
	/* The frame will follow a filler. */
	if (room < strides->shift + packet->length)
		room = (size_t)strides->count << strides->log_size;
	return MIN(MIN(uncounted + lro->max_size, MAX_MERGED), room - strides->shift);
}

/* Returns false if the frame starts no session. */
static bool
open_session(struct rq *rq, const struct segment *segment, const struct steered *steered,
	     const struct lro *lro)
{
	const struct packet *packet = &segment->packet;
	const size_t most = max_length(rq, packet, lro);
	const size_t headers = segment->payload - packet->data;
	struct session *session;

	if (segment->size < MIN_MSS || headers + segment->size != packet->length ||
	    packet->length > most || rq->queue.state != STATE_READY ||
	    get(rq->queue.settings, RQC_SCATTER_FCS) ||
	    (rq->rmp == NULL && !rq_has_wqe(&rq->queue)))
		return false;
	session = rq->session = must_realloc(NULL, sizeof(*session) + most);
	*session = (struct session){
		.payload = session->data + headers,
		.steered = *steered,
		.merge.min_ttl = UINT8_MAX,
		.max_length = most,
		.opened_ns = now_ns(),
		.timeout_ns = (uint64_t)lro->timeout_us * NS_PER_US,
	};
	session->steered.merge = &session->merge;
	packet_parse(&session->packet, memcpy(session->data, packet->data, packet->length),
		     packet->length);
	packet_skip_labels(&session->packet);
	session->packet.length = headers;
	add_segment(rq, segment);
	return true;
}

void
lro_receive(struct rq *rq, const struct packet *packet, const struct steered *steered,
	    const struct lro *lro)
{
	struct segment segment;
	const bool takes_part = read_segment(&segment, packet, lro);

	if (takes_part && rq->session != NULL && continues(rq->session, &segment, steered)) {
		add_segment(rq, &segment);
		return;
	}
	close_session(rq);
	if (!takes_part || !open_session(rq, &segment, steered, lro))
		rq_receive(rq, packet, steered);
}

void
lro_expire(struct rq *rq)
{
	struct session *session = rq->session;
	uint64_t age_ns;

	if (session == NULL)
		return;
	age_ns = sim.config.stepped ? (uint64_t)++session->passes * periods_us[0] * NS_PER_US
				    : now_ns() - session->opened_ns;
	if (age_ns >= session->timeout_ns || rq->queue.state != STATE_READY)
		close_session(rq);
}

void
lro_abort(struct rq *rq)
{
	if (rq->session != NULL)
		rq->base.nic->counters.rx_no_rule += rq->session->merge.segments;
	free(rq->session);
	rq->session = NULL;
}
