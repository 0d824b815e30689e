/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <string.h>

#include <rte_malloc.h>

#include "geometry.h"
#include "mlxring_srq.h"

static_assert(offsetof(struct mlxring_srq_wqe, next) == 2, "the link");
static_assert(offsetof(struct mlxring_srq_wqe, sges) == SCATTER_ENTRY, "the header");
static_assert(sizeof(struct mlxring_sge) == SCATTER_ENTRY, "a scatter entry");

int
mlxring_srq_open(const struct mlxring_geometry *geometry, void *slots, void *record, int socket,
		 struct mlxring_srq **opened)
{
	struct mlxring_srq *srq;

	if (!geometry_is_consistent(geometry) || geometry->kind != MLXRING_SRQ ||
	    geometry->main_count == 0 || slots == NULL || record == NULL || opened == NULL)
		return -EINVAL;
	srq = rte_malloc_socket("mlxring_srq", sizeof(*srq) + geometry->count, 0, socket);
	if (srq == NULL)
		return -ENOMEM;
	*srq = (struct mlxring_srq){
		.slots = slots,
		.record = record,
		.count = geometry->count,
		.stride = geometry->stride,
		.tail = geometry->main_count - 1,
		.wait_head = geometry->main_count,
		.wait_tail = geometry->count - 1,
		.room = geometry->main_count - 1,
	};
	memset(srq->states, MLXRING_SRQ_WAITING, geometry->count);
	memset(srq->states, MLXRING_SRQ_LINKED, geometry->main_count);
	*opened = srq;
	return 0;
}

void
mlxring_srq_close(struct mlxring_srq *srq)
{
	rte_free(srq);
}

void
mlxring_srq_extend(struct mlxring_srq *srq)
{
	const uint8_t *end = &srq->states[srq->count];
	uint32_t tail = srq->tail;
	uint8_t *state = memchr(&srq->states[tail], MLXRING_SRQ_RELEASED, srq->count - tail);

	if (state == NULL)
		state = memchr(srq->states, MLXRING_SRQ_RELEASED, tail);
	for (; state != NULL && state < end && *state == MLXRING_SRQ_RELEASED; state++) {
		mlxring_srq_slot(srq, tail)->next = rte_cpu_to_be_16(state - srq->states);
		tail = state - srq->states;
		*state = MLXRING_SRQ_LINKED;
	}
	srq->tail = tail;
}

int
mlxring_srq_post(struct mlxring_srq *srq, const struct mlxring_sge *sges, unsigned int n)
{
	const unsigned int most = srq->stride / SCATTER_ENTRY - 1;
	struct mlxring_srq_wqe *wqe;
	uint32_t index;

	if (n == 0 || n > most)
		return -EINVAL;
	if (srq->room == 0)
		return -ENOSPC;
	index = mlxring_srq_take(srq);
	wqe = mlxring_srq_slot(srq, index);
	memcpy(wqe->sges, sges, n * sizeof(*sges));
	if (n < most)
		wqe->sges[n] = (struct mlxring_sge){.lkey = RTE_BE32(MLXRING_INVALID_LKEY)};
	return index;
}

int
mlxring_srq_rest(struct mlxring_srq *srq, uint32_t index)
{
	uint32_t oldest = srq->wait_head;

	if (oldest == srq->count)
		return -ENOTSUP;
	if (mlxring_srq_release(srq, index) < 0)
		return -EINVAL;
	mlxring_srq_slot(srq, srq->wait_tail)->next = rte_cpu_to_be_16(index);
	srq->wait_tail = index;
	srq->wait_head = rte_be_to_cpu_16(mlxring_srq_slot(srq, oldest)->next);
	srq->states[index] = MLXRING_SRQ_WAITING;
	srq->states[oldest] = MLXRING_SRQ_RELEASED;
	return 0;
}
