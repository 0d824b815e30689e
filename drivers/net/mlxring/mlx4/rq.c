/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of an Rx queue. */

#include <errno.h>

#include <rte_cycles.h>

#include "mlx4.h"

#define DRAIN_POLLS 100
#define DRAIN_POLL_US 100

/*
 * The WQs of an RSS table need consecutive numbers, so the first of them reserves a range. Returns
 * log2 of the range that this queue reserves. The kernel opens no range while another has numbers
 * left, so 7 queues take ranges of 4, 2 and 1. No valid table spans two such ranges.
 */
static uint8_t
log_range_from(uint16_t index, uint16_t queues)
{
	const uint32_t size = rte_align32prevpow2(queues - index);

	return index % (2 * size) == 0 ? rte_log2_u32(size) : 0;
}

static int
create_wq(struct mx_port *port, struct mx4_rx_objects *objects,
	  const struct mlxring_geometry *geometry)
{
	struct mx_rx_ring *ring = &objects->base;
	struct ibv_wq_init_attr attr = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = geometry->count,
		.max_sge = geometry->sges,
		.pd = port->adapter->pd,
		.cq = objects->cq,
	};
	uint8_t log_range = log_range_from(ring->index, port->data->nb_rx_queues);
	struct mlx4dv_rwq out = {0};
	struct mlx4dv_obj query = {.rwq.out = &out};

	if ((ring->settings.offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0) {
		attr.comp_mask = IBV_WQ_INIT_ATTR_FLAGS;
		attr.create_flags = IBV_WQ_FLAGS_SCATTER_FCS;
	}
	mlx4dv_set_context_attr(port->adapter->context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
				&log_range);
	mx4_expect_ring(port, MLXRING_RQ, &ring->placement);
	objects->wq = ibv_create_wq(port->adapter->context, &attr);
	if (objects->wq == NULL)
		return mx4_create_failed(port, "a WQ");
	query.rwq.in = objects->wq;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_RWQ) == 0 && out.rq.wqe_cnt == geometry->count &&
	    1u << out.rq.wqe_shift == geometry->stride)
		return mx_ring_adopt(ring, geometry, RTE_PTR_ADD(out.buf.buf, out.rq.offset),
				     out.rdb);
	ibv_destroy_wq(objects->wq);
	return mx4_unexpected(port, "WQ");
}

static int
create_srq(struct mx_port *port, struct mx4_rx_objects *objects,
	   const struct mlxring_geometry *geometry)
{
	struct mx_rx_ring *ring = &objects->base;
	struct ibv_srq_init_attr attr = {
		.attr = {.max_wr = geometry->capacity, .max_sge = ring->settings.segments}};
	struct mlx4dv_srq out = {0};
	struct mlx4dv_obj query = {.srq.out = &out};
	int ret;

	mx4_expect_ring(port, MLXRING_SRQ, &ring->placement);
	objects->srq = ibv_create_srq(port->adapter->pd, &attr);
	if (objects->srq == NULL)
		return mx4_create_failed(port, "an SRQ");
	query.srq.in = objects->srq;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_SRQ) != 0 ||
	    1u << out.wqe_shift != geometry->stride || out.head != 0 ||
	    (uint32_t)out.tail != geometry->count - 1)
		ret = mx4_unexpected(port, "SRQ");
	else
		ret = mx_ring_adopt(ring, geometry, out.buf.buf, out.db);
	if (ret < 0)
		ibv_destroy_srq(objects->srq);
	return ret;
}

static void
close_channel(struct mx4_rx_objects *objects)
{
	if (objects->channel != NULL)
		ibv_destroy_comp_channel(objects->channel);
	objects->channel = NULL;
}

int
mx4_rx_create(struct mx_port *port, struct mx_rx_ring *ring, bool strip __rte_unused)
{
	struct mx4_rx_objects *objects = (struct mx4_rx_objects *)ring;
	struct mlxring_geometry geometry;
	int ret = mx_ring_geometry(ring, &geometry);

	if (ret < 0)
		return ret;
	if (ring->settings.interrupts) {
		objects->channel = ibv_create_comp_channel(port->adapter->context);
		if (objects->channel == NULL)
			return mx_verbs_failed(port->adapter->name, "create a completion channel");
		ring->event_fd = objects->channel->fd;
	}
	ring->validity = offsetof(struct mlx4_cqe, owner_sr_opcode);
	ret = mx4_cq_create(port, ring->settings.size, &ring->placement, objects->channel,
			    &objects->cq, &ring->cq);
	if (ret == 0) {
		ret = ring->settings.kind == MX_RING_PRIVATE ? create_wq(port, objects, &geometry)
							     : create_srq(port, objects, &geometry);
		if (ret < 0)
			ibv_destroy_cq(objects->cq);
	}
	if (ret < 0)
		close_channel(objects);
	return ret;
}

int
mx4_rx_destroy(struct mx_port *port, struct mx_rx_ring *ring)
{
	struct mx4_rx_objects *objects = (struct mx4_rx_objects *)ring;
	int ret = ring->settings.kind == MX_RING_PRIVATE
			  ? MX_DESTROY(port, ibv_destroy_wq, objects->wq, "a queue")
			  : MX_DESTROY(port, ibv_destroy_srq, objects->srq, "a queue");

	if (ret == 0)
		ret = MX_DESTROY(port, ibv_destroy_cq, objects->cq, "a queue");
	if (ret == 0)
		close_channel(objects);
	return ret;
}

/*
 * A QP that leaves an SRQ can take WQEs with it, unless it first goes to the error state and
 * reports its last WQE. If that report never comes this goes on anyway, as Linux's __ib_drain_srq()
 * does.
 */
static void
drain_member(struct mx_port *port, struct mx4_member *objects)
{
	if (objects->qp->state != IBV_QPS_RTR || port->adapter->failed ||
	    mx4_qp_flush(port, objects->qp) < 0)
		return;
	for (int polls = 0; polls < DRAIN_POLLS && !objects->took_last_wqe; polls++)
		rte_delay_us_sleep(DRAIN_POLL_US);
}

static int
set_member_ready(struct mx_port *port, struct mx4_member *objects, bool ready)
{
	if (!ready) {
		drain_member(port, objects);
		/*
		 * A drained QP receives nothing until it is reset, so a failed reset is tried
		 * twice.
		 */
		if (objects->qp->state == IBV_QPS_ERR && mx4_qp_reset(port, objects->qp) == 0)
			return 0;
		return mx4_qp_reset(port, objects->qp);
	}
	objects->took_last_wqe = false;
	return mx4_qp_advance(port, objects->qp, IBV_QPS_RTR);
}

/*
 * The kernel tells the adapter of a WQ's state only while an RSS QP uses the WQ, so steering.c
 * keeps one for every WQ. ASSUMED: a frame that RSS sends to a WQ in reset is dropped, and harms no
 * other queue.
 */
int
mx4_rx_set_ready(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
		 bool ready)
{
	struct mx4_rx_objects *objects = (struct mx4_rx_objects *)ring;
	struct ibv_wq_attr wq = {.attr_mask = IBV_WQ_ATTR_STATE,
				 .wq_state = ready ? IBV_WQS_RDY : IBV_WQS_RESET};

	if (member != NULL)
		return set_member_ready(port, (struct mx4_member *)member, ready);
	if (objects->wq == NULL)
		return 0;
	errno = ibv_modify_wq(objects->wq, &wq);
	return errno != 0 ? mx_verbs_failed(port->adapter->name,
					    ready ? "make a WQ ready" : "reset a queue")
			  : 0;
}

struct mx_waiting
mx4_rx_waiting(const struct mx_rx_ring *ring, rte_be32_t member_id)
{
	const uint32_t most = mx_ring_posted(ring, ring->settings.kind);
	struct mx_waiting waiting = {0};
	uint8_t status;

	while (waiting.completions < most &&
	       mx4_cqe_poll(&ring->cq, ring->tail + waiting.completions, &status)) {
		const struct mlx4_cqe *cqe =
			mx4_cqe_at(&ring->cq, ring->tail + waiting.completions++);

		if (mx4_cqe_is_error(status) && mx4_cqe_syndrome(cqe) == MX_SYNDROME_FLUSH)
			continue;
		waiting.frames += member_id == MX_NO_MEMBER ||
				  (cqe->vlan_my_qpn & RTE_BE32(0xffffff)) == member_id;
	}
	return waiting;
}

int
mx4_member_create(struct mx_port *port, struct mx_member *member, bool strip __rte_unused,
		  uint32_t *id)
{
	const struct mx4_rx_objects *group = (struct mx4_rx_objects *)member->ring;
	struct mx4_member *objects = (struct mx4_member *)member;
	/* ASSUMED: ConnectX-3 firmware lets a raw QP receive through an SRQ. */
	struct ibv_qp_init_attr_ex attr = {.qp_context = &objects->took_last_wqe,
					   .send_cq = group->cq,
					   .recv_cq = group->cq,
					   .srq = group->srq};
	int ret;

	/* libmlx4 allocates an SQ for the QP, though it is never used. */
	mx4_expect_ring(port, MLXRING_SQ, &member->rxq->placement);
	ret = mx4_qp_create(port, &attr, IBV_QPS_RESET, &objects->qp);
	if (ret == 0)
		*id = objects->qp->qp_num;
	return ret;
}

int
mx4_member_is_in_error(struct mx_port *port, struct mx_member *member)
{
	struct ibv_qp_init_attr created;
	struct ibv_qp_attr attr;

	errno = ibv_query_qp(((struct mx4_member *)member)->qp, &attr, IBV_QP_STATE, &created);
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "query a queue")
			  : attr.qp_state == IBV_QPS_ERR;
}

int
mx4_member_destroy(struct mx_port *port, struct mx_member *member)
{
	struct mx4_member *objects = (struct mx4_member *)member;

	drain_member(port, objects);
	return MX_DESTROY(port, ibv_destroy_qp, objects->qp, "a queue");
}
