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
#include <mlxring.h>
#include <rte_ethdev.h>

#include "rx/rxq.h"

struct mx_adapter;
struct mx_port;
struct mx_rxq;
struct mx_txq;
struct mx_counters;

struct mx_family {
	const char *name;
	enum mlxring_family id;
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
	eth_tx_burst_t tx_scalar;
	eth_tx_burst_t tx_vector;

	/* What waits in a private queue or a group. Frames count only with this tag, if one is
	 * given. */
	struct mx_waiting (*rx_waiting)(const struct mx_rxq *rxq, rte_be32_t tag);
	/* The low 24 bits of the number of completions that the device has written. Only mlx5. */
	int (*rx_produced)(struct mx_port *port, struct mx_rxq *rxq);
	/* Prepares n completions at the tail for being passed over. Optional. */
	void (*rx_discard)(struct mx_rxq *rxq, uint32_t n);
	size_t cqe_status; /* the offset of the byte that makes a completion valid */
	uint32_t tx_signal_packets; /* for each completion, as in the stock driver */
	/* The index after a Tx queue's last good completion. */
	uint32_t (*tx_poll)(struct mx_txq *txq);
	/* Finishes all that the completions before that index stand for. */
	void (*tx_complete)(struct mx_txq *txq, uint32_t index);
	/* Sends a WQE that only asks for a completion. */
	void (*tx_signal)(struct mx_txq *txq);
	/* Returns the blocks of the posted WQE at this one, and adds it to *lost by mx_tx_lose().
	 */
	uint32_t (*tx_read_wqe)(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost);

	/* Create a queue's rings and objects, empty. An Rx queue is not ready; a Tx queue is. */
	int (*rxq_create)(struct mx_port *port, struct mx_rxq *rxq);
	int (*txq_create)(struct mx_port *port, struct mx_txq *txq);
	/* After a failure the device may still use the queue's buffers. A later call tries again.
	 */
	int (*rxq_destroy)(struct mx_port *port, struct mx_rxq *rxq);
	int (*txq_destroy)(struct mx_port *port, struct mx_txq *txq);

	/* Lets a private queue or a member receive, or resets it so that WQE 0 comes next. */
	int (*rxq_set_ready)(struct mx_port *port, struct mx_rxq *rxq, bool ready);
	/* The same for a Tx queue. A reset also moves cq_tail past every completion. */
	int (*txq_set_ready)(struct mx_port *port, struct mx_txq *txq, bool ready);
	/* Ends a Tx queue's sending, and tells mx_txq_sent_up_to() how far it got if it can. */
	void (*txq_halt)(struct mx_port *port, struct mx_txq *txq);
	/* Asks the device, and returns 1 or 0. NULL where every error has a completion. */
	int (*txq_is_in_error)(struct mx_port *port, struct mx_txq *txq);
	/* Changes a ready queue. Optional. */
	int (*rxq_strip_vlan)(struct mx_port *port, struct mx_rxq *rxq, bool strip);
	/* Discards the events of a private queue or a group; and asks for one more. */
	void (*rxq_disarm)(struct mx_rxq *rxq);
	void (*rxq_arm)(struct mx_port *port, struct mx_rxq *rxq);

	/* Attaches a member to its group's ring, not yet ready. Its completions will carry *tag. */
	int (*member_create)(struct mx_port *port, struct mx_rxq *member, uint32_t *tag);
	int (*member_destroy)(struct mx_port *port, struct mx_rxq *member);
	/* Asks the device. Returns 1 or 0. */
	int (*member_is_in_error)(struct mx_port *port, struct mx_rxq *member);
};

extern const struct mx_family mx4_family;
extern const struct mx_family mx5_family;

/* What shared memory holds in place of a pointer, since each process has its own tables. */
static inline const struct mx_family *
mx_family_by_id(enum mlxring_family id)
{
	return id == MLXRING_MLX4 ? &mx4_family : &mx5_family;
}

#endif
