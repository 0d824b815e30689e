/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A family packs the bits of a CQE that describe the headers into one byte, the header code. That
 * byte indexes a table of packet types and flags.
 */

#ifndef MX_PTYPE_H
#define MX_PTYPE_H

#include <stdbool.h>

#include <rte_mbuf.h>

#define MX_HEADER_CODES 256

/* An entry of that table. It is laid out like an mbuf from rearm_data on. */
struct mx_type_fields {
	uint64_t rearm;
	uint64_t ol_flags;
	uint32_t packet_type;
	uint32_t zeroes[3]; /* Vector code merges these too, so they must not be padding. */
} __rte_aligned(32);

struct mx_headers {
	uint8_t ip_version; /* 0 if there is no IP header */
	uint8_t ip_protocol; /* TCP, UDP or 0 */
	bool fragment;
	/* Not 0 for a tunnel. The other fields then describe the inner packet. */
	uint8_t outer_version;
};

#endif
