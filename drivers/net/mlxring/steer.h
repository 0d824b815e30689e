/* SPDX-License-Identifier: BSD-3-Clause */

/* Which frames a port receives, and how they are spread over its queues. */

#ifndef MX_STEER_H
#define MX_STEER_H

#include <sys/queue.h>

#include <rte_ethdev.h>

#define MX_RSS_KEY_SIZE 40

#define MX_RSS_IPV4 (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER)
#define MX_RSS_IPV6                                                                  \
	(RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | \
	 RTE_ETH_RSS_IPV6_EX)
#define MX_RSS_TYPES (MX_RSS_IPV4 | MX_RSS_IPV6 | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)

struct mx_port;

struct mx_rss {
	uint64_t types; /* 0 without RSS */
	uint16_t table_size; /* a power of two; entry i names queue i modulo the queue count */
	uint8_t key[MX_RSS_KEY_SIZE];
};

/* A hash covers one set of header fields, so each set has its own class of frames. */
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

struct mx_mac_match {
	struct rte_ether_addr addr;
	struct rte_ether_addr mask;
};

/* Accepts frames by destination. A family's own filter starts with this. */
struct mx_filter {
	LIST_ENTRY(mx_filter) link;
	struct mx_mac_match match;
};

int mx_rss_configure(struct mx_port *port);

/* The Rx queues must be started. */
int mx_steer_start(struct mx_port *port);
void mx_steer_stop(struct mx_port *port);

/* Brings the filters in line with the port's address and modes, or leaves them as they were. */
int mx_steer_update(struct mx_port *port);

#endif
