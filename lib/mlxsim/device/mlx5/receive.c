/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Puts a frame into an RQ's own ring, its striding ring or its RMP, and describes the frame in a
 * CQE.
 *
 * - With vsd = 0 in CREATE_RQ, or in MODIFY_RQ with mask 2, a leading 0x8100 tag moves to the CQE.
 * - With scatter_fcs in CREATE_RQ, or in MODIFY_RQ with mask 4, the FCS follows the frame and
 *   counts in its length.
 * - With the TIR's tunneled_offload_en, the CQE of a tunnel that the adapter finds by itself has
 *   the tunnel bit, the outer IP version and the inner types. Without that offload, an inner field
 *   selector is a bad command.
 * - A WQE has up to 32 segments, each with its own length and key. Key 0x100 ends a short list.
 * - With end_padding_mode = 1 in the WQ context, padding follows the frame to the end of its cache
 *   line, and does not count in its length.
 * - The CQE has the one's complement sum of the outer IP packet, on which mlx5e relies.
 * - A frame for an RQ that is not ready is dropped, and counts as rx_no_rule.
 *
 * ASSUMED: a fragment has no L4 type. With the sub-option typed-fragments a first fragment has one,
 * as on a ConnectX-8 (DPDK commit ed9935258f).
 */

#include <netinet/in.h>
#include <string.h>

#include "device/frame/offload.h"
#include "queues.h"

static unsigned int
l4_type(const struct nic_config *config, const struct packet *packet)
{
	if (config->typed_fragments && packet->first_fragment && packet->ip_protocol == IPPROTO_UDP)
		return L4_UDP;
	if (config->typed_fragments && packet->first_fragment && packet->ip_protocol == IPPROTO_TCP)
		return L4_TCP;
	if (packet->l4 == NULL)
		return 0;
	if (packet->ip_protocol == IPPROTO_UDP)
		return L4_UDP;
	if (!packet->tcp_ack)
		return L4_TCP;
	return packet->tcp_data ? L4_TCP_ACK_DATA : L4_TCP_ACK;
}

/*
 * In a tunnel, Linux takes L3_OK and L4_OK to cover both layers (mlx5e_handle_csum() in en_rx.c).
 */
static void
describe_headers(uint8_t cqe[CQE_SIZE], const struct nic_config *config, const struct packet *outer,
		 const struct packet *inner)
{
	const struct packet *last = inner != NULL ? inner : outer;

	if (inner != NULL) {
		set(cqe, CQE_TUNNELLED, 1);
		set(cqe, CQE_OUTER_IPV6, outer->ip_version == 6);
	}
	if (last->ip_version != 0)
		set(cqe, CQE_L3_TYPE, last->ip_version == 4 ? L3_IPV4 : L3_IPV6);
	set(cqe, CQE_L4_TYPE, l4_type(config, last));
	set(cqe, CQE_IP_OPTIONS, last->ip_options);
	set(cqe, CQE_FRAGMENT, last->fragment);
	set(cqe, CQE_L2_OK, 1);
	set(cqe, CQE_L3_OK, last->l3_ok && outer->l3_ok);
	set(cqe, CQE_L4_OK, last->l4_ok && (outer->l4_ok || outer->ip_protocol == IPPROTO_GRE));
}

/* Linux adds the bytes before and after the IP packet itself (mlx5e_skb_csum_fixup()). */
static uint16_t
sum_ip_packet(const struct packet *packet)
{
	size_t length;

	if (packet->l3 == NULL)
		return 0;
	/* A correct IPv4 header adds nothing to the sum. */
	if (packet->l4_sum != 0 && packet->ip_version == 4 && packet->l3_ok)
		return packet->l4_sum;
	if (packet->l4_sum != 0)
		return ones_sum(packet->l4_sum, packet->l3, packet->l4 - packet->l3);
	length = packet->ip_version == 4 ? get(packet->l3, IPV4_LENGTH)
					 : IPV6_SIZE + get(packet->l3, IPV6_PAYLOAD);
	if (length > bytes_left(packet, packet->l3))
		length = bytes_left(packet, packet->l3);
	return ones_sum(0, packet->l3, length);
}

static void
describe_merge(uint8_t cqe[CQE_SIZE], const struct merge *merge)
{
	set(cqe, CQE_LRO_SEGMENTS, merge->segments);
	set(cqe, CQE_LRO_MIN_TTL, merge->min_ttl);
	set(cqe, CQE_LRO_PUSHED, merge->pushed);
	set(cqe, CQE_LRO_WINDOW, merge->window);
	set(cqe, CQE_LRO_ACKNOWLEDGED, merge->acknowledged);
	set(cqe, CQE_LRO_HAS_TIMESTAMPS, merge->has_timestamps);
	set(cqe, CQE_TIMESTAMP, merge->timestamps);
	set(cqe, CQE_CHECKSUM, merge->payload_sum);
}

/* ASSUMED: the FCS is the one from the cable, which covers a tag that has since been stripped. */
static void
edit_frame(const struct queue *queue, struct srq_frame *frame, const struct packet *packet)
{
	static uint8_t copy[MAX_MERGED + ETH_FCS_LEN];
	const bool strips =
		packet->vlan_type == ETH_P_8021Q && !get(queue->settings, RQC_KEEP_VLAN);
	const bool keeps_fcs = get(queue->settings, RQC_SCATTER_FCS);

	if (!strips && !keeps_fcs)
		return;
	frame->data = memcpy(copy, packet->data, packet->length);
	if (keeps_fcs) {
		offload_append_fcs(copy, packet->length);
		frame->length += ETH_FCS_LEN;
	}
	if (strips) {
		offload_strip_vlan(copy, copy, frame->length);
		frame->length -= VLAN_TAG_SIZE;
		set(frame->cqe, CQE_VLAN_STRIPPED, 1);
		set(frame->cqe, CQE_VLAN_TCI, packet->vlan_tci);
	}
}

/* Returns the bytes to scatter, which last until the next call, and their CQE. */
static struct srq_frame
prepare_frame(struct queue *queue, const struct packet *packet, const struct steered *steered)
{
	struct srq_frame frame = {&queue->base, packet->data, packet->length, {0}};
	uint8_t *cqe = frame.cqe;

	queue_begin_cqe(queue, cqe, CQE_RECEIVED, SYNDROME_NONE);
	edit_frame(queue, &frame, packet);
	set(cqe, CQE_LENGTH, frame.length);
	set(cqe, CQE_FLOW_TAG, steered->flow_tag);
	set(cqe, CQE_METADATA, steered->metadata);
	set(cqe, CQE_HASH, steered->hash);
	set(cqe, CQE_CHECKSUM, sum_ip_packet(packet));
	if (steered->hashed_destination_ip)
		set(cqe, CQE_HASH_IP, steered->hashed_ipv6 ? 2 : 1);
	if (steered->hashed_destination_port)
		set(cqe, CQE_HASH_L4, steered->hashed_udp ? 2 : 1);
	describe_headers(cqe, queue->base.nic->config, packet, steered->inner);
	if (steered->merge != NULL)
		describe_merge(cqe, steered->merge);
	return frame;
}

/* Scatters a frame. The CQE gets the WQE's index, and becomes an error CQE if scattering fails. */
static void
fill(struct queue *queue, const struct receive_wqe *wqe, const uint8_t *data, size_t length,
     uint8_t cqe[CQE_SIZE])
{
	enum syndrome syndrome = SYNDROME_FLUSHED;

	if (queue->state == STATE_READY)
		syndrome = faults_syndrome(&queue->base, SIDE_RX);
	if (syndrome == SYNDROME_NONE)
		syndrome = scatter(wqe, data, length);
	if (syndrome != SYNDROME_NONE) {
		queue->base.nic->faults.counters.rx_failed += cqe_frames(cqe);
		queue_begin_cqe(queue, cqe, CQE_RECEIVE_ERROR, syndrome);
	}
	set(cqe, CQE_WQE_COUNTER, wqe->id);
	/*
	 * A frame that is too long is no error of the queue: net_mlx5 counts it and expects the
	 * queue to go on.
	 */
	if (syndrome != SYNDROME_NONE && syndrome != SYNDROME_LENGTH)
		queue->state = STATE_ERROR;
}

static void
scatter_shared(struct srq_frame *frame, const uint8_t *start, uint16_t wqe_id)
{
	struct rq *rq = (struct rq *)frame->member;
	const struct rmp *rmp = rq->rmp;
	const struct receive_wqe wqe = {&rmp->agent, start, rmp->header_size, rmp->srq.log_stride,
					wqe_id};

	fill(&rq->queue, &wqe, frame->data, frame->length, frame->cqe);
}

static void
complete_shared(const struct srq_frame *frame)
{
	rq_complete((const struct queue *)frame->member, frame->cqe);
}

const struct srq_ops rq_shared_ops = {scatter_shared, complete_shared};

/* These three return false if there is no WQE. */
static bool
receive_shared(struct rq *rq, const struct packet *packet, const struct steered *steered)
{
	const struct srq_frame frame = prepare_frame(&rq->queue, packet, steered);

	return srq_receive(&rq->rmp->srq, &frame);
}

static bool
receive_striding(struct rq *rq, const struct packet *packet, const struct steered *steered)
{
	struct srq_frame frame = prepare_frame(&rq->queue, packet, steered);

	return strides_receive(rq, &frame);
}

static bool
receive_own(struct queue *queue, const struct packet *packet, const struct steered *steered)
{
	struct wq *wq = &queue->wq;
	const struct receive_wqe wqe = {&wq->agent, wq_entry(wq, wq->consumer), 0, wq->log_stride,
					wq->consumer};
	struct srq_frame frame;

	if (!rq_has_wqe(queue))
		return false;
	frame = prepare_frame(queue, packet, steered);
	fill(queue, &wqe, frame.data, frame.length, frame.cqe);
	rq_complete(queue, frame.cqe);
	wq->consumer++;
	return true;
}

void
rq_receive(struct rq *rq, const struct packet *packet, const struct steered *steered)
{
	struct mlxsim_counters *counters = &rq->base.nic->counters;
	const unsigned int frames = steered->merge != NULL ? steered->merge->segments : 1;
	bool taken;

	if (rq->queue.state != STATE_READY) {
		counters->rx_no_rule += frames;
		return;
	}
	if (rq->rmp != NULL)
		taken = receive_shared(rq, packet, steered);
	else if (rq->strides.count > 0)
		taken = receive_striding(rq, packet, steered);
	else
		taken = receive_own(&rq->queue, packet, steered);
	if (taken)
		return;
	counters->rx_no_buffer += frames;
	if (rq->counter != NULL)
		rq->counter->out_of_buffer += frames;
}

/* An RMP's WQEs belong to no member, so a member in error leaves them to the others. */
void
rq_flush(struct rq *rq)
{
	struct queue *queue = &rq->queue;
	uint8_t cqe[CQE_SIZE];

	while (queue->state == STATE_ERROR && queue->flushes && rq->rmp == NULL &&
	       rq_has_wqe(queue)) {
		if (rq->strides.count > 0) {
			strides_fail(rq, SYNDROME_FLUSHED);
			continue;
		}
		queue_begin_cqe(queue, cqe, CQE_RECEIVE_ERROR, SYNDROME_FLUSHED);
		rq_complete(queue, cqe);
		queue->wq.consumer++;
	}
}
