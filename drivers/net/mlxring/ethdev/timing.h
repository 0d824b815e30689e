/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's clock, and the rate limits of its Tx queues. */

#ifndef MX_ETHDEV_TIMING_H
#define MX_ETHDEV_TIMING_H

#include "ethdev.h"

/* Checks the devargs for scheduling and rates against the adapter, and finds its clock. */
int mx_timing_open(const struct mx_port *port);
int mx_read_clock(struct rte_eth_dev *dev, uint64_t *clock);
int mx_rate_set(struct rte_eth_dev *dev, uint16_t queue, uint32_t mbps);
int mx_rate_get(struct rte_eth_dev *dev, uint16_t queue, uint32_t *mbps);

#endif
