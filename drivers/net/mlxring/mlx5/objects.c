/* SPDX-License-Identifier: BSD-3-Clause */

/* Places DevX queue objects at offsets in umems. */

#include "mlx5.h"

static uint32_t
umem_id(const struct mlxring_buf *buf)
{
	return ((const struct mlx5dv_devx_umem *)buf->cookie)->umem_id;
}

static int
create_memory(const struct mx_adapter *adapter, const struct mlxring_geometry *geometry,
	      const struct mx_placement *placement, struct mlxring_ring *ring)
{
	int ret = mlxring_ring_create(adapter->heap, geometry, placement->socket, ring);

	if (ret == 0) {
		mlxring_set_owner(adapter->heap, &ring->slots, placement->owner);
		mlxring_set_owner(adapter->heap, &ring->record, placement->owner);
	}
	return ret;
}

static int
create_object(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	      struct mx5_ring *ring)
{
	int ret = mx5_create(adapter, action, in, MX5_CONTEXT_WORDS * sizeof(*in), &ring->object);

	if (ret < 0)
		mlxring_ring_destroy(adapter->heap, &ring->memory);
	return ret;
}

static void
set_compression(const struct mx_rx_settings *rx, const struct mx_cq *cq, rte_be32_t *in)
{
	/* The adapter's number for the hash is 0, and for the other formats that of the devarg. */
	const uint32_t format = mx_rx_minis_lack_hash(rx) ? rx->mini_format : 0;

	mx5_set(in, MX5_CQ_COMPRESSION, 1);
	mx5_set(in, MX5_CQ_MINI_FORMAT, format & 3);
	mx5_set(in, MX5_CQ_MINI_FORMAT_HIGH, format >> 2);
	if (!rx->enhanced)
		return;
	mx5_set(in, MX5_CQ_LAYOUT, 1);
	for (uint32_t i = 0; i < cq->size; i++)
		mx5_cqe_at(cq, i)->lap = UINT8_MAX;
}

int
mx5_cq_create(const struct mx5_adapter *adapter, uint32_t slots, const struct mx_rx_settings *rx,
	      const struct mx_placement *placement, struct mx5_ring *cq, struct mx_cq *view)
{
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret;

	/* The geometry adds a spare entry, which only a resizable CQ needs, so ask for one less. */
	ret = mlxring_cq_geometry(MLXRING_MLX5, slots - 1, MX5_CQ_STRIDE, &geometry);
	if (ret == 0)
		ret = create_memory(&adapter->base, &geometry, placement, &cq->memory);
	if (ret < 0)
		return ret;
	*view = (struct mx_cq){
		.cqes = RTE_PTR_ADD(cq->memory.slots.addr, MX5_CQ_STRIDE - sizeof(struct mx5_cqe)),
		.record = cq->memory.record.addr,
		.size = geometry.count,
		.stride = geometry.stride,
	};
	mx5_set(in, MX5_OPCODE, MX5_CREATE_CQ);
	mx5_set(in, MX5_CQ_ENTRY_SIZE, adapter->caps.cq_entry_size);
	if (rx != NULL && rx->compress)
		set_compression(rx, view, in);
	mx5_set(in, MX5_CQ_LOG_SIZE, rte_log2_u32(geometry.count));
	mx5_set(in, MX5_CQ_UAR_PAGE, adapter->uar->page_id);
	mx5_set(in, MX5_CQ_EQN, adapter->eqn);
	mx5_set(in, MX5_CQ_UMEM_VALID, 1);
	mx5_set(in, MX5_CQ_UMEM_ID, umem_id(&cq->memory.slots));
	mx5_set(in, MX5_CQ_UMEM_OFFSET, cq->memory.slots.offset);
	mx5_set(in, MX5_CQ_DBR_UMEM_VALID, 1);
	mx5_set(in, MX5_CQ_DBR_UMEM_ID, umem_id(&cq->memory.record));
	mx5_set(in, MX5_CQ_DBR_OFFSET, cq->memory.record.offset);
	return create_object(&adapter->base, "create a CQ", in, cq);
}

int
mx5_wq_create(const struct mx5_adapter *adapter, const char *action, rte_be32_t *in,
	      const struct mlxring_geometry *geometry, const struct mx_placement *placement,
	      struct mx5_ring *wq)
{
	int ret = create_memory(&adapter->base, geometry, placement, &wq->memory);

	if (ret < 0)
		return ret;
	if (mx5_get(in, MX5_WQ_TYPE) != MX5_WQ_CYCLIC_STRIDING)
		mx5_set(in, MX5_WQ_TYPE, geometry->main_count > 0 ? MX5_WQ_LINKED : MX5_WQ_CYCLIC);
	/* A hairpin queue touches no packet memory. */
	mx5_set(in, MX5_WQ_PD, mx5_get(in, MX5_QUEUE_HAIRPIN) ? 0 : adapter->pdn);
	mx5_set(in, MX5_WQ_LOG_STRIDE, rte_log2_u32(geometry->stride));
	mx5_set(in, MX5_WQ_LOG_SIZE, rte_log2_u32(geometry->count));
	/* ASSUMED: an RQ or RMP may lie at an offset in its umem, as an SQ and a CQ may. */
	mx5_set(in, MX5_WQ_UMEM_VALID, 1);
	mx5_set(in, MX5_WQ_UMEM_ID, umem_id(&wq->memory.slots));
	mx5_set(in, MX5_WQ_UMEM_OFFSET, wq->memory.slots.offset);
	mx5_set(in, MX5_WQ_DBR_UMEM_VALID, 1);
	mx5_set(in, MX5_WQ_DBR_UMEM_ID, umem_id(&wq->memory.record));
	mx5_set(in, MX5_WQ_DBR_OFFSET, wq->memory.record.offset);
	return create_object(&adapter->base, action, in, wq);
}

int
mx5_ring_destroy(const struct mx_adapter *adapter, struct mx5_ring *ring)
{
	int ret;

	if (ring->object.handle == NULL)
		return 0;
	ret = mx5_destroy(adapter, &ring->object);

	/* If the object could not be destroyed, the device may still use its memory. */
	if (ret == 0)
		mlxring_ring_destroy(adapter->heap, &ring->memory);
	return ret;
}

int
mx5_queue_destroy(const struct mx_adapter *adapter, struct mx5_ring *wq, struct mx5_ring *cq)
{
	int ret = mx5_ring_destroy(adapter, wq);

	return ret < 0 ? ret : mx5_ring_destroy(adapter, cq);
}
