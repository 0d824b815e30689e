/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Verbs objects. Like Linux's mlx5_ib, the model builds each one from the firmware objects that
 * DevX also creates. So verbs and DevX reach the same queues and meet the same rules.
 *
 * Reports name the part, and objects() of mlxsim.h counts the parts and pinned buffers too.
 * - A CQ has entries of 64 or 128 bytes, and may have timestamps and a completion channel.
 * - An SRQ is a linked RMP of up to 32,767 WQEs. A DevX RQ can name the SRQ's number as its RMP. A
 *   raw-packet QP on an SRQ can only send, and a rule for it gets EINVAL.
 * - A WQ is an RQ, and may have the FCS, strides, and VLAN stripping, which can change. An
 *   indirection table is an RQT.
 * - A raw-packet QP is a TIS and an SQ, and an RQ and a TIR. It may have the FCS, VLAN stripping
 *   and tunnel offload.
 * - An RSS QP is a TIR with a Toeplitz hash, and may have tunnel offload and the inner hash.
 */

#ifndef MLXSIM_PRELOAD_MLX5_COMPOSITE_H
#define MLXSIM_PRELOAD_MLX5_COMPOSITE_H

#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>

#include "device/mlx5/clock.h"
#include "device/mlx5/steering.h"
#include "preload/uverbs/uverbs.h"

#define MAX_PARTS 5
#define WQ_OFFLOADS                                                            \
	(IB_UVERBS_WQ_FLAGS_CVLAN_STRIPPING | IB_UVERBS_WQ_FLAGS_SCATTER_FCS | \
	 IB_UVERBS_WQ_FLAGS_PCI_WRITE_END_PADDING)

/* Every verbs object begins with this. */
struct composite {
	struct object base;
	struct object *parts[MAX_PARTS]; /* in the order of their creation */
	unsigned int part_count;
};

/* The program's addresses of a ring and of its doorbell record, and the ring's size. */
struct user_ring {
	uint64_t ring;
	uint64_t dbrec;
	unsigned int log_size;
	unsigned int log_stride;
	const struct mlx5_ib_create_wq *striding; /* or NULL */
};

/* The release() of every class of verbs object. */
void composite_release(struct object *object);
/* Ends a creating method: returns the new handle, or destroys the object if ret is an errno. */
int composite_finish(struct composite *composite, const struct request *request, uint16_t handle_id,
		     int ret);

static inline struct object *
last_part(const struct composite *composite)
{
	return composite->parts[composite->part_count - 1];
}

/* Linux gives a verbs queue the free-running clock if the adapter allows that. */
static inline enum stamp_format
verbs_stamp_format(const struct nic *nic)
{
	return nic->config->real_time_only ? STAMP_DEFAULT : STAMP_FREE_RUNNING;
}

/* Linux pins a ring before it finds that the adapter lacks something, so that error comes first. */
int refuse_after_pinning(struct composite *composite, const struct user_ring *ring,
			 const char *what);

/*
 * Both add a firmware object as a part, and return 0 or a negative errno. For add_part(), the
 * caller has filled in the mailbox except for its opcode. "ring" is NULL for a part without a ring.
 */
int add_part(struct composite *composite, enum opcode opcode, uint8_t *in, size_t length,
	     const struct user_ring *ring);
int add_rq(struct composite *composite, const struct object *pd, const struct composite *cq,
	   uint32_t user_index, const struct user_ring *ring, uint32_t wq_flags);

/* Fills in what an SQ's, RQ's or RMP's context says about its WQEs. */
void describe_wq(uint8_t *context, const struct object *pd, unsigned int type,
		 const struct user_ring *ring);
/* Takes the ring's size from a count of WQEs, which must be a power of two within the limit. */
int size_ring(struct user_ring *ring, uint32_t count);
int change_queue_state(struct queue *queue, enum queue_state from, enum queue_state to);
/*
 * Like change_queue_state(), and switches an RQ's VLAN stripping if wq_mask selects that. Linux
 * changes no other flag.
 */
int change_queue(struct queue *queue, enum queue_state from, enum queue_state to, uint32_t wq_flags,
		 uint32_t wq_mask);

#endif
