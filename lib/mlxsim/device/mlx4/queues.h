/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The objects of the mlx4 family. Linux builds them all; a program only supplies their memory.
 *
 * - A raw-packet QP goes through RESET, INIT, RTR and RTS. It receives from RTR on, and takes
 *   doorbells from RTS on. In ERR it flushes its own rings, and never an SRQ.
 * - An SRQ serves plain QPs, not WQs. Its doorbell record, like an RQ's, needs 4-byte alignment.
 * - A WQ's one flag is IBV_WQ_FLAGS_SCATTER_FCS. The adapter sees a WQ's change of state only while
 *   an RSS QP uses the WQ, so a reset at any other time keeps the old WQE counter. A WQ that is
 *   reset and made ready again restarts at WQE 0; meanwhile its share of the frames counts as
 *   rx_no_rule.
 * - The WQs of an indirection table have consecutive numbers, aligned to its size, so none can
 *   repeat. Tables may overlap.
 * - An RSS QP stops at RTR, and hashes with Toeplitz. Its hash fields come in pairs of source and
 *   destination, and ports need addresses.
 */

#ifndef MLXSIM_DEVICE_MLX4_QUEUES_H
#define MLXSIM_DEVICE_MLX4_QUEUES_H

#include "device/core/rules.h"
#include "device/fault/fault.h"
#include "device/frame/flowspec.h"
#include "device/queue/qp_state.h"
#include "device/queue/srq.h"
#include "device/queue/suspicion.h"
#include "layout.h"

/* A context's doorbell pages. The context's family_state points to this struct. */
struct uar {
	uint8_t *pages;
	LIST_HEAD(, qp) qps; /* newest first; WQs, which never send, are left out */
};

struct arming {
	uint32_t dbrec; /* as last read, big-endian */
	unsigned int command; /* 0 while the CQ is not armed */
	uint32_t events;
	bool has_error;
	uint32_t error_end; /* the index after the last error CQE */
};

struct cq {
	struct object base;
	struct window ring;
	struct window dbrec;
	unsigned int log_size;
	bool dead; /* after an overrun, or the loss of its memory */
	uint32_t producer;
	struct arming arming;
	bool has_listener; /* A completion channel takes its events. */
};

struct ring {
	struct window window;
	struct cq *cq;
	unsigned int log_size;
	unsigned int log_stride;
	uint32_t consumer;
	bool stuck; /* The ring's memory cannot be trusted, so not even a flush reads the ring. */
};

struct shared_ring {
	struct object base;
	struct srq srq;
	struct dma_agent agent;
};

/* To the adapter, a WQ is a QP that never sends. */
struct qp {
	struct object base;
	LIST_ENTRY(qp) on_uar;
	struct dma_agent agent;
	enum qp_state state; /* as Linux last set it */
	bool failed; /* The adapter has since gone to ERR by itself. */
	unsigned int port;
	struct ring sq;
	uint32_t producer; /* the end of the valid send WQEs, as of the last doorbell */
	struct suspicion suspicion; /* of a flaw ahead of the producer */
	bool flaw_reported;
	struct ring rq; /* With an SRQ, only rq.cq is set. */
	struct window dbrec;
	struct shared_ring *shared_ring;
	bool signals_all;
	/* For a WQ. Linux tells the adapter of a WQ's state only while RSS QPs use the WQ. */
	unsigned int wq_state;
	unsigned int rss_users;
	bool keeps_fcs;
};

struct table {
	struct object base;
	unsigned int size;
	struct qp *wqs[1 << LOG_MAX_TABLE_SIZE];
};

/* A QP that has no rings, and spreads frames over the WQs of a table. */
struct rss {
	struct object base;
	struct table *table;
	enum qp_state state;
	/* What goes into the hash: */
	bool ipv4, ipv6, tcp, udp;
	bool inner; /* the headers inside a tunnel, in place of the outer ones */
	uint8_t key[TOEPLITZ_KEY_SIZE];
};

struct flow {
	struct object base;
	struct flowspec spec;
};

extern struct object_class mlx4_cq_class, mlx4_qp_class, mlx4_wq_class, mlx4_srq_class,
	mlx4_rss_class, mlx4_table_class, mlx4_flow_class;

static inline uint8_t *
ring_entry(const struct ring *ring, uint32_t index)
{
	return ring->window.addr +
	       ((size_t)(index & ((1U << ring->log_size) - 1)) << ring->log_stride);
}

static inline enum qp_state
adapter_state(const struct qp *qp)
{
	return qp->failed ? QP_ERROR : qp->state;
}

/* Whether the adapter looks inside a frame that it receives. */
static inline bool
is_offloaded_tunnel(const struct nic *nic, const struct packet *packet)
{
	return packet->tunnel == TUNNEL_VXLAN && nic->config->vxlan;
}

/* The files below are listed from the lowest up: none calls a later one. */

/* arm.c */
/* A CQ doorbell was written to the CQ's UAR. doorbell is NULL if it names another CQ. */
void mlx4_arm_doorbell(struct cq *cq, const uint32_t doorbell[2]);
/* Reports an arm request that has had no doorbell. The program must not be in the middle of one. */
void mlx4_arm_watch(struct cq *cq);
void mlx4_arm_completion(struct cq *cq, bool error);

/* cq.c */
/* Writes a CQE, and gives it its owner bit. */
void mlx4_cq_push(struct cq *cq, const uint8_t cqe[CQE_SIZE]);
/* Fills in the fields that every CQE has. With a syndrome, the opcode becomes CQE_ERROR. */
void mlx4_cqe_begin(uint8_t cqe[CQE_SIZE], const struct qp *qp, unsigned int opcode,
		    enum syndrome syndrome);

/* wqe.c: sends the frame of a WQE that has been copied out of the ring. */
enum syndrome mlx4_wqe_execute(struct qp *qp, const uint8_t *wqe);

/* sq.c */
/*
 * A doorbell was written to the QP's UAR. One that names another QP may have overwritten this QP's.
 */
void mlx4_sq_doorbell(struct qp *qp, bool named);
void mlx4_sq_check_blueflame(const struct qp *qp, const uint8_t *copy);
/* Reports a missing doorbell or a stale WQE. at_rest says that no post can be under way. */
void mlx4_sq_watch(struct qp *qp, bool at_rest);
void mlx4_sq_run(struct qp *qp);
/* Counts the frames that a reset leaves unsent. */
void mlx4_sq_discard(const struct qp *qp);

/* rq.c */
extern const struct srq_ops mlx4_shared_ops;
void mlx4_rq_receive(struct qp *qp, const struct packet *packet, uint32_t hash);
void mlx4_rq_flush(struct qp *qp);

/* uar.c */
/* Passes the doorbells that were written to a context's pages on to its QPs and CQs. */
void mlx4_uar_collect(struct context *context);
/*
 * For use after exactly one store. No doorbell can have been lost, so only the named queue is rung.
 */
void mlx4_uar_collect_one(struct context *context);

/* qp.c */
/* Returns a QP in RESET without rings, or NULL if the adapter has no number left. */
struct qp *mlx4_qp_new(struct context *context);
/* Changes the state of a QP or a WQ. */
void mlx4_qp_enter(struct qp *qp, enum qp_state state);

/* rss.c */
void mlx4_rss_receive(const struct object *object, const struct packet *packet);

/* flow.c */
void mlx4_flow_receive(struct nic *nic, const struct packet *packet);

#endif
