/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "port.h"

const uint32_t *
mx_packet_types(struct rte_eth_dev *dev __rte_unused)
{
	static const uint32_t types[] = {
		RTE_PTYPE_L2_ETHER,
		RTE_PTYPE_L3_IPV4_EXT_UNKNOWN,
		RTE_PTYPE_L3_IPV6_EXT_UNKNOWN,
		RTE_PTYPE_L4_NONFRAG,
		RTE_PTYPE_L4_FRAG,
		RTE_PTYPE_L4_TCP,
		RTE_PTYPE_L4_UDP,
		RTE_PTYPE_UNKNOWN,
	};

	return types;
}

static uint32_t
packet_type(struct mx_headers headers)
{
	uint32_t type = RTE_PTYPE_L2_ETHER;

	if (headers.ip_version == 0)
		return type;
	type |= headers.ip_version == 4 ? RTE_PTYPE_L3_IPV4_EXT_UNKNOWN
					: RTE_PTYPE_L3_IPV6_EXT_UNKNOWN;
	if (headers.tunnel)
		return type;
	if (headers.fragment)
		return type | RTE_PTYPE_L4_FRAG;
	if (headers.ip_protocol == 0)
		return type | RTE_PTYPE_L4_NONFRAG;
	return type | (headers.ip_protocol == IPPROTO_TCP ? RTE_PTYPE_L4_TCP : RTE_PTYPE_L4_UDP);
}

static bool
is_hashed(const struct mx_rss *rss, struct mx_headers headers)
{
	uint8_t protocol = headers.fragment ? 0 : headers.ip_protocol;

	for (const struct mx_hash_class *class = mx_hash_classes; class->ip_version != 0; class ++)
		if (mx_hash_class_used(rss, class) && class->ip_version == headers.ip_version &&
		    (class->ip_protocol == 0 || class->ip_protocol == protocol))
			return true;
	return false;
}

void
mx_fill_classes(struct mx_port *port)
{
	for (unsigned int class = 0; class < MX_CLASSES; class ++) {
		struct mx_headers headers = port->family->headers(class);

		port->queues.classes[class] = (struct mx_class_fields){
			.ol_flags = is_hashed(&port->rss, headers) ? RTE_MBUF_F_RX_RSS_HASH : 0,
			.packet_type = packet_type(headers),
		};
	}
}
