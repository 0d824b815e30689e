/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_CAPS_H
#define MX_CAPS_H

#include <stdbool.h>
#include <stdint.h>

/* What an adapter, or one of its ports, can do. */
struct mx_limits {
	uint16_t rx_queues;
	uint16_t tx_queues;
	uint16_t rx_descs;
	uint16_t tx_descs;
	uint16_t tx_segments;
	uint16_t rss_table; /* entries, a power of two */
	uint16_t mtu;
	uint64_t rss_types;
	bool compresses;
	bool multi_packet; /* several packets can share a send WQE */
	bool masks_addresses; /* a filter can match part of an address */
	bool can_share;
	bool always_shares; /* even a lone Rx queue uses a shared ring */
	bool tunnels; /* it looks inside VXLAN, and on mlx5 inside GRE */
};

#endif
