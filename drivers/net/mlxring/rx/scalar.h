/* SPDX-License-Identifier: BSD-3-Clause */

/* The scalar steps of receive. They are the reference for every other instruction set. */

#ifndef MX_RX_SCALAR_H
#define MX_RX_SCALAR_H

#include <string.h>

#include "ring.h"

#define MX_ISA_NAME(name) name

/* A template has the mbuf fields that do not depend on a packet's length or hash. */
typedef struct mx_type_fields mx_template_t;
/* A running count of bytes, and the limit to which a CQE's byte count is clamped. */
typedef struct {
	uint32_t bytes;
	uint32_t longest;
} mx_sum_t;

static __rte_always_inline mx_sum_t
mx_sum(uint16_t longest)
{
	return (mx_sum_t){0, longest};
}

static __rte_always_inline mx_template_t
mx_template(const struct mx_rearm *rearm)
{
	return (mx_template_t){.rearm = rearm->data, .ol_flags = rearm->ol_flags};
}

static __rte_always_inline mx_template_t
mx_template_add(mx_template_t fields, const struct mx_type_fields *type)
{
	fields.ol_flags |= type->ol_flags;
	fields.packet_type = type->packet_type;
	return fields;
}

/* The 20 bytes before byte_count and the 8 after it must be readable, since AVX2 loads them. */
static __rte_always_inline void
mx_fill(struct rte_mbuf *mbuf, mx_template_t fields, const rte_be32_t *hash,
	const rte_be32_t *byte_count, mx_sum_t *sum)
{
	uint32_t length = RTE_MIN(rte_be_to_cpu_32(*byte_count), sum->longest);

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), &fields.rearm,
	       sizeof(fields.rearm));
	mbuf->ol_flags = fields.ol_flags;
	mbuf->packet_type = fields.packet_type;
	mbuf->pkt_len = length;
	mbuf->data_len = length;
	mbuf->vlan_tci = 0;
	mbuf->hash.rss = rte_be_to_cpu_32(*hash);
	sum->bytes += length;
}

/* mx_fill() for a hash that is directly followed by the byte count, as in a mini CQE. */
static __rte_always_inline void
mx_fill_from_pair(struct rte_mbuf *mbuf, mx_template_t fields, const rte_be32_t *pair,
		  mx_sum_t *sum)
{
	mx_fill(mbuf, fields, &pair[0], &pair[1], sum);
}

static __rte_always_inline uint32_t
mx_sum_bytes(mx_sum_t sum)
{
	return sum.bytes;
}

#define mx_post mx_post_scalar

#endif
