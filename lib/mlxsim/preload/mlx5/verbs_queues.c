/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs CQs, SRQs, WQs and indirection tables. Each is one firmware object. */

#include <errno.h>
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>

#include "composite.h"
#include "methods.h"
#include "preload/process/caller.h"
#include "preload/uverbs/events.h"
#include "preload/uverbs/wq.h"

struct verbs_wq {
	struct composite composite;
	uint32_t state; /* as MODIFY_WQ last set it; an error in the data path does not change it */
};

#define VERBS_CLASS(title, type, structure, log_limit)                                      \
	{                                                                                   \
		.name = "verbs " title, .kind = (type), .size = sizeof(structure),          \
		.first_number = 1, .limit = 1 << (log_limit), .release = composite_release, \
	}

static struct object_class verbs_cq_class =
	VERBS_CLASS("CQ", KIND_CQ, struct composite, LOG_MAX_CQ);
static struct object_class verbs_srq_class =
	VERBS_CLASS("SRQ", KIND_SRQ, struct composite, LOG_MAX_RMP);
static struct object_class verbs_wq_class = VERBS_CLASS("WQ", KIND_WQ, struct verbs_wq, LOG_MAX_RQ);
static struct object_class table_class =
	VERBS_CLASS("indirection table", KIND_TABLE, struct composite, LOG_MAX_RQT);

/* The exponent of the first power of two above the value. */
static unsigned int
log_above(uint32_t value)
{
	return value == 0 ? 0 : 32 - __builtin_clz(value);
}

/* Returns firmware's number for a format of mini CQEs, or -1. */
static int
mini_format(unsigned int asked)
{
	switch (asked) {
	case MLX5_IB_CQE_RES_FORMAT_HASH:
		return MINI_FORMAT_HASH;
	case MLX5_IB_CQE_RES_FORMAT_CSUM:
		return MINI_FORMAT_CHECKSUM;
	case MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX:
		return MINI_FORMAT_INDEX;
	default:
		return -1;
	}
}

static int
add_cq(struct composite *cq, const struct request *request, const struct mlx5_ib_create_cq *asked)
{
	const uint32_t flags = attr_number(request, UVERBS_ATTR_CREATE_CQ_FLAGS);
	const uint32_t vector = attr_number(request, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR);
	const int format = asked->cqe_comp_en ? mini_format(asked->cqe_comp_res_format) : 0;
	const struct nic_config *config = request->context->nic->config;
	const bool wide = asked->cqe_size == 2 * CQE_SIZE;
	const bool pads = asked->flags & MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD;
	const struct user_ring ring = {asked->buf_addr, asked->db_addr,
				       log_above(attr_number(request, UVERBS_ATTR_CREATE_CQ_CQE)),
				       LOG_CQE_SIZE + wide, NULL};
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	uint8_t *context = in + HEADER_SIZE;

	if (ring.log_size > LOG_MAX_CQ_SIZE || vector >= COMPLETION_VECTORS ||
	    (asked->cqe_size != CQE_SIZE && !wide))
		return refuse(EINVAL, "a CQ of 2^%u entries of %u bytes on vector %u",
			      ring.log_size, asked->cqe_size, vector);
	if ((flags &
	     ~(IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN | IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)) ||
	    (asked->flags & ~MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD) !=
		    MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX)
		return refuse(EOPNOTSUPP, "a CQ with these flags is not modelled");
	if (asked->cqe_comp_en && ((wide && !has_later_compression(config)) || format < 0))
		return refuse_after_pinning(cq, &ring, "compression of this size or format");
	if (pads && !(wide && can_pad_cqes(config)))
		return refuse_after_pinning(cq, &ring, "padding of CQEs of this size");
	set(context, CQC_ENTRY_SIZE, pads ? ENTRY_128_PADDED : wide);
	set(context, CQC_IGNORE_OVERRUN, !!(flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN));
	set(context, CQC_COMPRESSION, asked->cqe_comp_en);
	set(context, CQC_MINI_FORMAT, format);
	set(context, CQC_LOG_SIZE, ring.log_size);
	set(context, CQC_UAR, asked->uar_page_index);
	set(context, CQC_EQN, FIRST_EQN + vector);
	set(context, CQC_RECORD_UMEM, PIN_RECORD);
	set(in, CREATE_CQ_RING_UMEM, PIN_RING);
	return add_part(cq, CREATE_CQ, in, sizeof(in), &ring);
}

int
verbs_create_cq(struct request *request)
{
	const struct verbs_command provider = provider_parts(request);
	struct composite *cq = object_create(request->context, &verbs_cq_class);
	struct mlx5_ib_create_cq asked;
	int ret;

	if (cq == NULL)
		return -ENOMEM;
	buffer_read(provider.provider_in, &asked, sizeof(asked));
	ret = add_cq(cq, request, &asked);
	if (ret == 0)
		ret = notifier_open(&listeners_of(last_part(cq))->notifier, request);
	if (ret == 0) {
		const struct cq *part = (const struct cq *)last_part(cq);
		const struct mlx5_ib_create_cq_resp reply = {.cqn = part->base.number};
		const uint32_t entries = (1U << part->log_size) - 1;

		buffer_write(provider.provider_out, &reply, sizeof(reply));
		attr_reply(request, UVERBS_ATTR_CREATE_CQ_RESP_CQE, &entries, sizeof(entries));
	}
	return composite_finish(cq, request, UVERBS_ATTR_CREATE_CQ_HANDLE, ret);
}

int
verbs_destroy_cq(struct request *request)
{
	struct composite *cq =
		attr_object(request, UVERBS_ATTR_DESTROY_CQ_HANDLE, UVERBS_OBJECT_CQ);
	struct cq *part;

	if (cq == NULL)
		return refuse(EINVAL, "CQ_DESTROY of an unknown CQ");
	part = (struct cq *)last_part(cq);
	/* An arm request that is still unread may add an event to the count. */
	uar_collect(part->uar);
	return notifier_destroy_cq(&listeners_of(&part->base)->notifier, request, &cq->base);
}

/*
 * Linux makes an SRQ a linked RMP (create_srq_split() in srq_cmd.c), and computes the size itself.
 */
static int
add_rmp(struct composite *srq, const struct request *request, uint32_t segments)
{
	const struct object *pd =
		attr_object(request, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, UVERBS_OBJECT_PD);
	const uint32_t wqes = attr_number(request, UVERBS_ATTR_CREATE_SRQ_MAX_WR);
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	struct mlx5_ib_create_srq asked;
	struct user_ring ring;

	buffer_read(provider_parts(request).provider_in, &asked, sizeof(asked));
	if (attr_number(request, UVERBS_ATTR_CREATE_SRQ_TYPE) != IB_UVERBS_SRQT_BASIC ||
	    asked.flags != 0)
		return refuse(EOPNOTSUPP, "only basic SRQs without signatures are modelled");
	if (pd == NULL || wqes >= 1 << LOG_MAX_WQ_SIZE || segments > MAX_SRQ_SEGMENTS)
		return refuse(EINVAL, "an SRQ of %u WQEs with %u segments, or with an unknown PD",
			      wqes, segments);
	ring = (struct user_ring){asked.buf_addr, asked.db_addr, log_above(wqes),
				  LOG_MIN_RQ_STRIDE + log_above(segments > 0 ? segments : 1), NULL};
	set(in + CONTEXT_START, QC_STATE, STATE_READY);
	describe_wq(in + CONTEXT_START, pd, WQ_TYPE_LINKED, &ring);
	return add_part(srq, CREATE_RMP, in, sizeof(in), &ring);
}

int
verbs_create_srq(struct request *request)
{
	const uint32_t segments = attr_number(request, UVERBS_ATTR_CREATE_SRQ_MAX_SGE);
	struct composite *srq = object_create(request->context, &verbs_srq_class);
	int ret;

	if (srq == NULL)
		return -ENOMEM;
	ret = add_rmp(srq, request, segments);
	if (ret == 0) {
		const struct rmp *rmp = (const struct rmp *)last_part(srq);
		const struct mlx5_ib_create_srq_resp reply = {.srqn = rmp->base.number};
		const uint32_t wqes = (1U << rmp->srq.log_size) - 1;

		buffer_write(provider_parts(request).provider_out, &reply, sizeof(reply));
		attr_reply(request, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, &wqes, sizeof(wqes));
		attr_reply(request, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, &segments,
			   sizeof(segments));
	}
	return composite_finish(srq, request, UVERBS_ATTR_CREATE_SRQ_HANDLE, ret);
}

static bool
has_valid_strides(const struct mlx5_ib_create_wq *asked, const struct nic_config *config)
{
	return asked->single_stride_log_num_of_bytes >= LOG_MIN_STRIDE_BYTES &&
	       asked->single_stride_log_num_of_bytes <= LOG_MAX_STRIDE_BYTES &&
	       asked->single_wqe_log_num_of_strides >= log_min_stride_count(config) &&
	       asked->single_wqe_log_num_of_strides <= LOG_MAX_STRIDE_COUNT;
}

static int
add_wq(struct composite *wq, const struct request *request)
{
	const struct object *pd =
		attr_object(request, UVERBS_ATTR_CREATE_WQ_PD_HANDLE, UVERBS_OBJECT_PD);
	const struct composite *cq =
		attr_object(request, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, UVERBS_OBJECT_CQ);
	const uint32_t flags = attr_number(request, UVERBS_ATTR_CREATE_WQ_FLAGS);
	struct mlx5_ib_create_wq asked;
	struct user_ring ring;
	int ret;

	buffer_read(provider_parts(request).provider_in, &asked, sizeof(asked));
	if (pd == NULL || cq == NULL)
		return refuse(EINVAL, "a WQ with an unknown PD or CQ");
	if ((flags & IB_UVERBS_WQ_FLAGS_DELAY_DROP) && !caller_is_capable(CAP_SYS_RAWIO))
		return refuse(EPERM, "a WQ with delay drop, without CAP_SYS_RAWIO");
	if (asked.flags != 0 || (asked.comp_mask & ~MLX5_IB_CREATE_WQ_STRIDING_RQ))
		return refuse(EOPNOTSUPP, "a WQ with signatures is not modelled");
	if (asked.comp_mask != 0 && !has_valid_strides(&asked, pd->nic->config))
		return refuse(EINVAL, "a WQ with 2^%u strides of 2^%u bytes",
			      asked.single_wqe_log_num_of_strides,
			      asked.single_stride_log_num_of_bytes);
	ring = (struct user_ring){asked.buf_addr, asked.db_addr, 0, asked.rq_wqe_shift,
				  asked.comp_mask != 0 ? &asked : NULL};
	ret = size_ring(&ring, asked.rq_wqe_count);
	if (ret == 0 && (flags & ~WQ_OFFLOADS))
		return refuse_after_pinning(wq, &ring, "delay drop");
	return ret < 0 ? ret : add_rq(wq, pd, cq, asked.user_index, &ring, flags);
}

int
verbs_create_wq(struct request *request)
{
	const struct mlx5_ib_create_wq_resp reply = {.response_length = sizeof(reply)};
	const uint32_t wqes = attr_number(request, UVERBS_ATTR_CREATE_WQ_MAX_WR);
	const uint32_t segments = attr_number(request, UVERBS_ATTR_CREATE_WQ_MAX_SGE);
	struct composite *wq = object_create(request->context, &verbs_wq_class);
	int ret;

	if (wq == NULL)
		return -ENOMEM;
	ret = events_bind(&wq->base, request, UVERBS_ATTR_CREATE_WQ_USER_HANDLE,
			  UVERBS_ATTR_CREATE_WQ_EVENT_FD);
	if (ret == 0)
		ret = add_wq(wq, request);
	if (ret == 0) {
		buffer_write(provider_parts(request).provider_out, &reply, sizeof(reply));
		attr_reply(request, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, &wqes, sizeof(wqes));
		attr_reply(request, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, &segments,
			   sizeof(segments));
		attr_reply(request, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, &last_part(wq)->number,
			   sizeof(uint32_t));
	}
	return composite_finish(wq, request, UVERBS_ATTR_CREATE_WQ_HANDLE, ret);
}

static enum queue_state
firmware_state(uint32_t state)
{
	return state == WQ_ERROR ? STATE_ERROR : state;
}

int
verbs_modify_wq(struct verbs_command *command)
{
	struct ib_uverbs_ex_modify_wq in;
	struct verbs_wq *wq = wq_read_command(command, &in);
	struct wq_change change;
	int ret;

	if (wq == NULL)
		return -EINVAL;
	if (!(in.attr_mask & WQ_ATTRIBUTE_FLAGS))
		in.flags_mask = 0;
	if (in.attr_mask & ~(WQ_ATTRIBUTE_STATE | WQ_ATTRIBUTE_PRESENT_STATE | WQ_ATTRIBUTE_FLAGS))
		return refuse(EINVAL, "MODIFY_WQ of unknown attributes");
	if (in.flags_mask & IB_UVERBS_WQ_FLAGS_PCI_WRITE_END_PADDING)
		return refuse(EOPNOTSUPP, "changing a WQ's end padding");
	ret = wq_read_change(&in, wq->state, &change);
	if (ret < 0)
		return ret;
	ret = change_queue((struct queue *)last_part(&wq->composite), firmware_state(change.from),
			   firmware_state(change.to), in.flags, in.flags_mask);
	if (ret == 0)
		wq->state = change.to;
	return ret;
}

static int
add_rqt(struct composite *table, const struct wq_list *list)
{
	const unsigned int size = list->size;
	const size_t length = CONTEXT_MAILBOX_SIZE + size * RQT_ENTRY_SIZE;
	uint8_t in[CONTEXT_MAILBOX_SIZE + (RQT_ENTRY_SIZE << LOG_MAX_RQT_SIZE)] = {0};
	uint8_t *context = in + CONTEXT_START;

	set(context, RQTC_MAX_SIZE, size);
	set(context, RQTC_SIZE, size);
	for (unsigned int i = 0; i < size; i++) {
		const struct composite *wq = wq_list_entry(list, i);

		if (wq == NULL)
			return -EINVAL;
		set(field_at(context, RQTC_ENTRIES) + i * RQT_ENTRY_SIZE, RQT_ENTRY_RQ,
		    last_part(wq)->number);
	}
	return add_part(table, CREATE_RQT, in, length, NULL);
}

int
verbs_create_table(struct verbs_command *command)
{
	struct ib_uverbs_ex_create_rwq_ind_table_resp reply = {.response_length = sizeof(reply)};
	struct composite *table;
	struct wq_list list;
	int ret = wq_list_read(command, LOG_MAX_RQT_SIZE, &list);

	if (ret < 0)
		return ret;
	table = object_create(command->context, &table_class);
	if (table == NULL)
		return -ENOMEM;
	ret = add_rqt(table, &list);
	if (ret < 0) {
		object_destroy(&table->base);
		return ret;
	}
	reply.ind_tbl_handle = table->base.handle;
	reply.ind_tbl_num = last_part(table)->number;
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}
