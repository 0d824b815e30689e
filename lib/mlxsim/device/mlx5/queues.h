/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion, send and receive queues, and the doorbell pages. */

#ifndef MLXSIM_DEVICE_MLX5_QUEUES_H
#define MLXSIM_DEVICE_MLX5_QUEUES_H

#include "caps.h"
#include "device/fault/fault.h"
#include "device/frame/packet.h"
#include "device/queue/srq.h"
#include "device/queue/suspicion.h"
#include "mailbox.h"

struct uar {
	struct object base;
	uint8_t *page; /* NULL if the front end traps each write */
	unsigned int slot; /* the page's index among those of its context */
	/* The queues whose doorbells are on this page, newest first. */
	LIST_HEAD(, sq) sqs;
	LIST_HEAD(, cq) cqs;
	uint64_t last_doorbell; /* for trapped writes */
};

struct cq {
	struct object base;
	struct window ring;
	struct window dbrec;
	unsigned int log_size;
	unsigned int log_stride;
	bool pads; /* an entry of 128 bytes is written whole */
	bool compresses;
	bool enhanced; /* the layout of compressed blocks */
	unsigned int mini_format;
	bool ignores_overrun;
	bool dead; /* after an overrun, or the loss of its memory */
	uint32_t producer;
	struct uar *uar;
	LIST_ENTRY(cq) on_uar;
	/* Events. */
	uint32_t eq;
	/* Moderation only bounds the delay of an event, and the model delays none. */
	uint16_t period;
	uint16_t count;
	uint8_t request[sizeof(uint32_t)]; /* the request that armed the CQ last */
	bool armed;
	bool has_fired;
	unsigned int fired_sequence;

	/* The compressed block that is being gathered. */
	const struct queue *source;
	uint8_t title[CQE_SIZE];
	uint8_t minis[MAX_MINI_CQES][MINI_SIZE];
	unsigned int in_block; /* frames */
	unsigned int gathered; /* those of them that are not written yet */
	uint16_t next_counter; /* the WQE counter or stride index that would continue the block */
	unsigned int wanted;
	unsigned int blocks;
};

/* The descriptors of a queue. */
struct wq {
	struct window ring;
	struct window dbrec;
	struct dma_agent agent;
	unsigned int log_size;
	unsigned int log_stride;
	uint16_t consumer;
};

/* What an SQ and an RQ have in common. */
struct queue {
	struct object base;
	struct wq wq; /* all zeros in an RQ that takes its WQEs from an RMP */
	struct cq *cq;
	struct hairpin *hairpin; /* NULL in an ordinary queue. A hairpin queue has no CQ. */
	enum side side;
	enum queue_state state;
	uint32_t user_index;
	bool flushes; /* In the error state, the queue completes its WQEs as flushed. */
	/* The ring or its doorbell record cannot be trusted, so not even a flush reads them. */
	bool stuck;
	bool state_is_cached; /* A real kernel changes the state, and does not ask for it first. */
	uint8_t settings[QC_SIZE]; /* the SQ, RQ or RMP context of the creating mailbox */
};

struct sq {
	union {
		struct object base;
		struct queue queue;
	};
	struct uar *uar;
	LIST_ENTRY(sq) on_uar;
	bool has_tis;
	bool takes_umr;
	bool needs_inline_l2;
	uint64_t unsignalled; /* the first bytes of the last WQE, if it had no completion; or 0 */
	uint16_t producer; /* the record as of the last doorbell */
	uint16_t last_dbrec;
	unsigned int sent; /* frames of the present WQE */
	uint64_t due_ns; /* when its rate limit allows the next WQE */
	bool throttled; /* That limit has kept WQEs waiting, and some still wait. */
	struct suspicion unrung;
};

struct counter {
	struct object base;
	uint32_t out_of_buffer;
};

struct rmp {
	struct object base;
	struct srq srq;
	struct dma_agent agent;
	size_t header_size; /* of a WQE, before its buffers */
	uint8_t settings[QC_SIZE]; /* the SQ, RQ or RMP context of the creating mailbox */
};

/* The state of a striding RQ. */
struct strides {
	uint32_t count; /* in each WQE; 0 in any other RQ */
	unsigned int log_size;
	unsigned int shift; /* of a frame from the start of its first stride */
	bool linked;
	uint16_t wqe; /* the present one: its index in a linked list, or else its count */
	uint32_t used; /* of the present WQE */
	uint8_t segments[1 << LOG_MAX_RQ_STRIDE]; /* the present WQE's buffers */
};

struct rq {
	union {
		struct object base;
		struct queue queue;
	};
	struct counter *counter;
	struct rmp *rmp;
	struct strides strides;
	struct session *session; /* of LRO, while one is open */
};

/* What the CQE of an LRO session says of its segments. */
struct merge {
	unsigned int segments;
	uint8_t min_ttl;
	bool pushed;
	bool has_timestamps;
	uint16_t payload_sum;
	/* These three are the latest. */
	uint16_t window;
	uint32_t acknowledged;
	uint64_t timestamps;
};

/* What steering has found out about a frame. */
struct steered {
	uint32_t flow_tag;
	uint32_t metadata;
	uint32_t hash;
	const struct packet *inner; /* of a tunnel, if the TIR has tunnel offload */
	const struct merge *merge; /* of a packet that LRO has made */
	bool hashed_ipv6;
	bool hashed_udp;
	bool hashed_destination_ip;
	bool hashed_destination_port;
};

extern struct object_class uar_class, cq_class, sq_class, rq_class, rmp_class, counter_class;
extern struct object_class umr_qp_class;
extern const struct srq_ops rq_shared_ops;

static inline uint8_t *
wq_entry(const struct wq *wq, uint32_t index)
{
	return wq->ring.addr + ((size_t)(index & ((1U << wq->log_size) - 1)) << wq->log_stride);
}

/* How many frames from the cable the CQE of a packet stands for. */
static inline unsigned int
cqe_frames(const uint8_t cqe[CQE_SIZE])
{
	return get(cqe, CQE_LRO_SEGMENTS) > 1 ? get(cqe, CQE_LRO_SEGMENTS) : 1;
}

/* The files below are listed from the lowest up: none calls a later one. */

/* arm.c */
void arm_init(struct cq *cq);
/* A CQ doorbell was written to the CQ's page. doorbell is NULL if it names another CQ. */
void arm_doorbell(struct cq *cq, const uint8_t *doorbell);
/* The same for a doorbell that the front end has trapped, so that none is lost. */
void arm_trapped(struct cq *cq, const uint8_t *doorbell);
/* The CQ has a new completion. Raises the CQ's event if the CQ is armed for it. */
void arm_completed(struct cq *cq, bool failed);

/* cqe.c */
/* Adds a CQE, without its owner bit, to the queue's CQ. A frame's CQE may wait for cq_flush(). */
void cq_push(const struct queue *queue, const uint8_t cqe[CQE_SIZE]);
/* Writes the CQEs that wait to be compressed. */
void cq_flush(struct cq *cq);

/* queue.c */
/* Puts a queue in the error state without a CQE, and raises the event that says so. */
void queue_fail(struct object *queue);
/* Fails a queue whose ring cannot be trusted. Returns false. */
bool queue_mark_stuck(struct queue *queue);
/* If a rule is broken, these two put the queue in the error state and return false. */
bool queue_reach(struct queue *queue);
bool queue_check_producer(struct queue *queue, uint16_t producer);
/* Fills in the fields that all of a queue's CQEs have. */
void queue_begin_cqe(const struct queue *queue, uint8_t cqe[CQE_SIZE], unsigned int opcode,
		     enum syndrome syndrome);
bool rq_has_wqe(struct queue *queue);
/* Counts a receive CQE, and passes it to the CQ. */
void rq_complete(const struct queue *queue, const uint8_t cqe[CQE_SIZE]);

/* wqe.c */
/* Sends the frames of a WQE that has been copied out of the ring. */
enum syndrome wqe_execute(struct sq *sq, const uint8_t *wqe, size_t size);
/* How many frames the WQE holds. A large send counts as one. */
unsigned int wqe_count_frames(const uint8_t *wqe);

/* send.c */
/*
 * A doorbell was written to the SQ's page. One that names another SQ may have overwritten this
 * SQ's.
 */
void sq_doorbell(struct sq *sq, bool named);
/* The control segment of a WQE that has run was also written to a BlueFlame register. */
void sq_blueflame(struct sq *sq, const uint8_t control[SEGMENT_SIZE]);
void sq_run(struct sq *sq);
/* Reads the SQ's doorbell record without breaking a rule, even if the record is stale. */
uint16_t sq_peek_dbrec(const struct sq *sq);
/* Reports WQEs that have had no doorbell. The program must not be in the middle of a post. */
void sq_check_rung(struct sq *sq);
/* How many frames have been posted and not yet sent. */
unsigned int sq_waiting_frames(const struct sq *sq);

/* stride.c */
bool strides_create(struct mailbox *mailbox, struct strides *strides, const uint8_t *context);
/* Returns false if there is no WQE. */
bool strides_receive(struct rq *rq, struct srq_frame *frame);
void strides_fail(struct rq *rq, enum syndrome syndrome);

/* receive.c */
void rq_receive(struct rq *rq, const struct packet *packet, const struct steered *steered);
void rq_flush(struct rq *rq);

/* uar.c */
/* Passes the doorbells that were written to a page on to the page's SQs and CQs. */
void uar_collect(struct uar *uar);
/* Takes a trapped write of 8 bytes, in memory's order. Returns whether it was an SQ's doorbell. */
bool uar_write(struct uar *uar, unsigned int at, uint64_t word);

/* event.c: fills in a zeroed EQE for an event of a CQ or a queue. */
void eqe_describe(uint8_t eqe[EQE_SIZE], const struct object *object, enum object_event event);

/* cq.c */
bool cq_create(struct mailbox *mailbox);
bool cq_modify(struct mailbox *mailbox);
bool cq_query(struct mailbox *mailbox);

/* wq.c */
bool wq_create(struct mailbox *mailbox, struct wq *wq, const uint8_t *context,
	       unsigned int log_min_stride, unsigned int log_max_stride, bool may_stride);
/* Puts the device's and the program's positions in the WQ context of a reply. */
void wq_report(uint8_t *context, uint16_t consumer, const struct window *dbrec, unsigned int word);
bool queue_create(struct mailbox *mailbox, enum side side);
/* Gives a new queue a ring of its own. */
bool queue_create_ring(struct mailbox *mailbox, unsigned int log_min_stride,
		       unsigned int log_max_stride);
void queue_reset(struct queue *queue);
/* Changes the queue's state. The caller applies the other changes that allowed_mask permits. */
bool queue_modify(struct mailbox *mailbox, uint64_t allowed_mask);
bool queue_query(struct mailbox *mailbox);
unsigned int queue_regions(const struct object *object, struct mlxsim_region *regions);

/* sq.c */
void sq_release(struct object *object);
/* Puts a new SQ's or QP's doorbell on a page. */
bool sq_attach(struct mailbox *mailbox, uint32_t uar);
bool sq_create(struct mailbox *mailbox);
bool sq_modify(struct mailbox *mailbox);

/* qp.c */
bool qp_create(struct mailbox *mailbox);
/* Takes the next step from reset towards RTS. */
bool qp_advance(struct mailbox *mailbox);
/* Goes to ERR or to reset. */
bool qp_stop(struct mailbox *mailbox);

/* rmp.c */
bool rmp_create(struct mailbox *mailbox);
bool rmp_query(struct mailbox *mailbox);

/* rq.c */
bool rq_create(struct mailbox *mailbox);
bool rq_modify(struct mailbox *mailbox);
bool counter_query(struct mailbox *mailbox);

#endif
