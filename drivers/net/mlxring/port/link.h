/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's link and its settings, and the events that tell of its link and of its removal. */

#ifndef MX_LINK_H
#define MX_LINK_H

#include <ethdev_driver.h>

struct mx_port;

struct mx_events {
	struct rte_intr_handle *verbs;
	struct rte_intr_handle *netlink;
	struct rte_intr_handle *queues;
	_Atomic uint64_t next_query; /* in timer cycles; see mx_is_removed() */
	struct rte_eth_link reported;
	bool removal_reported;
};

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

/* events.c */
int mx_events_open(struct rte_eth_dev *dev);
/* For a descriptor, other than the verbs device's, that is readable when a queue has failed. */
int mx_events_watch_queues(struct mx_port *port, int fd);
/* Waits for a callback of the port that runs on another thread. */
void mx_events_close(struct rte_eth_dev *dev);
int mx_is_removed(struct rte_eth_dev *dev);

#endif
