/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_RX_EXTRAS_H
#define MX5_RX_EXTRAS_H

#include "desc.h"
#include "rx/burst.h"

static __rte_always_inline struct mx_cqe_extras
cqe_extras(const void *entry)
{
	const struct mx5_cqe *cqe = entry;

	static_assert(RTE_MBUF_F_RX_IP_CKSUM_GOOD == MLX5_CQE_L3_OK << 6, "L3 flag");
	static_assert(RTE_MBUF_F_RX_L4_CKSUM_GOOD == MLX5_CQE_L4_OK << 6, "L4 flag");
	return (struct mx_cqe_extras){
		.checksum_flags = cqe->checks << 6,
		.timestamp = rte_be_to_cpu_64(cqe->timestamp),
		.flow_tag = rte_be_to_cpu_32(cqe->flow_tag) & 0xffffff,
		.vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci),
		.vlan_stripped = (cqe->header_types & MX5_CQE_VLAN_STRIPPED) != 0,
	};
}

#endif
