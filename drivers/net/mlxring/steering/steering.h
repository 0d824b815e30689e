/* SPDX-License-Identifier: BSD-3-Clause */

/* Which frames a port receives, and how they are spread over its queues. */

#ifndef MX_STEERING_H
#define MX_STEERING_H

#include <sys/queue.h>

#include <rte_ethdev.h>

#define MX_RSS_KEY_SIZE 40
#define MX_MAX_RSS_TABLE RTE_ETH_RSS_RETA_SIZE_512
#define MX_MAX_MAC_ADDRS 128
#define MX_MAX_MULTICAST_ADDRS 128

#define MX_RSS_IPV4 (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER)
#define MX_RSS_IPV6                                                                  \
	(RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | \
	 RTE_ETH_RSS_IPV6_EX)
#define MX_RSS_TYPES (MX_RSS_IPV4 | MX_RSS_IPV6 | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)

struct mx_port;
struct mx_steering_ops;
struct rte_eth_dev;
struct rte_flow_ops;

/* A way to choose a queue: table[hash % table_size]. Compared as bytes. */
struct mx_rss {
	uint64_t types; /* 0 without a hash */
	uint16_t tunnel; /* 1 if the frames are tunnels, whose inner headers are to be reported */
	uint16_t inner; /* 1 to hash those */
	uint32_t table_size; /* a power of two, or 0 to drop */
	uint8_t key[MX_RSS_KEY_SIZE];
	uint16_t table[MX_MAX_RSS_TABLE];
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

struct mx_multicast {
	uint32_t count;
	struct rte_ether_addr addrs[MX_MAX_MULTICAST_ADDRS];
};

LIST_HEAD(mx_rules, rte_flow);

/* Rules and targets last across a stop. Only their device objects go. */
struct mx_steering {
	struct mx_rules filters; /* the port's own rules */
	struct mx_rules flows; /* the application's */
	struct mx_rules retired; /* removed, but the adapter has refused to destroy some object */
	LIST_HEAD(, mx_target) targets; /* of the flows */
	void *filter_tree; /* for tsearch(), by match and target */
	struct mx_multicast multicast;
	int listener; /* the socket of vf.c */
	bool listens;
	bool watches; /* the alarm of interface.c is set */
	bool isolated;
	bool active; /* the rules are to be in force */
	/* A failed change of the rules, or of RSS, could not be undone in the adapter. */
	bool torn;
	bool rss_torn;
};

/* rules.c. The caller holds the adapter's lock, and the Rx queues have their device objects. */
int mx_steer_start(struct mx_port *port);
/*
 * An object that the adapter refuses to destroy keeps its handle, and may still name Rx queues.
 * The next stop, start or close tries again.
 */
int mx_steer_stop(struct mx_port *port);
/* An Rx queue has a new device object. Makes the tables that named the old one follow. */
int mx_steer_retarget(struct mx_port *port, uint16_t queue);
/* Stops, and frees what outlives a stop. After a failure it can be called again. */
int mx_steer_close(struct mx_port *port);
/* Gives up after a failed close. The kernel destroys the objects when the adapter is closed. */
void mx_steer_abandon(struct mx_port *port);
/* Adds to info. Reads only what every process shares. */
void mx_steer_info(const struct mx_port *port, struct rte_eth_dev_info *info);

/* filters.c */
/* Brings the filters in line with the port's settings, or leaves them as they were. */
int mx_steer_update(struct mx_port *port);
int mx_promiscuous_on(struct rte_eth_dev *dev);
int mx_promiscuous_off(struct rte_eth_dev *dev);
int mx_all_multicast_on(struct rte_eth_dev *dev);
int mx_all_multicast_off(struct rte_eth_dev *dev);
int mx_mac_add(struct rte_eth_dev *dev, struct rte_ether_addr *addr, uint32_t index, uint32_t pool);
void mx_mac_remove(struct rte_eth_dev *dev, uint32_t index);
int mx_mac_set(struct rte_eth_dev *dev, struct rte_ether_addr *addr);
int mx_multicast_set(struct rte_eth_dev *dev, struct rte_ether_addr *addrs, uint32_t count);
int mx_vlan_filter_set(struct rte_eth_dev *dev, uint16_t id, int on);

/* rss.c */
int mx_rss_configure(struct mx_port *port);
int mx_rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int mx_rss_conf_set(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int mx_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size);
int mx_reta_update(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size);

/* flow.c */
int mx_flow_ops(struct rte_eth_dev *dev, const struct rte_flow_ops **ops);

#endif
