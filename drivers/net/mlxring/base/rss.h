/* SPDX-License-Identifier: BSD-3-Clause */

/* How frames are hashed and spread over queues. */

#ifndef MX_BASE_RSS_H
#define MX_BASE_RSS_H

#include "limits.h"

#define MX_RSS_KEY_SIZE 40
#define MX_MAX_RSS_TABLE RTE_ETH_RSS_RETA_SIZE_512

#define MX_RSS_IPV4 (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER)
#define MX_RSS_IPV6                                                                  \
	(RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | \
	 RTE_ETH_RSS_IPV6_EX)
#define MX_RSS_TYPES (MX_RSS_IPV4 | MX_RSS_IPV6 | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)
/* These narrow what the other types hash to the source or the destination. */
#define MX_RSS_ONE_SIDE                                                                \
	(RTE_ETH_RSS_L3_SRC_ONLY | RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_SRC_ONLY | \
	 RTE_ETH_RSS_L4_DST_ONLY)

/* A way to choose a queue: table[hash % table_size]. It has no padding. */
struct mx_rss {
	uint64_t types; /* 0 without a hash */
	uint16_t tunnel; /* 1 if the frames are tunnels, whose inner headers are to be reported */
	uint8_t inner; /* 1 to hash the inner headers, 0 for the outer ones */
	uint8_t symmetric; /* 1 to give both directions of a flow the same hash */
	uint32_t table_size; /* a power of two, or 0 to drop */
	uint8_t key[MX_RSS_KEY_SIZE];
	uint16_t table[MX_MAX_RSS_TABLE];
};

/* A hash class is the frames that are hashed over the same header fields, such as IPv4 TCP. */
struct mx_hash_class {
	uint64_t rss_types;
	uint8_t ip_version; /* 0: not hashed */
	uint8_t ip_protocol; /* 0: addresses only */
};

/* The narrowest classes come first; the last takes whatever is left. */
#define MX_HASH_CLASSES 7
extern const struct mx_hash_class mx_hash_classes[MX_HASH_CLASSES];

static inline bool
mx_hash_class_used(const struct mx_rss *rss, const struct mx_hash_class *class)
{
	return class->ip_version == 0 || (rss->types & class->rss_types) != 0;
}

extern const uint8_t mx_default_rss_key[MX_RSS_KEY_SIZE];

/* Unless the number of queues is a power of two, only a long table spreads frames evenly. */
static inline uint32_t
mx_rss_table_size(const struct mx_limits *limits, uint32_t queues)
{
	return rte_is_power_of_2(queues) ? queues : limits->rss_table;
}

#endif
