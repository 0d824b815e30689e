/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a family of adapters (mlx4 or mlx5) supplies for an adapter and its ports.
 *
 * Each struct of a family has the common struct as its first member. The common code allocates it,
 * zeroed, with the size given here. A function that fails has logged why, and has undone its work.
 * The tables of rx/, tx/ and steering/ follow the same rules.
 */

#ifndef MX_DEVICE_OPS_H
#define MX_DEVICE_OPS_H

#include <stdbool.h>

#include <infiniband/verbs.h>
#include <mlxring.h>

struct mx_adapter;
struct mx_port;

struct mx_device_ops {
	const char *name;
	enum mlxring_family id;
	bool needs_devx;
	bool relaxed_ordering; /* writes of packet data may pass each other on PCIe */
	size_t adapter_size;
	size_t port_size;
	const struct mx_hairpin_ops *hairpin; /* optional; see queue/hairpin.h */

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
	/* A running count of the frames dropped because an Rx ring had no buffer. Optional. */
	int (*missed)(struct mx_port *port, uint32_t *count);
	/* Makes the adapter return the frames that a port sends to its own addresses. Optional. */
	int (*loop_back)(struct mx_port *port, bool on);
};

#endif
