/* SPDX-License-Identifier: BSD-3-Clause */

/* From the header types in a completion to mbuf fields. */

#include "mlx5.h"

static uint32_t
packet_type(unsigned int class)
{
	uint32_t type = RTE_PTYPE_L2_ETHER;

	/* Only the outer network layer of a tunnel is reported. */
	if ((class & MX5_CLASS_TUNNEL) != 0)
		return type | ((class & MX5_CLASS_OUTER_IPV6) != 0 ? RTE_PTYPE_L3_IPV6_EXT_UNKNOWN
								   : RTE_PTYPE_L3_IPV4_EXT_UNKNOWN);
	if (MX5_CLASS_L3(class) == MLX5_CQE_L3_HDR_TYPE_IPV4)
		type |= RTE_PTYPE_L3_IPV4_EXT_UNKNOWN;
	else if (MX5_CLASS_L3(class) == MLX5_CQE_L3_HDR_TYPE_IPV6)
		type |= RTE_PTYPE_L3_IPV6_EXT_UNKNOWN;
	else
		return type;
	if ((class & MX5_CLASS_FRAGMENT) != 0)
		return type | RTE_PTYPE_L4_FRAG;
	switch (MX5_CLASS_L4(class)) {
	case MX5_L4_TCP:
	case MX5_L4_TCP_EMPTY_ACK:
	case MX5_L4_TCP_ACK:
		return type | RTE_PTYPE_L4_TCP;
	case MX5_L4_UDP:
		return type | RTE_PTYPE_L4_UDP;
	default:
		return type | RTE_PTYPE_L4_NONFRAG;
	}
}

void
mx5_fill_classes(struct mx5_class_fields *classes, const struct mx_rss *rss)
{
	for (unsigned int class = 0; class < MX5_CLASSES; class ++) {
		uint32_t type = packet_type(class);

		classes[class] = (struct mx5_class_fields){
			.ol_flags = mx_rss_hashes(rss, type) ? RTE_MBUF_F_RX_RSS_HASH : 0,
			.packet_type = type,
		};
	}
}
