/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues. */

#include <errno.h>
#include <rdma/mlx4-abi.h>
#include <string.h>

#include "queue/completion.h"
#include "queues.h"

static unsigned int
cq_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct cq *cq = (const struct cq *)object;

	return ring_regions(regions, MLXSIM_CQ, &cq->ring, &cq->record);
}

static void
cq_release(struct object *object)
{
	channel_detach(&((struct cq *)object)->notifier.channel);
	completions_forget(object);
}

struct object_class mlx4_cq_class = {
	.name = "CQ",
	.uverbs_type = UVERBS_OBJECT_CQ,
	.size = sizeof(struct cq),
	.first_number = 0x60000,
	.limit = 1 << 16,
	.release = cq_release,
	.regions = cq_regions,
};

static int
pin(struct cq *cq, struct buffer provider_in)
{
	const size_t size = (size_t)cq->base.nic->config->cqe_size << cq->log_size;
	struct mlx4_ib_create_cq in;
	int ret;

	buffer_read(provider_in, &in, sizeof(in));
	ret = window_pin_ring(&cq->ring, &cq->base, in.buf_addr, size);
	if (ret < 0)
		return ret;
	/* libmlx4 zeroes the ring, which reads as full. Linux's mlx4_init_user_cqes() does this. */
	memset(cq->ring.addr, CQE_FILL, size);
	return window_pin_record(&cq->record, &cq->base, in.db_addr, CQ_RECORD_SIZE);
}

int
mlx4_cq_create(struct request *request)
{
	const struct command command = provider_parts(request);
	uint32_t entries = attr_number(request, UVERBS_ATTR_CREATE_CQ_CQE);
	struct mlx4_ib_create_cq_resp reply = {0};
	struct cq *cq;
	int ret;

	if (entries < 1 || entries > MAX_CQES ||
	    attr_number(request, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR) >= COMPLETION_VECTORS)
		return refuse(EINVAL, "a CQ of %u entries, or with an unknown vector", entries);
	if (attr_number(request, UVERBS_ATTR_CREATE_CQ_FLAGS) != 0)
		return refuse(EOPNOTSUPP, "CQ flags are not modelled");
	cq = object_create(request->context, &mlx4_cq_class);
	if (cq == NULL)
		return -ENOMEM;
	cq->log_size = log2_up(entries + 1);
	ret = notifier_open(&cq->notifier, request);
	if (ret == 0)
		ret = pin(cq, command.provider_in);
	if (ret < 0) {
		object_destroy(&cq->base);
		return ret;
	}
	entries = (1U << cq->log_size) - 1;
	reply.cqn = cq->base.number;
	attr_reply_handle(request, UVERBS_ATTR_CREATE_CQ_HANDLE, cq->base.handle);
	attr_reply(request, UVERBS_ATTR_CREATE_CQ_RESP_CQE, &entries, sizeof(entries));
	buffer_write(command.provider_out, &reply, sizeof(reply));
	return 0;
}

int
mlx4_cq_destroy(struct request *request)
{
	struct cq *cq = attr_object(request, UVERBS_ATTR_DESTROY_CQ_HANDLE, UVERBS_OBJECT_CQ);

	if (cq == NULL)
		return refuse(ENOENT, "destroying an unknown CQ");
	/* A doorbell that names the CQ must be read while there is one. */
	mlx4_uar_collect(request->context);
	return notifier_destroy_cq(&cq->notifier, request, &cq->base);
}

void
mlx4_cqe_begin(uint8_t cqe[CQE_SIZE], const struct qp *qp, unsigned int opcode,
	       enum syndrome syndrome)
{
	memset(cqe, 0, CQE_SIZE);
	set(cqe, CQE_QP, qp->base.number);
	set(cqe, CQE_OPCODE, syndrome == SYNDROME_NONE ? opcode : CQE_ERROR);
	set(cqe, CQE_SYNDROME, syndrome);
}

static bool
has_room(const struct cq *cq)
{
	uint32_t consumer;

	if (!window_reach(&cq->ring, &cq->base) || !window_reach(&cq->record, &cq->base))
		return false;
	consumer = record_read(&cq->record, 0) & CQ_RECORD_MASK;
	if (((cq->producer - consumer) & CQ_RECORD_MASK) < 1U << cq->log_size)
		return true;
	rule_broken(RULE_CQ_OVERRUN, &cq->base, "no room in %u entries: produced %u, consumed %u",
		    1U << cq->log_size, cq->producer & CQ_RECORD_MASK, consumer);
	return false;
}

static void
notify(struct object *cq, bool failed)
{
	mlx4_arm_completion((struct cq *)cq, failed);
}

static void
expose(struct cq *cq, uint8_t cqe[CQE_SIZE])
{
	const struct cqe_map map = {
		.side = get(cqe, CQE_IS_SEND) ? SIDE_TX : SIDE_RX,
		.cqe = cqe,
		.size = CQE_SIZE,
		.fields = {[PART_LENGTH] = CQE_LENGTH,
			   [PART_INDEX] = CQE_WQE_INDEX,
			   [PART_OPCODE] = CQE_OPCODE,
			   [PART_OWNER] = CQE_OWNER,
			   [PART_QUEUE] = CQE_QP},
	};

	completion_expose(&cq->base, &map);
}

void
mlx4_cq_push(struct cq *cq, const uint8_t cqe[CQE_SIZE])
{
	const size_t stride = cq->base.nic->config->cqe_size;
	const size_t index = cq->producer & ((1U << cq->log_size) - 1);
	/* Only an entry of 64 bytes has its fields in the second half. */
	uint8_t *slot = cq->ring.addr + index * stride + (stride == 2 * CQE_SIZE ? CQE_SIZE : 0);
	const struct cq_write write = {&cq->base, &cq->ring, slot,
				       CQE_SIZE,  notify,    get(cqe, CQE_OPCODE) == CQE_ERROR};
	uint8_t owned[CQE_SIZE];

	cq->dead = cq->dead || !has_room(cq);
	if (cq->dead)
		return;
	memcpy(owned, cqe, CQE_SIZE);
	set(owned, CQE_OWNER, cq->producer >> cq->log_size);
	if (faults_are_set(cq->base.nic))
		expose(cq, owned);
	dma_count_write(cq->base.nic, stride);
	cq->producer++;
	completion_write(&write, owned);
}
