/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Writing CQEs, singly or in compressed blocks.
 *
 * A block holds up to 64 frames of one RQ and one pass that take consecutive WQEs, and whose CQEs
 * differ only in hash, checksum and length. So a change of flow tag, stripped tag, packet type or
 * checksum verdict starts a new block. A mini CQE carries the length word, and either the hash or
 * the checksum, which may come with the stride index. A striding RQ's block may contain a filler.
 */

#include <string.h>

#include "clock.h"
#include "device/queue/completion.h"
#include "queues.h"

#define MINIS_PER_SLOT (CQE_SIZE / MINI_SIZE)

/*
 * Block lengths for --compress mixed. They lie on both sides of the multiples of 8, where a block
 * needs another array of mini CQEs.
 */
static const uint8_t mixed_lengths[] = {2,  1,	7, 8,  1, 1,  9, 3,  64, 1,
					16, 17, 4, 15, 1, 33, 5, 63, 6};

/* In an entry of 128 bytes, the CQE is the second half. */
static uint8_t *
slot(const struct cq *cq, uint32_t index)
{
	return cq->ring.addr + ((size_t)(index % (1U << cq->log_size) + 1) << cq->log_stride) -
	       CQE_SIZE;
}

static bool
has_room(struct cq *cq, unsigned int count)
{
	/*
	 * The doorbell record has 24 bits, but net_mlx5 fills in only 16 of them for a send queue's
	 * CQ.
	 */
	const uint32_t mask = cq->log_size < 16 ? 0xffff : CQ_INDEX_MASK;
	uint32_t consumer;

	if (!window_reach(&cq->ring, &cq->base) || !window_reach(&cq->dbrec, &cq->base))
		return false;
	consumer = dbrec_read(&cq->dbrec, RECORD_CQ_CONSUMER);
	if (cq->ignores_overrun || ((cq->producer - consumer) & mask) + count <= 1U << cq->log_size)
		return true;
	rule_broken(RULE_CQ_OVERRUN, &cq->base,
		    "no room for %u more in %u entries: produced %u, consumed %u", count,
		    1U << cq->log_size, cq->producer & mask, consumer & mask);
	return false;
}

static void
notify(struct object *cq, bool failed)
{
	arm_completed((struct cq *)cq, failed);
}

static struct cq_write
write_to(struct cq *cq, uint32_t index)
{
	dma_count_write(cq->base.nic, CQE_SIZE);
	return (struct cq_write){&cq->base, &cq->ring, slot(cq, index), CQE_SIZE, NULL, false};
}

/*
 * A block takes one slot for each frame. Its arrays of mini CQEs go 1, 8, 16... slots after the
 * title.
 */
static void
write_minis(struct cq *cq, unsigned int count, bool failed)
{
	struct nic *nic = cq->base.nic;

	memset(cq->minis + count, 0, -count % MINIS_PER_SLOT * MINI_SIZE);
	for (unsigned int first = 0; first < count; first += MINIS_PER_SLOT) {
		const struct cq_write write = write_to(cq, cq->producer + (first == 0 ? 1 : first));

		completion_write(&write, (const uint8_t *)(cq->minis + first));
	}
	nic->counters.rx_compressed += failed ? 0 : count;
	nic->counters.rx_blocks++;
}

static void
expose(struct cq *cq, unsigned int count)
{
	const bool sent = cq->source->side == SIDE_TX;
	struct cqe_map map = {
		.side = sent ? SIDE_TX : SIDE_RX,
		.cqe = cq->title,
		.size = CQE_SIZE,
		.fields = {[PART_INDEX] = CQE_WQE_COUNTER,
			   [PART_OPCODE] = CQE_OPCODE,
			   [PART_FORMAT] = CQE_FORMAT,
			   [PART_OWNER] = CQE_OWNER,
			   [PART_QUEUE] = CQE_USER_INDEX},
		.minis = (uint8_t *)cq->minis,
		.mini_size = MINI_SIZE,
		.mini_count = count > 1 ? count : 0,
	};
	uint32_t *lengths = count > 1 ? map.mini_fields : map.fields;

	if (count > 1) {
		map.fields[PART_COUNT] = CQE_LENGTH;
		map.mini_fields[PART_INDEX] = cq->mini_format == MINI_FORMAT_INDEX ? MINI_INDEX : 0;
	}
	lengths[PART_LENGTH] = count > 1 ? MINI_LENGTH : CQE_LENGTH;
	/* The length's word has the filler flag and the strides in its upper half. */
	if (!sent && ((const struct rq *)cq->source)->strides.count > 0) {
		lengths[PART_STRIDES] = FIELD(field_offset(lengths[PART_LENGTH]), 16);
		lengths[PART_LENGTH] = FIELD(field_offset(lengths[PART_LENGTH]) + 16, 16);
	}
	completion_expose(&cq->base, &map);
}

void
cq_flush(struct cq *cq)
{
	const unsigned int count = cq->gathered;
	const bool failed = get(cq->title, CQE_OPCODE) >= CQE_SEND_ERROR;
	struct cq_write write;

	if (count == 0)
		return;
	cq->gathered = 0;
	cq->dead = cq->dead || !has_room(cq, count);
	if (cq->dead)
		return;
	if (count > 1) {
		set(cq->title, CQE_FORMAT, FORMAT_COMPRESSED);
		set(cq->title, CQE_LENGTH, count);
	}
	/* All frames of a block share the title's timestamp. */
	if (!failed && !get(cq->title, CQE_LRO_HAS_TIMESTAMPS))
		set(cq->title, CQE_TIMESTAMP,
		    clock_stamp(cq->base.context, get(cq->source->settings, QC_TIMESTAMP_FORMAT)));
	set(cq->title, CQE_OWNER, cq->producer >> cq->log_size);
	if (faults_are_set(cq->base.nic))
		expose(cq, count);
	if (count > 1)
		write_minis(cq, count, failed);
	write = write_to(cq, cq->producer);
	write.notify = notify;
	write.failed = failed;
	cq->producer += count;
	completion_write(&write, cq->title);
}

static unsigned int
next_block_length(struct cq *cq, const uint8_t *cqe)
{
	const uint32_t size = 1U << cq->log_size;
	/* ASSUMED: a block ends with the ring. net_mlx5's vector code crashes on one that wraps. */
	const uint32_t to_end = size - cq->producer % size;
	unsigned int length = MAX_MINI_CQES;
	const bool fails = get(cqe, CQE_OPCODE) == CQE_RECEIVE_ERROR;

	if (!cq->compresses)
		return 1;
	if (fails ? !cq->base.nic->faults.compresses_errors
		  : sim.config.compress == COMPRESS_OFF || get(cqe, CQE_OPCODE) != CQE_RECEIVED)
		return 1;
	if (!fails && sim.config.compress == COMPRESS_MIXED)
		length = mixed_lengths[cq->blocks++ % ARRAY_SIZE(mixed_lengths)];
	return length < to_end ? length : to_end;
}

/*
 * Whether this CQE can join the block: the title and a mini CQE must say all that the CQE says,
 * except for a hash or checksum that the format lacks. The title names a striding RQ's WQE, so a
 * block ends where that WQE does.
 */
static bool
continues_block(const struct cq *cq, const uint8_t *cqe)
{
	uint8_t implied[CQE_SIZE];

	memcpy(implied, cq->title, CQE_SIZE);
	set(implied, CQE_HASH, get(cqe, CQE_HASH));
	set(implied, CQE_CHECKSUM, get(cqe, CQE_CHECKSUM));
	set(implied, CQE_LENGTH, get(cqe, CQE_LENGTH));
	set(implied, CQE_WQE_COUNTER, cq->next_counter);
	return memcmp(implied, cqe, CQE_SIZE) == 0;
}

void
cq_push(const struct queue *queue, const uint8_t cqe[CQE_SIZE])
{
	const uint32_t strides = get(cqe, CQE_STRIDES);
	struct cq *cq = queue->cq;

	if (cq->gathered > 0 && (cq->source != queue || !continues_block(cq, cqe)))
		cq_flush(cq);
	if (cq->gathered == 0) {
		cq->source = queue;
		memcpy(cq->title, cqe, CQE_SIZE);
		cq->wanted = next_block_length(cq, cqe);
	}
	if (cq->mini_format == MINI_FORMAT_HASH)
		set(cq->minis[cq->gathered], MINI_HASH, get(cqe, CQE_HASH));
	else
		set(cq->minis[cq->gathered], MINI_CHECKSUM, get(cqe, CQE_CHECKSUM));
	if (cq->mini_format == MINI_FORMAT_INDEX)
		set(cq->minis[cq->gathered], MINI_INDEX, get(cqe, CQE_STRIDE_INDEX));
	cq->next_counter = get(cqe, CQE_WQE_COUNTER) + (strides > 0 ? strides : 1);
	set(cq->minis[cq->gathered], MINI_LENGTH, get(cqe, CQE_LENGTH));
	if (++cq->gathered == cq->wanted)
		cq_flush(cq);
}
