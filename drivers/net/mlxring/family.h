/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What differs between adapter families. Each object of a family starts with the common struct,
 * and is allocated zeroed by the common code. A function that fails has logged why, and has
 * undone its work.
 */

#ifndef MX_FAMILY_H
#define MX_FAMILY_H

#include <stdbool.h>

#include <infiniband/verbs.h>
#include <rte_ethdev.h>

#include "ptype.h"

struct mx_adapter;
struct mx_port;
struct mx_rxq;
struct mx_txq;

struct mx_family {
	const char *name;
	bool needs_devx;
	size_t adapter_size;
	size_t port_size;
	size_t rxq_size;
	size_t txq_size;
	const struct mx_steering_ops *steering;

	bool (*serves)(struct ibv_device *device);
	/* Sets errno and logs nothing. */
	struct ibv_context *(*open_context)(struct ibv_device *device);
	/* Reads the capabilities, and fills in the limits. */
	int (*adapter_init)(struct mx_adapter *adapter);
	/* Optional. */
	void (*adapter_fini)(struct mx_adapter *adapter);
	/* libmlxring's hooks, with the adapter as argument. Optional. */
	int (*register_segment)(void *adapter, void *addr, size_t size, void **cookie);
	int (*register_dmabuf)(void *adapter, int fd, size_t size, void **cookie);
	int (*deregister_segment)(void *adapter, void *cookie);

	/* Adjusts the port's copy of the limits to its devargs. */
	int (*port_init)(struct mx_port *port);
	/* Optional. */
	void (*port_fini)(struct mx_port *port);
	/* Frames that met an empty ring, as a running count. Optional. */
	int (*missed)(struct mx_port *port, uint32_t *count);
	struct mx_headers (*headers)(unsigned int class);
	eth_rx_burst_t rx_scalar;
	eth_rx_burst_t rx_vector;
	eth_tx_burst_t tx_burst;

	/* Create a queue's rings and objects, ready and empty. */
	int (*rxq_create)(struct mx_port *port, struct mx_rxq *rxq);
	int (*txq_create)(struct mx_port *port, struct mx_txq *txq);
	/* After a failure the device may still use the queue's buffers. */
	int (*rxq_destroy)(struct mx_port *port, struct mx_rxq *rxq);
	int (*txq_destroy)(struct mx_port *port, struct mx_txq *txq);

	/* Attaches a member to its group's ring. Its completions will carry *tag. */
	int (*member_create)(struct mx_port *port, struct mx_rxq *member, uint32_t *tag);
	void (*member_destroy)(struct mx_port *port, struct mx_rxq *member);
};

extern const struct mx_family mx4_family;
extern const struct mx_family mx5_family;

#endif
