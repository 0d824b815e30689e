/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the table from which a burst takes each mbuf's packet type and RSS flag. */

#include <netinet/in.h>

#include "ops.h"
#include "rxq.h"

static uint32_t
l3_type(uint8_t version, bool inner)
{
	if (version == 4)
		return inner ? RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN : RTE_PTYPE_L3_IPV4_EXT_UNKNOWN;
	return inner ? RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN : RTE_PTYPE_L3_IPV6_EXT_UNKNOWN;
}

static uint32_t
l4_type(struct mx_headers headers, bool inner)
{
	if (headers.fragment)
		return inner ? RTE_PTYPE_INNER_L4_FRAG : RTE_PTYPE_L4_FRAG;
	if (headers.ip_protocol == IPPROTO_TCP)
		return inner ? RTE_PTYPE_INNER_L4_TCP : RTE_PTYPE_L4_TCP;
	if (headers.ip_protocol == IPPROTO_UDP)
		return inner ? RTE_PTYPE_INNER_L4_UDP : RTE_PTYPE_L4_UDP;
	return inner ? RTE_PTYPE_INNER_L4_NONFRAG : RTE_PTYPE_L4_NONFRAG;
}

/* A completion does not say which kind of tunnel it was. */
static uint32_t
packet_type(struct mx_headers headers)
{
	const bool inner = headers.outer_version != 0;
	uint32_t type = RTE_PTYPE_L2_ETHER;

	if (inner)
		type |= l3_type(headers.outer_version, false);
	if (headers.ip_version != 0)
		type |= l3_type(headers.ip_version, inner) | l4_type(headers, inner);
	return type;
}

static bool
is_hashed(const struct mx_rss *rss, struct mx_headers headers)
{
	uint8_t protocol = headers.fragment ? 0 : headers.ip_protocol;

	/* A tunnel is hashed by its outer headers. The CQE omits their protocol; VXLAN's is UDP. */
	if (headers.outer_version != 0) {
		headers.ip_version = headers.outer_version;
		protocol = IPPROTO_UDP;
	}

	for (const struct mx_hash_class *class = mx_hash_classes; class->ip_version != 0; class ++)
		if (mx_hash_class_used(rss, class) && class->ip_version == headers.ip_version &&
		    (class->ip_protocol == 0 || class->ip_protocol == protocol))
			return true;
	return false;
}

void
mx_rx_follow_rss(struct mx_rx *rx, const struct mx_rss *rss)
{
	const struct mx_port *port = rx->port;

	rx->rss_types = rss->types;
	for (unsigned int code = 0; code < MX_HEADER_CODES; code++) {
		struct mx_headers headers = mx_rx_families[port->family]->headers(code);

		/* A ConnectX-3 VF looks inside no tunnel, but marks plain frames as tunnels. */
		if (!port->limits.tunnels)
			headers.outer_version = 0;
		rx->types[code] = (struct mx_type_fields){
			.ol_flags = is_hashed(rss, headers) ? RTE_MBUF_F_RX_RSS_HASH : 0,
			.packet_type = packet_type(headers),
		};
	}
}
