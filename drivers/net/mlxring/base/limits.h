/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_LIMITS_H
#define MX_LIMITS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <mlxring.h>
#include <rte_ethdev.h>

#include "abilities.h"

/* The size of an array that is indexed by enum mlxring_family, which starts at MLXRING_MLX4. */
#define MX_FAMILIES (MLXRING_MLX5 + 1)
#define MX_MAX_MAC_ADDRS 128
#define MX_MAX_RX_SEGMENTS 32u
/* The adapter counts the size of a packet that LRO merges in these units, in one byte. */
#define MX_LRO_SIZE_UNIT 256u
#define MX_MAX_LRO_SIZE (UINT8_MAX * MX_LRO_SIZE_UNIT)
/* The longest headers of such a packet: Ethernet, two tags, IPv6, and TCP with all its options. */
#define MX_LRO_HEADERS 122u

enum mx_ring_kind {
	MX_RING_PRIVATE, /* one queue's: WQEs complete in the order of their posting */
	MX_RING_CYCLIC, /* shared: WQEs are posted in order, and complete in any order */
	MX_RING_LIST, /* shared: linked WQEs, which are posted and complete in any order */
};

/*
 * The flow tag is the number that a rule puts in a packet's CQE. It is 0 for an unmarked packet,
 * the id plus one for rte_flow's MARK action, and MX_FLOW_TAG_FLAG for its FLAG action.
 */
#define MX_FLOW_TAG_FLAG 0xffffffu
#define MX_MAX_MARK (MX_FLOW_TAG_FLAG - 2)

#define MX_TX_CHECKSUMS                                                 \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM | \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM)
#define MX_TX_TUNNEL_TSO (RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO)
#define MX_TX_OFFSETS_TSO                                                     \
	(RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO | RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO | \
	 RTE_ETH_TX_OFFLOAD_IP_TNL_TSO)
#define MX_TX_TSO (RTE_ETH_TX_OFFLOAD_TCP_TSO | MX_TX_TUNNEL_TSO | MX_TX_OFFSETS_TSO)

/* How an adapter finds the inner headers of the packets that it sends. */
struct mx_tx_tunnels {
	uint64_t parsed; /* the tunnels that the adapter parses itself, as _TNL_TSO offloads */
	bool only_ipv4; /* it parses them only if the outer header is IPv4 */
	bool mpls; /* it finds an IP header behind MPLS labels */
	bool offsets; /* a WQE can say where the headers are, for checksums */
	bool offsets_for_tso;
};

struct mx_hairpin_limits {
	uint16_t queues; /* of each direction; 0 if the adapter has none */
	uint8_t log_min_bytes; /* of a pair's buffer */
	uint8_t log_max_bytes;
	bool locks_buffers; /* an Rx queue can have device memory of its own */
	bool has_host_rings; /* a Tx queue's ring can lie in host memory */
};

/* The clock that an adapter stamps packets with, and schedules them by. */
struct mx_clock {
	uint32_t khz;
	/*
	 * A real-time clock has seconds in its upper half and nanoseconds in its lower, and so
	 * skips this many values each second. 0 for a free-running counter.
	 */
	uint32_t gap;
	off_t page; /* the mmap() offset of its register's page; 0 if the kernel hides that */
	size_t offset; /* of the register in that page */
};

/* What a mini CQE has besides the length. The numbers are those of rxq_cqe_comp_en. */
enum mx_mini_format {
	MX_MINI_HASH = 1,
	MX_MINI_MARK = 2,
	MX_MINI_TYPE = 4,
};

/* Added to such a number, this chooses the enhanced layout of compressed blocks. */
#define MX_ENHANCED_LAYOUT 0x80

/* What an adapter, or one of its ports, can do. */
struct mx_limits {
	uint16_t rx_queues;
	uint16_t tx_queues;
	uint16_t rx_descs;
	uint16_t tx_descs;
	uint16_t tx_segments;
	uint16_t rx_segments;
	uint16_t rss_table; /* entries, a power of two */
	uint16_t mtu;
	uint64_t rss_types;
	uint64_t rx_offloads; /* only the offloads that depend on the adapter */
	uint64_t tx_offloads;
	struct mx_tx_tunnels tx_tunnels;
	struct mx_hairpin_limits hairpin;
	struct mx_rule_limits rules[2]; /* for ingress and egress */
	uint16_t counter_bulk; /* how many flow counters one command allocates or reads */
	uint8_t vxlan_ports; /* how many UDP ports can be added for VXLAN */
	uint32_t tso_bytes; /* the longest packet to be segmented */
	struct mx_clock clock;
	uint32_t least_mbps; /* of a Tx queue's rate limit */
	uint32_t most_mbps; /* 0 without rate limits */
	bool bounds_bursts; /* a rate limit can have tx_burst_bound */
	bool takes_typical_size; /* and tx_typical_pkt_sz */
	rte_be32_t null_key; /* makes a receive segment discard its bytes; 0 if there is none */
	uint8_t log_min_strides; /* log2 of the fewest strides in a WQE; 0 without striding RQs */
	uint8_t log_min_stride_buffer;
	bool striding; /* the port may stride, and so deliver mbufs with external buffers */
	bool compresses;
	bool enhanced_layout;
	uint8_t mini_formats; /* the sum of the formats that it has besides MX_MINI_HASH */
	bool pads; /* a received frame can be padded to the end of its cache line */
	bool multi_packet; /* several packets can share a send WQE */
	bool masks_addresses; /* a filter can match part of an address */
	bool can_share;
	bool replaces_queues; /* RSS can be pointed at a new Rx queue while the port runs */
	bool always_shares; /* even a lone Rx queue uses a shared ring */
	bool crc_bars_decap; /* the adapter can keep the CRC or remove tunnels, but not both */
	bool echoes; /* the multicast that a port sends can come back to it */
	bool tunnels; /* on receive, the adapter parses VXLAN, and on mlx5 GRE too */
};

/* Adds the offloads of an adapter that computes checksums. tso_bytes is 0 if it lacks TSO. */
static inline void
mx_limits_add_checksums(struct mx_limits *limits, uint32_t tso_bytes, struct mx_tx_tunnels tunnels)
{
	limits->rx_offloads |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	limits->tx_offloads |= MX_TX_CHECKSUMS;
	limits->tx_tunnels = tunnels;
	limits->tso_bytes = tso_bytes;
	if (tunnels.parsed != 0 || tunnels.offsets)
		limits->tx_offloads |= RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;
	if (tso_bytes != 0)
		limits->tx_offloads |= RTE_ETH_TX_OFFLOAD_TCP_TSO | tunnels.parsed |
				       (tunnels.offsets_for_tso ? MX_TX_OFFSETS_TSO : 0);
}

#endif
