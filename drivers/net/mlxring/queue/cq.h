/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_CQ_H
#define MX_CQ_H

#include <stdbool.h>

#include <rte_atomic.h>
#include <rte_branch_prediction.h>
#include <rte_byteorder.h>

/* The device counts completions in 24 bits. */
#define MX_CQ_INDEX_MASK 0xffffffu

struct mx_cq {
	uint8_t *cqes; /* the fields of entry 0; some sizes of entry start with padding */
	volatile rte_be32_t *record;
	uint32_t size;
	uint32_t stride;
};

static __rte_always_inline uint8_t *
mx_cq_entry(const struct mx_cq *cq, uint32_t index)
{
	return &cq->cqes[(index & (cq->size - 1)) * cq->stride];
}

/* The number of entries from index on before the CQ wraps. */
static __rte_always_inline uint32_t
mx_cq_row(const struct mx_cq *cq, uint32_t index)
{
	return cq->size - (index & (cq->size - 1));
}

/* Whether the device has written entry index. The owner bit that it writes flips every lap. */
static __rte_always_inline bool
mx_cq_owns(const struct mx_cq *cq, uint32_t index, bool owner_bit)
{
	return owner_bit == ((index & cq->size) != 0);
}

/* Gives the entries before index back to the device. */
static __rte_always_inline void
mx_cq_release(const struct mx_cq *cq, uint32_t index)
{
	rte_io_rmb(); /* The driver's reads of the entries precede the device's next writes, */
	rte_io_wmb(); /* and so do the driver's writes that mark entries as empty. */
	*cq->record = rte_cpu_to_be_32(index & MX_CQ_INDEX_MASK);
}

/* The syndromes (error codes) of an error CQE. mlx4 and mlx5 use the same numbers. */
enum {
	MX_SYNDROME_LOCAL_LENGTH = 0x01,
	MX_SYNDROME_LOCAL_OPERATION = 0x02,
	MX_SYNDROME_LOCAL_PROTECTION = 0x04,
	MX_SYNDROME_FLUSH = 0x05,
};

#endif
