/* SPDX-License-Identifier: BSD-3-Clause */

/* What a secondary's operations need of its attachment to a port. */

#ifndef MX_SECONDARY_H
#define MX_SECONDARY_H

#include "ipc.h"

extern struct eth_dev_ops mx_secondary_ops;

/* mx_ipc_request(), repeated while the primary is busy. */
int mx_secondary_ask(struct mx_message *message, int *fd);
/* Sets or clears this process's burst functions, as the primary's port now stands. */
void mx_secondary_follow(struct rte_eth_dev *dev);
bool mx_secondary_reaches_rings(uint16_t port_id);
/* Returns false if there was nothing to do. */
bool mx_secondary_detach(struct rte_eth_dev *dev);

#endif
