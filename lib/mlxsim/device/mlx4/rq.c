/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Receiving, on a QP's own ring or on an SRQ.
 *
 * The CQE gives the IP version, options, fragmentation, TCP or UDP, and a verdict on each checksum.
 * VLAN tags stay in the frame. A WQ can keep the FCS, which then counts in the length; a plain QP,
 * and so an SRQ, cannot. With the sub-option rx-all, a frame with a wrong FCS arrives with the
 * CQE's bad-FCS bit.
 *
 * In VXLAN offload mode, a frame for UDP port 4789 is a tunnel. The CQE's status then describes the
 * inner headers, and the bits beside the QP number the outer ones. IBV_RX_HASH_INNER hashes the
 * inner headers where there are any, with their ports, although Linux's name for that mode ends in
 * IPONLY. Linux sets the VXLAN port only once a VXLAN interface exists.
 */

#include <netinet/in.h>
#include <string.h>

#include "device/frame/offload.h"
#include "device/wire/wire.h"
#include "queues.h"

static void
describe_headers(uint8_t cqe[CQE_SIZE], const struct packet *packet)
{
	const bool ipv4 = packet->ip_version == 4;
	const bool ipv6 = packet->ip_version == 6;

	set(cqe, CQE_IPV4, ipv4);
	set(cqe, CQE_IPV4_FRAGMENT, ipv4 && packet->fragment);
	set(cqe, CQE_IPV4_OPTIONS, ipv4 && packet->ip_options);
	set(cqe, CQE_IPV6, ipv6);
	set(cqe, CQE_IPV6_FRAGMENT, ipv6 && packet->fragment);
	set(cqe, CQE_TCP, packet->l4 != NULL && packet->ip_protocol == IPPROTO_TCP);
	set(cqe, CQE_UDP, packet->l4 != NULL && packet->ip_protocol == IPPROTO_UDP);
	set(cqe, CQE_L3_OK, packet->l3_ok);
	set(cqe, CQE_L4_OK, packet->l4_ok);
	/* Linux's Ethernet driver takes this value to mean that the checksum is good. */
	if (packet->l4_ok)
		set(cqe, CQE_CHECKSUM, UINT16_MAX);
}

static void
describe_frame(uint8_t cqe[CQE_SIZE], const struct qp *qp, const struct packet *packet,
	       uint32_t hash)
{
	struct packet inner;

	mlx4_cqe_begin(cqe, qp, CQE_RECEIVED, SYNDROME_NONE);
	set(cqe, CQE_LENGTH, packet->length + (qp->keeps_fcs ? ETH_FCS_LEN : 0));
	set(cqe, CQE_HASH, hash);
	set(cqe, CQE_BAD_FCS, wire_fcs_is_bad());
	/*
	 * A VF has no tunnel mode, yet sets this bit for plain frames (reported in DPDK commit
	 * 78214fb882).
	 */
	set(cqe, CQE_TUNNEL, qp->base.nic->config->vf);
	if (is_offloaded_tunnel(qp->base.nic, packet) && packet_parse_inner(&inner, packet)) {
		set(cqe, CQE_TUNNEL, 1);
		set(cqe, CQE_OUTER_IPV4, packet->ip_version == 4);
		set(cqe, CQE_OUTER_L3_OK, packet->l3_ok);
		set(cqe, CQE_OUTER_L4_OK, packet->l4_ok);
		packet = &inner;
	}
	describe_headers(cqe, packet);
}

/* Scatters a frame. The CQE gets the WQE's index, and becomes an error CQE if scattering fails. */
static void
fill(struct qp *qp, const struct receive_wqe *wqe, const uint8_t *data, size_t length,
     uint8_t cqe[CQE_SIZE])
{
	enum syndrome syndrome = SYNDROME_FLUSHED;

	if (adapter_state(qp) != QP_ERROR)
		syndrome = faults_syndrome(&qp->base, SIDE_RX);
	if (syndrome == SYNDROME_NONE)
		syndrome = scatter(wqe, data, length);
	qp->base.nic->faults.counters.rx_failed += syndrome != SYNDROME_NONE && data != NULL;
	if (syndrome != SYNDROME_NONE)
		mlx4_cqe_begin(cqe, qp, CQE_ERROR, syndrome);
	set(cqe, CQE_WQE_INDEX, wqe->id);
	/*
	 * A frame that is too long is no error of the QP: Linux's Ethernet driver drops it and goes
	 * on.
	 */
	if (syndrome != SYNDROME_NONE && syndrome != SYNDROME_LENGTH)
		qp->failed = true;
}

static void
complete(const struct qp *qp, const uint8_t cqe[CQE_SIZE])
{
	struct mlxsim_counters *counters = &qp->base.nic->counters;

	if (get(cqe, CQE_OPCODE) == CQE_RECEIVED) {
		counters->rx_frames++;
		counters->rx_bytes += get(cqe, CQE_LENGTH);
	} else {
		counters->rx_errors++;
	}
	mlx4_cq_push(qp->rq.cq, cqe);
}

static bool
mark_stuck(struct qp *qp)
{
	qp->rq.stuck = true;
	qp->failed = true;
	return false;
}

static bool
has_wqe(struct qp *qp)
{
	const struct ring *rq = &qp->rq;
	uint16_t producer;

	if (rq->stuck || !window_reach(&rq->window, &qp->base) ||
	    !window_reach(&qp->dbrec, &qp->base))
		return mark_stuck(qp);
	producer = dbrec_read(&qp->dbrec, 0);
	if (!producer_is_in_ring(&qp->base, producer, rq->consumer, rq->log_size))
		return mark_stuck(qp);
	return producer != (uint16_t)rq->consumer;
}

/* Returns false if there is no WQE. */
static bool
consume(struct qp *qp, const uint8_t *data, size_t length, uint8_t cqe[CQE_SIZE])
{
	struct ring *rq = &qp->rq;
	const struct receive_wqe wqe = {&qp->agent, ring_entry(rq, rq->consumer), 0, rq->log_stride,
					rq->consumer};

	if (!has_wqe(qp))
		return false;
	fill(qp, &wqe, data, length, cqe);
	complete(qp, cqe);
	rq->consumer++;
	return true;
}

static bool
consume_with_fcs(struct qp *qp, const struct packet *packet, uint8_t cqe[CQE_SIZE])
{
	static uint8_t frame[MAX_FRAME + ETH_FCS_LEN];

	memcpy(frame, packet->data, packet->length);
	offload_append_fcs(frame, packet->length);
	if (wire_fcs_is_bad())
		frame[packet->length] ^= 1;
	return consume(qp, frame, packet->length + ETH_FCS_LEN, cqe);
}

void
mlx4_rq_receive(struct qp *qp, const struct packet *packet, uint32_t hash)
{
	struct srq_frame frame = {&qp->base, packet->data, packet->length, {0}};
	const enum qp_state state = adapter_state(qp);
	struct nic *nic = qp->base.nic;
	bool taken;

	if (state != QP_RTR && state != QP_RTS) {
		nic->counters.rx_no_rule++;
		return;
	}
	describe_frame(frame.cqe, qp, packet, hash);
	if (qp->keeps_fcs)
		taken = consume_with_fcs(qp, packet, frame.cqe);
	else if (qp->shared_ring == NULL)
		taken = consume(qp, packet->data, packet->length, frame.cqe);
	else
		taken = !nic->config->vxlan && srq_receive(&qp->shared_ring->srq, &frame);
	nic->counters.rx_no_buffer += !taken;
}

/* The WQEs of an SRQ stay for its other QPs. */
void
mlx4_rq_flush(struct qp *qp)
{
	uint8_t cqe[CQE_SIZE] = {0};
	bool more = qp->shared_ring == NULL && adapter_state(qp) == QP_ERROR;

	while (more)
		more = consume(qp, NULL, 0, cqe);
}

static void
scatter_shared(struct srq_frame *frame, const uint8_t *start, uint16_t wqe_id)
{
	struct qp *qp = (struct qp *)frame->member;
	const struct receive_wqe wqe = {&qp->shared_ring->agent, start, SRQ_LINK_SIZE,
					qp->shared_ring->srq.log_stride, wqe_id};

	fill(qp, &wqe, frame->data, frame->length, frame->cqe);
}

static void
complete_shared(const struct srq_frame *frame)
{
	complete((const struct qp *)frame->member, frame->cqe);
}

const struct srq_ops mlx4_shared_ops = {scatter_shared, complete_shared};
