/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx4 family's control path: ConnectX-3, through verbs, in memory that libmlxring supplies. */

#ifndef MX4_MLX4_H
#define MX4_MLX4_H

#include "burst.h"
#include "family.h"
#include "rx/ops.h"
#include "rx/rxq.h"
#include "steering.h"
#include "tx/ops.h"

struct mx4_adapter {
	struct mx_adapter base;
	bool loops_back; /* a VF, or a PF with VFs: its frames can be for another function */
	bool vf;
	bool vxlan_mode;
	/* The ring that the provider will ask for next, under the adapter's lock. */
	enum mlxring_kind next_kind;
	const struct mx_placement *next_placement;
	int refusal; /* the error if libmlxring could not provide the last ring */
};

/* A private ring has a CQ and a WQ, and a shared one a CQ and an SRQ. */
struct mx4_rx_objects {
	struct mx_rx_ring base;
	struct ibv_cq *cq;
	struct ibv_wq *wq;
	struct ibv_srq *srq;
	struct ibv_comp_channel *channel;
};

struct mx4_member {
	struct mx_member base;
	struct ibv_qp *qp;
	_Atomic bool took_last_wqe; /* set by ethdev/events.c, through the QP's context */
};

struct mx4_txq_objects {
	struct mx4_txq queue;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
};

static inline struct mx4_adapter *
mx4_adapter_of(const struct mx_port *port)
{
	return (struct mx4_adapter *)port->adapter;
}

/* caps.c */
int mx4_adapter_init(struct mx_adapter *adapter);
int mx4_port_init(struct mx_port *port);

/* allocator.c */
int mx4_install_allocator(struct mx4_adapter *adapter);
/* Call just before creating an object with a ring. */
void mx4_expect_ring(struct mx_port *port, enum mlxring_kind kind,
		     const struct mx_placement *placement);
int mx4_create_failed(struct mx_port *port, const char *what);

/* objects.c */
int mx4_cq_create(struct mx_port *port, uint32_t slots, const struct mx_placement *placement,
		  struct ibv_comp_channel *channel, struct ibv_cq **cq, struct mx_cq *view);
/* Creates a raw QP from attr's other fields, and takes it to a state. */
int mx4_qp_create(struct mx_port *port, struct ibv_qp_init_attr_ex *attr, enum ibv_qp_state state,
		  struct ibv_qp **qp);
/* Takes a QP from RESET to a later state. */
int mx4_qp_advance(struct mx_port *port, struct ibv_qp *qp, enum ibv_qp_state state);
int mx4_qp_reset(struct mx_port *port, struct ibv_qp *qp);
/* Logs that the provider built something other than libmlxring predicts. */
int mx4_unexpected(const struct mx_port *port, const char *ring);
/* Puts a QP in error, which flushes its WQEs. */
int mx4_qp_flush(struct mx_port *port, struct ibv_qp *qp);

/* rq.c, sq.c */
int mx4_rx_create(struct mx_port *port, struct mx_rx_ring *ring, bool strip);
int mx4_rx_destroy(struct mx_port *port, struct mx_rx_ring *ring);
int mx4_rx_set_ready(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
		     bool ready);
struct mx_waiting mx4_rx_waiting(const struct mx_rx_ring *ring, rte_be32_t member_id);
int mx4_member_create(struct mx_port *port, struct mx_member *member, bool strip, uint32_t *id);
int mx4_member_destroy(struct mx_port *port, struct mx_member *member);
int mx4_member_is_in_error(struct mx_port *port, struct mx_member *member);
int mx4_txq_create(struct mx_port *port, struct mx_txq *txq);
int mx4_txq_set_ready(struct mx_port *port, struct mx_txq *txq, bool ready);
int mx4_txq_destroy(struct mx_port *port, struct mx_txq *txq);
void mx4_txq_halt(struct mx_port *port, struct mx_txq *txq);
uint32_t mx4_tx_read_wqe(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost);

/* interrupts.c */
void mx4_rx_disarm(struct mx_rx_ring *ring);
void mx4_rx_arm(struct mx_port *port, struct mx_rx_ring *ring);

/* ptype.c */
struct mx_headers mx4_headers(unsigned int code);

#endif
