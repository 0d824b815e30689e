/* SPDX-License-Identifier: BSD-3-Clause */

/* Statistics. The extended ones are the adapter's memory totals, then the port's counters. */

#ifndef MX_ETHDEV_STATS_H
#define MX_ETHDEV_STATS_H

#include "ethdev.h"

/* stats.c */
/* The frames dropped because an Rx ring had no buffer, since the port was probed. */
uint64_t mx_stats_missed(struct rte_eth_dev *dev);
int mx_stats_read(struct rte_eth_dev *dev, struct mx_stats *stats);
int mx_stats_reset(struct rte_eth_dev *dev);

/* xstats.c */
/* Finds out which counters there are, and starts them at 0. */
void mx_xstats_init(struct rte_eth_dev *dev);
int mx_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room);
int mx_xstats_reset(struct rte_eth_dev *dev);
/* Reads only what every process shares. */
int mx_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names, unsigned int room);

#endif
