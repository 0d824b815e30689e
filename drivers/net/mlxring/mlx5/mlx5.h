/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx5 family's control path: ConnectX-4 and later, through DevX. */

#ifndef MX5_MLX5_H
#define MX5_MLX5_H

#include "cmd.h"
#include "port/port.h"
#include "rx.h"
#include "steering.h"
#include "tx.h"

struct mx5_caps {
	bool rmp;
	bool cyclic_rmp;
	bool enhanced_mpw;
	bool wqe_vlan_insert;
	bool software_parser;
	uint8_t vport_inline_mode;
	uint8_t inline_size; /* header bytes that must be inside each send WQE */
	uint8_t wqe_segs; /* the longest send WQE */
	/* An adapter with a real-time clock may refuse the other timestamp format. */
	bool sq_real_time;
	bool rq_real_time;
};

struct mx5_adapter {
	struct mx_adapter base;
	struct mx5_caps caps;
	uint32_t pdn;
	uint32_t eqn;
	struct mlx5dv_devx_uar *uar;
};

struct mx5_port {
	struct mx_port base;
	struct mx5_object transport_domain;
	struct mx5_object tis;
	struct mx5_object counters; /* optional */
	struct mlx5dv_devx_event_channel *errors; /* of its SQs and members */
	bool unwatched; /* a subscription to that channel has failed, and been logged */
	struct mx5_steering steering;
};

/* A device object and the memory it works in. */
struct mx5_ring {
	struct mlxring_ring memory;
	struct mx5_object object;
};

struct mx5_rxq_objects {
	struct mx5_rxq queue;
	struct mx5_ring cq;
	struct mx5_ring rq; /* a group's is its RMP, and a member's has no memory */
	uint32_t last_user_index;
	struct mlx5dv_devx_event_channel *channel;
	uint32_t events; /* read so far */
	bool strips_vlan; /* as the RQ was last told */
};

struct mx5_txq_objects {
	struct mx5_txq queue;
	struct mx5_ring cq;
	struct mx5_ring sq;
};

static inline struct mx5_port *
mx5_port(struct mx_port *port)
{
	return (struct mx5_port *)port;
}

static inline const struct mx5_adapter *
mx5_adapter_of(const struct mx_port *port)
{
	return (const struct mx5_adapter *)port->adapter;
}

/* caps.c */
int mx5_read_caps(struct mx5_adapter *adapter);

/* counters.c */
void mx5_counters_alloc(struct mx5_port *port);
int mx5_missed(struct mx_port *port, uint32_t *count);

/* umem.c */
int mx5_register_segment(void *adapter, void *addr, size_t size, void **cookie);
int mx5_register_dmabuf(void *adapter, int fd, size_t size, void **cookie);
int mx5_deregister_segment(void *adapter, void *cookie);

/* objects.c */
int mx5_cq_create(const struct mx5_adapter *adapter, uint32_t slots, bool compress,
		  const struct mx_home *home, struct mx5_ring *cq, struct mx_cq *view);
/* Completes a command for an object with a work queue, and sends it. */
int mx5_wq_create(const struct mx5_adapter *adapter, const char *action, rte_be32_t *in,
		  const struct mlxring_geometry *geometry, const struct mx_home *home,
		  struct mx5_ring *wq);
int mx5_ring_destroy(const struct mx_adapter *adapter, struct mx5_ring *ring);
int mx5_queue_destroy(const struct mx_adapter *adapter, struct mx5_ring *wq, struct mx5_ring *cq);

/* rq.c, sq.c */
int mx5_rxq_create(struct mx_port *port, struct mx_rxq *rxq);
int mx5_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq);
int mx5_rxq_set_ready(struct mx_port *port, struct mx_rxq *rxq, bool ready);
int mx5_rxq_strip_vlan(struct mx_port *port, struct mx_rxq *rxq, bool strip);
struct mx_waiting mx5_rx_waiting(const struct mx_rxq *rxq, rte_be32_t tag);
void mx5_rx_discard(struct mx_rxq *rxq, uint32_t n);
int mx5_rx_produced(struct mx_port *port, struct mx_rxq *rxq);
int mx5_member_create(struct mx_port *port, struct mx_rxq *member, uint32_t *tag);
int mx5_member_destroy(struct mx_port *port, struct mx_rxq *member);
int mx5_member_is_in_error(struct mx_port *port, struct mx_rxq *member);
int mx5_txq_create(struct mx_port *port, struct mx_txq *txq);
int mx5_txq_set_ready(struct mx_port *port, struct mx_txq *txq, bool ready);
int mx5_txq_destroy(struct mx_port *port, struct mx_txq *txq);
int mx5_txq_is_in_error(struct mx_port *port, struct mx_txq *txq);
void mx5_txq_halt(struct mx_port *port, struct mx_txq *txq);
uint32_t mx5_tx_read_wqe(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost);

/* events.c */
int mx5_events_open(struct mx_port *port, struct mx5_rxq_objects *objects);
void mx5_events_close(struct mx5_rxq_objects *objects);
void mx5_watch_queue(struct mx5_port *port, const struct mx5_object *queue);
void mx5_rxq_disarm(struct mx_rxq *rxq);
void mx5_rxq_arm(struct mx_port *port, struct mx_rxq *rxq);

/* ptype.c */
struct mx_headers mx5_headers(unsigned int class);

#endif
