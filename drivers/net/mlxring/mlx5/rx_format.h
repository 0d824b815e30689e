/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Tells the receive steps that both families share, in rx/burst.h and rx/deliver.h, where an mlx5
 * CQE keeps each field. rx/format.h explains the members of mx5_format.
 */

#ifndef MX5_RX_FORMAT_H
#define MX5_RX_FORMAT_H

#include "desc.h"
#include "rx/format.h"
#include "rx_lro.h"

/*
 * Finds a packet's entry in the table of types, which its header code indexes (see desc.h). With
 * tunnel_info above header_types, the code lies in bits 2 to 9, so masking gives four times the
 * code. Scaling that by a quarter of an entry's size saves the shift that would isolate the code.
 */
static __rte_always_inline const struct mx_type_fields *
mx5_cqe_type(const struct mx_type_fields *types, const void *entry)
{
	const struct mx5_cqe *cqe = entry;
	const uint32_t bits = (cqe->tunnel_info << 8 | cqe->header_types) & 0x3fc;

	return RTE_PTR_ADD(types, bits * (sizeof(*types) / 4));
}

/* The fields that only the second pass reads. */
static __rte_always_inline struct mx_cqe_rarer
mx5_cqe_rarer(const void *entry)
{
	const struct mx5_cqe *cqe = entry;

	return (struct mx_cqe_rarer){.timestamp = rte_be_to_cpu_64(cqe->timestamp),
				     .flow_tag = rte_be_to_cpu_32(cqe->flow_tag) & 0xffffff};
}

/*
 * A CQE's bits become mbuf flags by one multiplication for each byte. Both checksum bits lie six
 * places below their flags, so their factor is 64. The bit for a stripped tag is bit 0 of the next
 * byte, so its factor is simply the two flags that it stands for.
 */
static_assert(RTE_MBUF_F_RX_IP_CKSUM_GOOD == MLX5_CQE_L3_OK * 64, "L3 flag");
static_assert(RTE_MBUF_F_RX_L4_CKSUM_GOOD == MLX5_CQE_L4_OK * 64, "L4 flag");

static const struct mx_cqe_format mx5_format = {
	.status = offsetof(struct mx5_cqe, op_own),
	.hash = offsetof(struct mx5_cqe, hash),
	.byte_count = offsetof(struct mx5_cqe, byte_count),
	.wqe_index = offsetof(struct mx5_cqe, wqe_counter),
	.member_id = offsetof(struct mx5_cqe, user_index),
	.results = offsetof(struct mx5_cqe, checks),
	.flags = {{0, MLX5_CQE_L3_OK | MLX5_CQE_L4_OK, 64},
		  {1, MX5_CQE_VLAN_STRIPPED, RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED}},
	.has_tag = true,
	.type = mx5_cqe_type,
	.rarer = mx5_cqe_rarer,
	.mend_merged = mx5_mend_merged,
};

#endif
