/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port in several processes. A secondary must never follow a port's adapter pointer, or a pointer
 * to a table of operations, since both lead into the primary's private memory.
 */

#ifndef MX_ETHDEV_PROCESSES_H
#define MX_ETHDEV_PROCESSES_H

#include "base/ipc.h"
#include "ethdev.h"

/* messages.c */
/* Starts or stops answering for a port. Stopping makes every secondary release the port. */
void mx_primary_serve(struct rte_eth_dev *dev, bool serve);
/* Makes the secondaries set or clear their burst functions. */
void mx_primary_announce(struct mx_port *port, bool running);

/* primary.c */
int mx_primary_answer(struct rte_eth_dev *dev, struct mx_message *message, int *fd);

/* secondary.c */
/* Returns 1, or 0 if this driver has no port of that name in the primary, or a negative errno. */
int mx_secondary_attach(struct rte_device *device, const char *name, const struct eth_dev_ops *ops);
/* Returns false if this process was not attached to the port. */
bool mx_secondary_detach(struct rte_eth_dev *dev);
void mx_secondary_hear(const struct mx_message *message);
/* Sets or clears this process's burst functions, as the primary's port now stands. */
void mx_secondary_follow(struct rte_eth_dev *dev);
bool mx_secondary_reaches_rings(uint16_t port_id);

/* secondary_ops.c */
extern struct eth_dev_ops mx_secondary_ops;

#endif
