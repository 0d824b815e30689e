/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Where a family's CQE keeps its fields. Each family has one constant struct mx_cqe_format, so the
 * compiler reduces the functions that take it to plain loads.
 */

#ifndef MX_RX_FORMAT_H
#define MX_RX_FORMAT_H

#include "ring.h"

/* Bits in one byte of a CQE's results. Multiplied by factor, they are mbuf flags below 2^15. */
struct mx_flag_bits {
	uint8_t byte;
	uint8_t mask;
	int8_t factor;
};

/* What few applications ask for. */
struct mx_cqe_rarer {
	uint64_t timestamp;
	uint32_t flow_tag;
};

/* The 16 bytes from the hash on lie inside the CQE, as do 20 before byte_count and 8 after it. */
struct mx_cqe_format {
	size_t status; /* the byte with owner and opcode */
	size_t hash;
	size_t byte_count;
	size_t wqe_index;
	size_t member_id; /* a word whose low 24 bits name the receiving member */
	size_t results; /* four bytes with the results of the checksum and VLAN offloads */
	struct mx_flag_bits flags[2];
	bool has_tag; /* the results end with the stripped tag */
	/* Looks a CQE's header code up in a ring's table. */
	const struct mx_type_fields *(*type)(const struct mx_type_fields *types, const void *cqe);
	/* Optional */
	struct mx_cqe_rarer (*rarer)(const void *cqe);
	/* Only with LRO. Mends the merged packets among n, whose CQEs lie stride apart. */
	void (*mend_merged)(struct mx_rx_ring *ring, struct rte_mbuf *const *pkts, size_t n,
			    const void *cqe, size_t stride);
	/* Optional. True for a completion without an error whose frame the family must drop. */
	bool (*is_damaged)(const void *cqe);
};

static __rte_always_inline uint32_t
mx_cqe_wqe_index(const void *cqe, const struct mx_cqe_format *format)
{
	return rte_be_to_cpu_16(*(const rte_be16_t *)RTE_PTR_ADD(cqe, format->wqe_index));
}

static __rte_always_inline rte_be32_t
mx_cqe_member(const void *cqe, const struct mx_cqe_format *format)
{
	return *(const rte_be32_t *)RTE_PTR_ADD(cqe, format->member_id) & RTE_BE32(0xffffff);
}

static __rte_always_inline uint64_t
mx_cqe_flags(const void *cqe, const struct mx_cqe_format *format)
{
	const uint8_t *results = RTE_PTR_ADD(cqe, format->results);
	const struct mx_flag_bits *bits = format->flags;

	return (results[bits[0].byte] & bits[0].mask) * bits[0].factor +
	       (results[bits[1].byte] & bits[1].mask) * bits[1].factor;
}

/* As an mbuf's vlan_tci, this counts only if the flags say that a tag was stripped. */
static __rte_always_inline uint16_t
mx_cqe_tag(const void *cqe, const struct mx_cqe_format *format)
{
	const rte_be16_t *results = RTE_PTR_ADD(cqe, format->results);

	return format->has_tag ? rte_be_to_cpu_16(results[1]) : 0;
}

#endif
