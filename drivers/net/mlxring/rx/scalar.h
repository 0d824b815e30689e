/* SPDX-License-Identifier: BSD-3-Clause */

/* The scalar steps of receive. They are the reference for every other instruction set. */

#ifndef MX_RX_SCALAR_H
#define MX_RX_SCALAR_H

#include <string.h>

#include "format.h"

#define MX_ISA_NAME(name) name

/* What the mbufs of a run of completions have in common, and the count of their bytes. */
struct mx_run {
	struct mx_rearm rearm;
	uint32_t packet_type;
	uint16_t vlan_tci;
	uint16_t longest; /* the limit to which a length is cut */
	uint32_t bytes;
	uint64_t wanted_flags;
};

static __rte_always_inline struct mx_run
mx_run(const struct mx_rearm *rearm, uint16_t longest)
{
	return (struct mx_run){.rearm = *rearm, .longest = longest};
}

/* Chooses the flags that mx_fill() may take from a CQE's results. */
static __rte_always_inline void
mx_run_want(struct mx_run *run, uint64_t flags, const struct mx_cqe_format *format __rte_unused)
{
	run->wanted_flags = flags;
}

/* This and the next function add to what the mbufs have in common, for mx_fill_from_pair(). */
static __rte_always_inline void
mx_run_add_type(struct mx_run *run, const struct mx_type_fields *type)
{
	run->rearm.ol_flags |= type->ol_flags;
	run->packet_type = type->packet_type;
}

static __rte_always_inline void
mx_run_add_results(struct mx_run *run, uint64_t flags, uint16_t tag)
{
	run->rearm.ol_flags |= flags;
	run->vlan_tci = tag;
}

/*
 * Only the low 16 bits of a byte count are the length. A striding RQ has other uses for the rest.
 */
static __rte_always_inline uint32_t
mx_store(const struct mx_run *run, struct rte_mbuf *mbuf, const rte_be32_t *hash,
	 const rte_be32_t *byte_count)
{
	const uint32_t length =
		RTE_MIN(rte_be_to_cpu_16(((const rte_be16_t *)byte_count)[1]), run->longest);

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), &run->rearm.data,
	       sizeof(run->rearm.data));
	mbuf->ol_flags = run->rearm.ol_flags;
	mbuf->packet_type = run->packet_type;
	mbuf->pkt_len = length;
	mbuf->data_len = length;
	mbuf->vlan_tci = run->vlan_tci;
	mbuf->hash.rss = rte_be_to_cpu_32(*hash);
	return length;
}

/* Fills an mbuf from a hash that is directly followed by the byte count, as in a mini CQE. */
static __rte_always_inline void
mx_fill_from_pair(struct mx_run *run, struct rte_mbuf *mbuf, const rte_be32_t *pair)
{
	run->bytes += mx_store(run, mbuf, &pair[0], &pair[1]);
}

static __rte_always_inline uint32_t
mx_run_bytes(const struct mx_run *run)
{
	return run->bytes;
}

static __rte_always_inline void
mx_post(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n, uint64_t offset)
{
	size_t i;

	for (i = 0; i + 4 <= n; i += 4)
		mx_post_scalar(&wqes[i], &mbufs[i], 4, offset);
	mx_post_scalar(&wqes[i], &mbufs[i], n % 4, offset);
}

#define mx_copy_line(to, from) memcpy(to, from, 64)

#endif
