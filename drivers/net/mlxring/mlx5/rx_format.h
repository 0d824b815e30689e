/* SPDX-License-Identifier: BSD-3-Clause */

/* An mlx5 CQE, as the shared steps of receive see it. */

#ifndef MX5_RX_FORMAT_H
#define MX5_RX_FORMAT_H

#include "desc.h"
#include "rx/format.h"
#include "rx_lro.h"

/* The header code is bits 2 to 9 of the two bytes. An address can scale them where they lie. */
static __rte_always_inline const struct mx_type_fields *
mx5_cqe_type(const struct mx_type_fields *types, const void *entry)
{
	const struct mx5_cqe *cqe = entry;
	const uint32_t bits = (cqe->tunnel_info << 8 | cqe->header_types) & 0x3fc;

	return RTE_PTR_ADD(types, bits * (sizeof(*types) / 4));
}

static __rte_always_inline struct mx_cqe_rarer
mx5_cqe_rarer(const void *entry)
{
	const struct mx5_cqe *cqe = entry;

	return (struct mx_cqe_rarer){.timestamp = rte_be_to_cpu_64(cqe->timestamp),
				     .flow_tag = rte_be_to_cpu_32(cqe->flow_tag) & 0xffffff};
}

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
