/* SPDX-License-Identifier: BSD-3-Clause */

#include "composite.h"

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "device/mlx5/firmware.h"
#include "preload/process/pin.h"

void
composite_release(struct object *object)
{
	struct composite *composite = (struct composite *)object;

	object_drop_uses(object);
	while (composite->part_count > 0) {
		struct object *part = composite->parts[--composite->part_count];

		part->composite = NULL;
		object_destroy(part);
	}
}

int
composite_finish(struct composite *composite, const struct request *request, uint16_t handle_id,
		 int ret)
{
	if (ret < 0)
		object_destroy(&composite->base);
	else
		attr_reply_handle(request, handle_id, composite->base.handle);
	return ret;
}

static int
pin(struct composite *composite, struct window pins[PIN_COUNT], const struct user_ring *ring)
{
	const int ret = window_pin_ring(&pins[PIN_RING], &composite->base, ring->ring,
					(size_t)1 << (ring->log_size + ring->log_stride));

	if (ret < 0)
		return ret;
	return window_pin_dbrec(&pins[PIN_RECORD], &composite->base, ring->dbrec, RECORD_SIZE);
}

int
refuse_after_pinning(struct composite *composite, const struct user_ring *ring, const char *what)
{
	struct window pins[PIN_COUNT];
	const int ret = pin(composite, pins, ring);

	return ret < 0 ? ret : refuse(EOPNOTSUPP, "the adapter lacks %s", what);
}

/* Issues a creating or modifying command, as the kernel. Returns 0 or a negative errno. */
static int
kernel_command(struct mailbox *mailbox)
{
	uint8_t reply[HEADER_SIZE] = {0};

	mailbox->out = reply;
	firmware_execute(mailbox);
	mailbox->out = NULL;
	if (mailbox->status == STATUS_OK)
		return 0;
	return mailbox->status == STATUS_LIMIT ? -ENOMEM : -EINVAL;
}

int
add_part(struct composite *composite, enum opcode opcode, uint8_t *in, size_t length,
	 const struct user_ring *ring)
{
	struct window pins[PIN_COUNT];
	struct mailbox mailbox = {
		.context = composite->base.context,
		.in = in,
		.in_length = length,
		.composite = &composite->base,
		.pins = pins,
	};
	int ret = ring != NULL ? pin(composite, pins, ring) : 0;

	set(in, IN_OPCODE, opcode);
	if (ret == 0)
		ret = kernel_command(&mailbox);
	if (ret != 0)
		return ret;
	composite->parts[composite->part_count++] = mailbox.object;
	mailbox.object->composite = &composite->base;
	object_use(&composite->base, mailbox.object);
	return 0;
}

void
describe_wq(uint8_t *context, const struct object *pd, unsigned int type,
	    const struct user_ring *ring)
{
	uint8_t *wq = field_at(context, QC_WQ);

	set(wq, WQ_TYPE, type);
	set(wq, WQ_PD, pd->number);
	set(wq, WQ_LOG_SIZE, ring->log_size);
	set(wq, WQ_LOG_STRIDE, ring->log_stride);
	set(wq, WQ_RING_UMEM, PIN_RING);
	set(wq, WQ_RECORD_UMEM, PIN_RECORD);
	if (ring->striding == NULL)
		return;
	set(wq, WQ_TYPE, WQ_TYPE_STRIDING);
	set(wq, WQ_LOG_STRIDE_COUNT,
	    ring->striding->single_wqe_log_num_of_strides - LOG_BASE_STRIDE_COUNT);
	set(wq, WQ_LOG_STRIDE_BYTES,
	    ring->striding->single_stride_log_num_of_bytes - LOG_MIN_STRIDE_BYTES);
	set(wq, WQ_TWO_BYTE_SHIFT, ring->striding->two_byte_shift_en != 0);
}

int
size_ring(struct user_ring *ring, uint32_t count)
{
	if (count == 0 || (count & (count - 1)) != 0 || count > 1 << LOG_MAX_WQ_SIZE)
		return refuse(EINVAL, "a queue of %u WQEs: not a power of two up to %u", count,
			      1 << LOG_MAX_WQ_SIZE);
	ring->log_size = __builtin_ctz(count);
	return 0;
}

static void
describe_offloads(uint8_t *context, uint32_t wq_flags)
{
	set(context, RQC_KEEP_VLAN, !(wq_flags & IB_UVERBS_WQ_FLAGS_CVLAN_STRIPPING));
	set(context, RQC_SCATTER_FCS, !!(wq_flags & IB_UVERBS_WQ_FLAGS_SCATTER_FCS));
}

int
add_rq(struct composite *composite, const struct object *pd, const struct composite *cq,
       uint32_t user_index, const struct user_ring *ring, uint32_t wq_flags)
{
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	uint8_t *context = in + CONTEXT_START;

	if (ring->log_stride < LOG_MIN_RQ_STRIDE || ring->log_stride > LOG_MAX_RQ_STRIDE)
		return refuse(EINVAL, "receive WQEs of 2^%u bytes", ring->log_stride);
	describe_offloads(context, wq_flags);
	set(context, RQC_FLUSH_IN_ERROR, 1);
	set(context, QC_TIMESTAMP_FORMAT, verbs_stamp_format(pd->nic));
	set(context, QC_USER_INDEX, user_index);
	set(context, QC_CQ, last_part(cq)->number);
	describe_wq(context, pd, WQ_TYPE_CYCLIC, ring);
	if (wq_flags & IB_UVERBS_WQ_FLAGS_PCI_WRITE_END_PADDING)
		set(field_at(context, QC_WQ), WQ_END_PADDING, END_PADDING_TO_LINE);
	return add_part(composite, CREATE_RQ, in, sizeof(in), ring);
}

int
change_queue_state(struct queue *queue, enum queue_state from, enum queue_state to)
{
	return change_queue(queue, from, to, 0, 0);
}

int
change_queue(struct queue *queue, enum queue_state from, enum queue_state to, uint32_t wq_flags,
	     uint32_t wq_mask)
{
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	struct mailbox mailbox = {
		.context = queue->base.context,
		.in = in,
		.in_length = sizeof(in),
	};

	set(in, IN_OPCODE, queue->side == SIDE_TX ? MODIFY_SQ : MODIFY_RQ);
	set(in, IN_NUMBER, queue->base.number);
	set(in, IN_PRESENT_STATE, from);
	set(in + CONTEXT_START, QC_STATE, to);
	if (wq_mask & IB_UVERBS_WQ_FLAGS_CVLAN_STRIPPING) {
		set(in, IN_MODIFY_MASK, MODIFY_RQ_KEEP_VLAN);
		describe_offloads(in + CONTEXT_START, wq_flags);
	}
	return kernel_command(&mailbox);
}
