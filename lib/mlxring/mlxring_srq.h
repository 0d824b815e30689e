/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Posting to a linked shared receive ring, and taking its WQEs back in any order.
 *
 * The device takes WQEs along their links. The WQEs from head to tail are linked and not yet
 * posted. The tail is never posted, so a posted WQE's link never changes. Releasing a WQE only
 * marks it. When head meets tail, the next run of marked WQEs is linked on, in address order.
 * Linking each WQE as it is released would leave the list in the order of completion for good,
 * which slows the device down.
 *
 * One thread at a time may use an SRQ.
 */

#ifndef MLXRING_SRQ_H
#define MLXRING_SRQ_H

#include <errno.h>

#include <rte_atomic.h>
#include <rte_branch_prediction.h>
#include <rte_byteorder.h>

#include "mlxring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Ends a scatter list that is shorter than its slot. */
#define MLXRING_INVALID_LKEY 0x100u

struct mlxring_sge {
	rte_be32_t byte_count;
	rte_be32_t lkey;
	rte_be64_t addr;
};

struct mlxring_srq_wqe {
	uint8_t unused_0[2];
	rte_be16_t next;
	uint8_t unused_4[12];
	struct mlxring_sge sges[];
};

enum mlxring_srq_state {
	MLXRING_SRQ_RELEASED,
	MLXRING_SRQ_LINKED,
	MLXRING_SRQ_POSTED,
	MLXRING_SRQ_WAITING,
};

/* Read-only to the caller. */
struct mlxring_srq {
	uint8_t *slots;
	volatile rte_be32_t *record;
	uint32_t count;
	uint32_t stride;
	uint32_t head;
	uint32_t tail;
	uint32_t wait_head; /* equals count if there is no wait queue */
	uint32_t wait_tail;
	uint32_t room; /* WQEs that can be posted now */
	uint32_t posts; /* since the start */
	uint64_t refused; /* calls of mlxring_srq_release() or _rest() with a bad index */
	uint8_t states[]; /* an enum mlxring_srq_state for each slot */
};

/*
 * Starts to manage a new list, whether mlxring_ring_init() or a provider built it. record points to
 * the list's counter in its doorbell record. -EINVAL: the geometry is not a list's.
 */
int mlxring_srq_open(const struct mlxring_geometry *geometry, void *slots, void *record, int socket,
		     struct mlxring_srq **srq);
void mlxring_srq_close(struct mlxring_srq *srq);

/* Returns the index of the WQE. -ENOSPC: there is no room. -EINVAL: n is 0 or exceeds the slot. */
int mlxring_srq_post(struct mlxring_srq *srq, const struct mlxring_sge *sges, unsigned int n);

/*
 * Releases a WQE that met an on-demand-paging fault. It joins the wait queue, and the oldest WQE
 * there becomes free instead. Fails like mlxring_srq_release(), or with -ENOTSUP if there is no
 * wait queue.
 */
int mlxring_srq_rest(struct mlxring_srq *srq, uint32_t index);

/* For mlxring_srq_take() only. */
void mlxring_srq_extend(struct mlxring_srq *srq);

static inline struct mlxring_srq_wqe *
mlxring_srq_slot(const struct mlxring_srq *srq, uint32_t index)
{
	return (struct mlxring_srq_wqe *)&srq->slots[(size_t)index * srq->stride];
}

/* Posts a WQE that the caller then fills in, and returns its index. There must be room. */
static inline uint32_t
mlxring_srq_take(struct mlxring_srq *srq)
{
	uint32_t index = srq->head;

	if (unlikely(index == srq->tail))
		mlxring_srq_extend(srq);
	srq->head = rte_be_to_cpu_16(mlxring_srq_slot(srq, index)->next);
	srq->room--;
	srq->posts++;
	srq->states[index] = MLXRING_SRQ_POSTED;
	return index;
}

/* Tells the device of everything posted so far. */
static inline void
mlxring_srq_publish(struct mlxring_srq *srq)
{
	rte_io_wmb(); /* The device must see WQEs and links before the counter that covers them. */
	*srq->record = rte_cpu_to_be_32(srq->posts & UINT16_MAX);
}

/* Takes back the WQE that a completion names. -EINVAL: it is not posted; refused counts this. */
static inline int
mlxring_srq_release(struct mlxring_srq *srq, uint32_t index)
{
	if (unlikely(index >= srq->count || srq->states[index] != MLXRING_SRQ_POSTED)) {
		srq->refused++;
		return -EINVAL;
	}
	srq->states[index] = MLXRING_SRQ_RELEASED;
	srq->room++;
	return 0;
}

#ifdef __cplusplus
}
#endif

#endif
