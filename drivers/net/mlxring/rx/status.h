/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * These look at an Rx queue without taking anything from it. ethdev passes NULL for a queue that is
 * not set up.
 */

#ifndef MX_RX_STATUS_H
#define MX_RX_STATUS_H

#include <rte_power_intrinsics.h>

#include "rxq.h"

int mx_rxq_count(void *queue);
int mx_rxq_descriptor_status(void *queue, uint16_t offset);
int mx_rxq_monitor(void *queue, struct rte_power_monitor_cond *condition);

#endif
