/* SPDX-License-Identifier: BSD-3-Clause */

/* Which frames a port receives, and how they are spread over its queues. */

#ifndef MX_STEER_H
#define MX_STEER_H

#include <sys/queue.h>

#include <rte_ethdev.h>

#define MX_RSS_KEY_SIZE 40
#define MX_MAX_MAC_ADDRS 1

#define MX_RSS_IPV4 (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER)
#define MX_RSS_IPV6                                                                  \
	(RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | \
	 RTE_ETH_RSS_IPV6_EX)
#define MX_RSS_TYPES (MX_RSS_IPV4 | MX_RSS_IPV6 | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)

struct mx_port;
struct rte_eth_dev;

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

/* What a family supplies. */
struct mx_steering_ops {
	size_t filter_size;

	/* Changes port->rss to what the adapter will really do. Optional. */
	void (*rss_adjust)(struct mx_port *port);
	/* What spreads frames over the started Rx queues, as port->rss says. */
	int (*rss_create)(struct mx_port *port);
	void (*rss_destroy)(struct mx_port *port);
	int (*filter_create)(struct mx_port *port, struct mx_filter *filter);
	void (*filter_destroy)(struct mx_filter *filter);
};

struct mx_steering {
	LIST_HEAD(, mx_filter) filters;
	bool active; /* the filters are in force */
};

/* Adds to info. Reads only what every process shares. */
void mx_steer_info(const struct mx_port *port, struct rte_eth_dev_info *info);
/* Frees what outlives a stop. */
void mx_steer_close(struct mx_port *port);
/* An Rx queue of a started port has a new device object. Makes all that named the old one follow.
 */
int mx_steer_retarget(struct mx_port *port, uint16_t queue);

int mx_promiscuous_on(struct rte_eth_dev *dev);
int mx_promiscuous_off(struct rte_eth_dev *dev);
int mx_all_multicast_on(struct rte_eth_dev *dev);
int mx_all_multicast_off(struct rte_eth_dev *dev);
int mx_rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int mx_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size);

#define MX_STEER_OPS                                                                              \
	.promiscuous_enable = mx_promiscuous_on, .promiscuous_disable = mx_promiscuous_off,       \
	.allmulticast_enable = mx_all_multicast_on, .allmulticast_disable = mx_all_multicast_off, \
	.rss_hash_conf_get = mx_rss_conf_get, .reta_query = mx_reta_query

int mx_rss_configure(struct mx_port *port);

/* The Rx queues must be started. */
int mx_steer_start(struct mx_port *port);
void mx_steer_stop(struct mx_port *port);

/* Brings the filters in line with the port's address and modes, or leaves them as they were. */
int mx_steer_update(struct mx_port *port);

#endif
