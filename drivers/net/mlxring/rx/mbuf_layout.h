/* SPDX-License-Identifier: BSD-3-Clause */

/* The layout of an mbuf that every vector path relies on. */

#ifndef MX_RX_MBUF_LAYOUT_H
#define MX_RX_MBUF_LAYOUT_H

#include "format.h"

/* The 32 bytes at rearm_data hold every field of a received mbuf. */
#define MX_MBUF_FIELD(name) \
	(offsetof(struct rte_mbuf, name) - offsetof(struct rte_mbuf, rearm_data))
static_assert(MX_MBUF_FIELD(ol_flags) == 8, "flags follow rearm_data");
static_assert(MX_MBUF_FIELD(packet_type) == 16, "the upper lane starts with the type");
static_assert(MX_MBUF_FIELD(pkt_len) == 20 && MX_MBUF_FIELD(data_len) == 24, "then the lengths");
static_assert(MX_MBUF_FIELD(vlan_tci) == 26 && MX_MBUF_FIELD(hash) == 28, "then tag and hash");
static_assert(MX_MBUF_FIELD(ol_flags) == offsetof(struct mx_type_fields, ol_flags), "flags");
static_assert(MX_MBUF_FIELD(packet_type) == offsetof(struct mx_type_fields, packet_type), "type");

#endif
