/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues. */

#include <string.h>

#include "device/queue/completion.h"
#include "queues.h"

static unsigned int
cq_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct cq *cq = (const struct cq *)object;

	return ring_regions(regions, MLXSIM_CQ, &cq->ring, &cq->dbrec);
}

static void
cq_release(struct object *object)
{
	completions_forget(object);
}

struct object_class mlx4_cq_class = {
	.name = "CQ",
	.kind = KIND_CQ,
	.size = sizeof(struct cq),
	.first_number = 0x60000,
	.limit = 1 << 16,
	.release = cq_release,
	.regions = cq_regions,
};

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

	if (!window_reach(&cq->ring, &cq->base) || !window_reach(&cq->dbrec, &cq->base))
		return false;
	consumer = dbrec_read(&cq->dbrec, 0) & CQ_RECORD_MASK;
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
