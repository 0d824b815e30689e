/* SPDX-License-Identifier: BSD-3-Clause */

/* The objects of the mlx4 family. Linux builds them all; a program only supplies their memory. */

#ifndef MLXSIM_MLX4_QUEUES_H
#define MLXSIM_MLX4_QUEUES_H

#include "fault/fault.h"
#include "frame/packet.h"
#include "layout.h"
#include "queue/srq.h"
#include "queue/suspicion.h"
#include "rules.h"
#include "uverbs/notifier.h"
#include "uverbs/qp_state.h"

/* What the family keeps for a context. */
struct uar {
	uint8_t *pages;
	uint8_t *trapped; /* the program's mapping of the first, if stores to it are trapped */
	/* What is left of the open range of WQ numbers. */
	uint32_t range_start;
	uint32_t range_next;
	uint32_t range_end;
};

struct arming {
	uint32_t record; /* as last read, big-endian */
	unsigned int command; /* 0 while it is not armed */
	uint32_t events;
	bool has_error;
	uint32_t error_end; /* the index after the last error CQE */
};

struct cq {
	struct object base;
	struct window ring;
	struct window record;
	unsigned int log_size;
	bool dead; /* after an overrun, or the loss of its memory */
	uint32_t producer;
	struct arming arming;
	struct notifier notifier;
};

struct ring {
	struct window window;
	struct cq *cq;
	unsigned int log_size;
	unsigned int log_stride;
	uint32_t consumer;
	bool stuck; /* Its memory cannot be trusted, so not even a flush reads it. */
};

struct shared_ring {
	struct object base;
	struct srq srq;
	struct dma_agent agent;
};

/* To the adapter, a WQ is a QP that never sends. */
struct qp {
	struct object base;
	struct dma_agent agent;
	enum qp_state state; /* as Linux last set it */
	bool failed; /* The adapter has since gone to ERR by itself. */
	unsigned int port;
	struct ring sq;
	uint32_t producer; /* the end of the valid send WQEs, as of the last doorbell */
	struct suspicion suspicion; /* of a flaw ahead of the producer */
	bool flaw_reported;
	struct ring rq; /* Only its CQ is set where there is an SRQ. */
	struct window record;
	struct shared_ring *shared;
	bool signals_all;
	/* Of a WQ. The adapter learns of its state only while RSS QPs use it. */
	unsigned int wq_state;
	unsigned int rss_users;
	bool keeps_fcs;
};

extern struct object_class mlx4_cq_class, mlx4_qp_class, mlx4_wq_class, mlx4_srq_class,
	mlx4_rss_class, mlx4_table_class;

static inline unsigned int
log2_up(uint32_t value)
{
	return value <= 1 ? 0 : 32 - __builtin_clz(value - 1);
}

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

/* uar.c */
int mlx4_uar_open(struct context *context);
void mlx4_uar_close(struct context *context);
/* Passes what was written to a context's pages on to its QPs. */
void mlx4_uar_collect(struct context *context);
/* The same after exactly one store, whose doorbell therefore counts for one QP. */
void mlx4_uar_collect_one(struct context *context);

/* trap.c */
void mlx4_trap_mapping(struct context *context, void *addr, uint64_t offset);

/* cq.c */
int mlx4_cq_create(struct request *request);
int mlx4_cq_destroy(struct request *request);
/* Takes a CQE without its owner bit. */
void mlx4_cq_push(struct cq *cq, const uint8_t cqe[CQE_SIZE]);
/* Makes a CQE that has only what all have. With a syndrome, the opcode is that of an error. */
void mlx4_cqe_begin(uint8_t cqe[CQE_SIZE], const struct qp *qp, unsigned int opcode,
		    enum syndrome syndrome);

/* arm.c */
/* Unless it is alone, a doorbell counts for every CQ of the context whose arm record is new. */
void mlx4_arm_doorbell(struct context *context, const uint32_t doorbell[2], bool alone);
/* Looks for a forgotten doorbell. The program is at rest, and its doorbells have been read. */
void mlx4_arm_watch(struct cq *cq);
void mlx4_arm_completion(struct cq *cq, bool error);

/* qp.c */
int mlx4_qp_create(struct request *request);
int mlx4_qp_modify(struct command *command);
int mlx4_qp_query(struct command *command);
/* The port that a QP gets as it leaves RESET. */
unsigned int mlx4_qp_choose_port(struct nic *nic, unsigned int asked);
/* These serve WQs too. The first rounds its arguments up to what the ring has. */
int mlx4_qp_size_rq(struct qp *qp, uint32_t *wqes, uint32_t *segments);
int mlx4_qp_pin(struct qp *qp, uint64_t buffer, uint64_t record);
void mlx4_qp_enter(struct qp *qp, enum qp_state state);
unsigned int mlx4_qp_regions(const struct object *object, struct mlxsim_region *regions);

/* wq.c */
int mlx4_wq_create(struct request *request);
int mlx4_wq_modify(struct command *command);
/* An RSS QP starts to use the WQ on a port. */
int mlx4_wq_attach(struct qp *wq, unsigned int port);

/* rss.c */
int mlx4_table_create(struct command *command);
int mlx4_rss_create(struct request *request);
int mlx4_rss_modify(struct object *object, const struct ib_uverbs_modify_qp *in);
void mlx4_rss_receive(const struct object *object, const struct packet *packet);

/* sq.c */
/* A doorbell was written to the QP's UAR. It named this QP, or may have overwritten one that did.
 */
void mlx4_sq_doorbell(struct qp *qp, bool named);
void mlx4_sq_check_blueflame(const struct qp *qp, const uint8_t *copy);
void mlx4_sq_run(struct qp *qp);
/* Before a QP changes state or goes, its doorbells must be read for what they were. */
void mlx4_sq_settle(struct qp *qp);
/* Counts the frames that a reset leaves unsent. */
void mlx4_sq_discard(const struct qp *qp);

/* wqe.c: sends the frame of a WQE that has been copied out of the ring. */
enum syndrome mlx4_wqe_execute(struct qp *qp, const uint8_t *wqe);

/* srq.c */
int mlx4_srq_create(struct request *request);

/* rq.c */
extern const struct srq_ops mlx4_shared_ops;
void mlx4_rq_receive(struct qp *qp, const struct packet *packet, uint32_t hash);
void mlx4_rq_flush(struct qp *qp);

/* flow.c */
int mlx4_flow_create(struct command *command);
void mlx4_flow_receive(struct nic *nic, const struct packet *packet);

#endif
