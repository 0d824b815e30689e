/* SPDX-License-Identifier: BSD-3-Clause */

/* A family reduces a completion's header bits to a header code, and a table gives the mbuf's
 * fields. */

#ifndef MX_PTYPE_H
#define MX_PTYPE_H

#include <stdbool.h>

#include <rte_mbuf.h>

#define MX_HEADER_CODES 256

/* Laid out like an mbuf from rearm_data on. */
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
	uint8_t outer_version; /* in a tunnel, where the rest describes the inner packet */
};

#endif
