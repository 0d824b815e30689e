/* SPDX-License-Identifier: BSD-3-Clause */

/* A port as ethdev has it: its identity, its queues, its steering, its events and its counts. */

#ifndef MX_ETHDEV_ETHDEV_H
#define MX_ETHDEV_ETHDEV_H

#include "compat.h"
#include "families.h"
#include "rx/recovery.h"
#include "steering/steering.h"

#define MX_MAX_XSTATS 64

struct mx_queues {
	/* Rx queues of a running port that ethdev has released. Each stays until it is replaced. */
	LIST_HEAD(, mx_rxq) released_rx;
	/* The same for Tx, and also released queues that the adapter would not destroy. */
	LIST_HEAD(, mx_txq) released_tx;
	/*
	 * Some queues have device objects. While this is false, ethdev may reallocate its arrays of
	 * queues without the adapter's lock, so other threads must not read the arrays.
	 */
	bool in_use;
};

struct mx_events {
	struct rte_intr_handle *verbs;
	struct rte_intr_handle *netlink;
	struct rte_intr_handle *queues;
	_Atomic uint64_t next_query; /* in timer cycles; see mx_is_removed() */
	struct rte_eth_link reported;
	bool removal_reported;
};

struct mx_aging {
	bool is_watched; /* the alarm is set */
	bool has_told; /* the application has had an event, and not yet asked for the aged rules */
};

struct mx_port_stats {
	uint64_t missed; /* widened to 64 bits; the low half is the device's latest count */
	uint64_t missed_origin;
	struct mx_counters former_rx; /* what queues had counted when they were freed */
	struct mx_counters former_tx;
	uint64_t xstats_offered; /* a bit for each counter that this port has */
	uint64_t xstats_origins[MX_MAX_XSTATS];
	/* The latest answers to a secondary process, which are too long for a message */
	struct mx_stats answer;
	struct rte_eth_xstat xstats_answer[MX_MAX_XSTATS];
};

/* An ethdev's private data. */
struct mx_ethdev {
	/*
	 * Every word points to this array, which marks the port as ours in any process.
	 *
	 * The array also protects the primary from a secondary that lacks the front end. The stock
	 * driver in that secondary takes the port for its own, and asks the stock driver in the
	 * primary for the adapter's descriptor. That driver reads this struct as its own and
	 * follows pointers. They all lead back here, so it finds a bad descriptor instead of
	 * crashing.
	 */
	const void *mirror[512];
	struct mx_rx rx;
	struct mx_queues queues;
	struct mx_steering steering;
	struct mx_aging aging;
	struct mx_events events;
	struct mx_port_stats stats;
	struct mx_port port; /* last, since a family's port struct extends it */
};

static inline struct mx_ethdev *
mx_ethdev_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

/* For any port that has been allocated, also by another driver. */
static inline bool
mx_is_ours(const struct rte_eth_dev *dev)
{
	const struct mx_ethdev *eth = mx_ethdev_of(dev);

	return eth != NULL && eth->mirror[0] == eth->mirror;
}

static inline struct mx_port *
mx_port_of(const struct rte_eth_dev *dev)
{
	return &mx_ethdev_of(dev)->port;
}

static inline struct mx_steering *
mx_steering_of(const struct rte_eth_dev *dev)
{
	return &mx_ethdev_of(dev)->steering;
}

static inline struct rte_eth_dev *
mx_dev_of(const struct mx_port *port)
{
	return &rte_eth_devices[port->data->port_id];
}

static inline void
mx_lock(const struct rte_eth_dev *dev)
{
	pthread_mutex_lock(&mx_port_of(dev)->adapter->lock);
}

static inline void
mx_unlock(const struct rte_eth_dev *dev)
{
	pthread_mutex_unlock(&mx_port_of(dev)->adapter->lock);
}

/* Yields the value of a call, which is made under the adapter's lock. */
#define MX_LOCKED(dev, call)                    \
	__extension__({                         \
		__typeof__(call) locked_result; \
                                                \
		mx_lock(dev);                   \
		locked_result = (call);         \
		mx_unlock(dev);                 \
		locked_result;                  \
	})

/* port.c */
extern const struct eth_dev_ops mx_dev_ops;
/* Makes an ethdev, whose port has its identity and its adapter, ready for use. */
int mx_ethdev_open(struct rte_eth_dev *dev);

/* link.c */
/* Brings dev->data->dev_link up to date. */
int mx_link_read(struct rte_eth_dev *dev);
/* With wait, calls read until the link of a started port is up, for some seconds. */
int mx_link_wait(struct rte_eth_dev *dev, bool wait, int (*read)(struct rte_eth_dev *dev));
int mx_link_update(struct rte_eth_dev *dev, int wait);
int mx_link_up(struct rte_eth_dev *dev);
int mx_link_down(struct rte_eth_dev *dev);
int mx_flow_ctrl_get(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf);
int mx_flow_ctrl_set(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf);
/* Runs an ethtool command that reads something, in any process. A failure is not logged. */
int mx_ethtool_get(const struct rte_eth_dev *dev, void *command, size_t size);

/* physical.c */
int mx_module_info(struct rte_eth_dev *dev, struct rte_eth_dev_module_info *info);
int mx_module_eeprom(struct rte_eth_dev *dev, struct rte_dev_eeprom_info *wanted);
int mx_fec_capability(struct rte_eth_dev *dev, struct rte_eth_fec_capa *speeds, unsigned int room);
int mx_fec_get(struct rte_eth_dev *dev, uint32_t *mode);
int mx_fec_set(struct rte_eth_dev *dev, uint32_t allowed);

/* events.c */
int mx_events_open(struct rte_eth_dev *dev);
/* Call after creating queues. Watches the port's error_fd, if the family has set one. */
void mx_events_watch_queues(struct rte_eth_dev *dev);
/* Waits if one of the port's callbacks is running on another thread. */
void mx_events_close(struct rte_eth_dev *dev);
int mx_is_removed(struct rte_eth_dev *dev);

/* filters.c */
int mx_promiscuous_on(struct rte_eth_dev *dev);
int mx_promiscuous_off(struct rte_eth_dev *dev);
int mx_all_multicast_on(struct rte_eth_dev *dev);
int mx_all_multicast_off(struct rte_eth_dev *dev);
int mx_mac_add(struct rte_eth_dev *dev, struct rte_ether_addr *addr, uint32_t index, uint32_t pool);
void mx_mac_remove(struct rte_eth_dev *dev, uint32_t index);
int mx_mac_set(struct rte_eth_dev *dev, struct rte_ether_addr *addr);
int mx_multicast_set(struct rte_eth_dev *dev, struct rte_ether_addr *addrs, uint32_t count);
int mx_vlan_filter_set(struct rte_eth_dev *dev, uint16_t id, int on);
int mx_filters_isolate(struct rte_eth_dev *dev, bool isolated);

/* vlan.c */
int mx_vlan_offload_set(struct rte_eth_dev *dev, int changed);
void mx_vlan_strip_queue(struct rte_eth_dev *dev, uint16_t queue, int on);

/* rss.c */
int mx_rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int mx_rss_conf_set(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int mx_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size);
int mx_reta_update(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size);

/* flow.c */
int mx_flow_ops(struct rte_eth_dev *dev, const struct rte_flow_ops **ops);
/* Waits if the callbacks for aged rules are running on another thread. */
void mx_aging_close(struct rte_eth_dev *dev);

/* tunnel_ports.c */
int mx_tunnel_port_add(struct rte_eth_dev *dev, struct rte_eth_udp_tunnel *tunnel);
int mx_tunnel_port_delete(struct rte_eth_dev *dev, struct rte_eth_udp_tunnel *tunnel);

#endif
