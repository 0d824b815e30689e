/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Writing CQEs, singly or in compressed blocks.
 *
 * A block holds up to 64 frames of one RQ that take consecutive WQEs, and whose CQEs differ only in
 * hash, checksum, length and what the mini CQEs' format adds: the flow tag, or the header types.
 * Any other change starts a new block. A striding RQ's block may contain a filler. A block takes
 * one slot for each frame, and has one of two layouts:
 *
 *   basic     A title with the count, then arrays of 8 mini CQEs, 1, 8, 16... slots after it. All
 *             of it is written at once, so it ends with the model's pass.
 *   enhanced  The first frame's whole CQE is the title. Each array has up to 7 mini CQEs and their
 *             count, and lies in the slot of its first frame. A later pass may add arrays.
 *
 * In the enhanced layout a count of laps makes a slot valid, and the owner bit is always 0. The
 * slots that an array skips keep their old count, however many laps ago it was written.
 */

#include <string.h>

#include "clock.h"
#include "device/queue/completion.h"
#include "queues.h"

#define MINIS_PER_SLOT (CQE_SIZE / MINI_SIZE)
#define MINIS_PER_ENHANCED_SLOT (MINIS_PER_SLOT - 1)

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

/* Begins the write of an entry. Its padding, if any, precedes the CQE. */
static struct cq_write
write_to(struct cq *cq, uint32_t index)
{
	static const uint8_t padding[CQE_SIZE];
	struct cq_write write = {&cq->base, &cq->ring, slot(cq, index), CQE_SIZE, NULL, false};

	dma_count_write(cq->base.nic, cq->pads ? 2 * CQE_SIZE : CQE_SIZE);
	if (cq->pads) {
		struct cq_write front = write;

		front.to -= CQE_SIZE;
		completion_write(&front, padding);
	}
	return write;
}

static bool
is_error(const uint8_t *cqe)
{
	return get(cqe, CQE_OPCODE) >= CQE_SEND_ERROR;
}

/* Writes the arrays of a block in the basic layout. */
static void
write_minis(struct cq *cq, unsigned int count)
{
	memset(cq->minis + count, 0, -count % MINIS_PER_SLOT * MINI_SIZE);
	for (unsigned int first = 0; first < count; first += MINIS_PER_SLOT) {
		const struct cq_write write = write_to(cq, cq->producer + (first == 0 ? 1 : first));

		completion_write(&write, (const uint8_t *)(cq->minis + first));
	}
}

static void
expose(struct cq *cq, uint8_t *entry, unsigned int minis)
{
	const bool sent = cq->source->side == SIDE_TX;
	const bool is_array = cq->enhanced && minis > 0;
	struct cqe_map map = {
		.side = sent ? SIDE_TX : SIDE_RX,
		.cqe = entry,
		.size = CQE_SIZE,
		.fields = {[PART_INDEX] = is_array ? 0 : CQE_WQE_COUNTER,
			   [PART_OPCODE] = is_array ? 0 : CQE_OPCODE,
			   [PART_FORMAT] = CQE_FORMAT,
			   [PART_OWNER] = cq->enhanced ? CQE_LAP : CQE_OWNER,
			   [PART_QUEUE] = is_array ? 0 : CQE_USER_INDEX},
		.minis = (uint8_t *)cq->minis,
		.mini_size = MINI_SIZE,
		.mini_count = minis,
	};
	uint32_t *lengths = minis > 0 ? map.mini_fields : map.fields;

	if (minis > 0) {
		map.fields[PART_COUNT] = is_array ? ARRAY_LAST : CQE_LENGTH;
		map.mini_fields[PART_INDEX] = cq->mini_format >= MINI_FORMAT_TAG ? MINI_INDEX : 0;
	}
	lengths[PART_LENGTH] = minis > 0 ? MINI_LENGTH : CQE_LENGTH;
	/* The length's word has the filler flag and the strides in its upper half. */
	if (!sent && ((const struct rq *)cq->source)->strides.count > 0) {
		lengths[PART_STRIDES] = FIELD(field_offset(lengths[PART_LENGTH]), 16);
		lengths[PART_LENGTH] = FIELD(field_offset(lengths[PART_LENGTH]) + 16, 16);
	}
	completion_expose(&cq->base, &map);
}

/* Writes the entry that makes this many mini CQEs valid, or with none a whole CQE. */
static void
publish(struct cq *cq, uint8_t *entry, unsigned int minis)
{
	const unsigned int frames = minis > 0 ? minis : 1;
	struct cq_write write;

	cq->dead = cq->dead || !has_room(cq, frames);
	if (cq->dead)
		return;
	set(entry, cq->enhanced ? CQE_LAP : CQE_OWNER, cq->producer >> cq->log_size);
	if (faults_are_set(cq->base.nic))
		expose(cq, entry, minis);
	if (minis > 0 && !cq->enhanced)
		write_minis(cq, minis);
	write = write_to(cq, cq->producer);
	write.notify = notify;
	write.failed = is_error(cq->title);
	cq->producer += frames;
	cq->base.nic->counters.rx_compressed += write.failed ? 0 : minis;
	cq->base.nic->counters.rx_blocks += minis > 0 && cq->in_block == minis + cq->enhanced;
	completion_write(&write, entry);
}

static void
write_title(struct cq *cq, unsigned int minis)
{
	uint8_t title[CQE_SIZE];

	memcpy(title, cq->title, CQE_SIZE);
	if (minis > 0) {
		set(title, CQE_FORMAT, FORMAT_COMPRESSED);
		set(title, CQE_LENGTH, minis);
	}
	/* All frames of a block share the title's timestamp. */
	if (!is_error(title) && !get(title, CQE_LRO_HAS_TIMESTAMPS))
		set(title, CQE_TIMESTAMP,
		    clock_stamp(cq->base.context, get(cq->source->settings, QC_TIMESTAMP_FORMAT)));
	publish(cq, title, minis);
}

/* An array of the enhanced layout ends as a CQE does, with the count in place of the opcode. */
static void
write_array(struct cq *cq, unsigned int minis)
{
	uint8_t *array = (uint8_t *)cq->minis;

	memset(cq->minis + minis, 0, (size_t)(MINIS_PER_SLOT - minis) * MINI_SIZE);
	set(array, CQE_FORMAT, FORMAT_COMPRESSED);
	set(array, ARRAY_LAST, minis - 1);
	publish(cq, array, minis);
}

void
cq_flush(struct cq *cq)
{
	if (cq->gathered == 0)
		return;
	if (cq->enhanced) {
		write_array(cq, cq->gathered);
	} else {
		write_title(cq, cq->gathered > 1 ? cq->gathered : 0);
		cq->in_block = 0;
	}
	cq->gathered = 0;
}

static void
end_block(struct cq *cq)
{
	cq_flush(cq);
	cq->in_block = 0;
}

/*
 * A flow tag leaves a mini CQE no room for the filler flag or the count of strides. net_mlx5 then
 * derives the count from the length, which is right only for a frame.
 */
static bool
fits_mini(const struct cq *cq, const uint8_t *cqe)
{
	return cq->mini_format != MINI_FORMAT_TAG || get(cqe, CQE_STRIDES) == 0 ||
	       (!get(cqe, CQE_FILLER) && !is_error(cqe));
}

static unsigned int
next_block_length(struct cq *cq, const uint8_t *cqe)
{
	const uint32_t size = 1U << cq->log_size;
	/* ASSUMED: a block ends with the ring. net_mlx5's vector code crashes on one that wraps. */
	const uint32_t to_end = size - cq->producer % size;
	unsigned int length = MAX_MINI_CQES;
	const bool fails = get(cqe, CQE_OPCODE) == CQE_RECEIVE_ERROR;

	if (!cq->compresses || !fits_mini(cq, cqe))
		return 1;
	if (fails ? !cq->base.nic->faults.compresses_errors
		  : sim.config.compress == COMPRESS_OFF || get(cqe, CQE_OPCODE) != CQE_RECEIVED)
		return 1;
	if (!fails && sim.config.compress == COMPRESS_MIXED)
		length = mixed_lengths[cq->blocks++ % ARRAY_SIZE(mixed_lengths)];
	return length < to_end || cq->enhanced ? length : to_end;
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
	if (cq->mini_format == MINI_FORMAT_TAG)
		set(implied, CQE_FLOW_TAG, get(cqe, CQE_FLOW_TAG));
	if (cq->mini_format == MINI_FORMAT_HEADERS) {
		set(implied, CQE_HEADERS, get(cqe, CQE_HEADERS));
		set(implied, CQE_HASH_L4, get(cqe, CQE_HASH_L4));
		set(implied, CQE_HASH_IP, get(cqe, CQE_HASH_IP));
		/* net_mlx5 takes from the mini CQE whether there was a tag, but not the tag. */
		if (!get(cqe, CQE_VLAN_STRIPPED))
			set(implied, CQE_VLAN_TCI, 0);
	}
	return memcmp(implied, cqe, CQE_SIZE) == 0 && fits_mini(cq, cqe);
}

static void
make_mini(uint8_t *mini, unsigned int format, const uint8_t *cqe)
{
	memset(mini, 0, MINI_SIZE);
	set(mini, MINI_LENGTH, get(cqe, CQE_LENGTH));
	if (format >= MINI_FORMAT_TAG)
		set(mini, MINI_INDEX, get(cqe, CQE_STRIDE_INDEX));
	if (format == MINI_FORMAT_HASH) {
		set(mini, MINI_HASH, get(cqe, CQE_HASH));
	} else if (format == MINI_FORMAT_HEADERS) {
		set(mini, MINI_HEADERS, get(cqe, CQE_HEADERS));
	} else if (format == MINI_FORMAT_TAG) {
		set(mini, MINI_LENGTH, get(cqe, CQE_FRAME_LENGTH));
		set(mini, MINI_TAG_HIGH, get(cqe, CQE_FLOW_TAG) >> field_width(MINI_TAG_LOW));
		set(mini, MINI_TAG_LOW, get(cqe, CQE_FLOW_TAG));
	} else {
		set(mini, MINI_CHECKSUM, get(cqe, CQE_CHECKSUM));
	}
}

/* As a block of the basic layout does, an array of the enhanced one ends with the ring. */
static bool
array_is_full(const struct cq *cq)
{
	return cq->gathered == MINIS_PER_ENHANCED_SLOT ||
	       (cq->producer + cq->gathered) % (1U << cq->log_size) == 0;
}

void
cq_push(const struct queue *queue, const uint8_t cqe[CQE_SIZE])
{
	const uint32_t strides = get(cqe, CQE_STRIDES);
	struct cq *cq = queue->cq;

	if (cq->in_block > 0 && (cq->source != queue || !continues_block(cq, cqe)))
		end_block(cq);
	if (cq->in_block++ == 0) {
		cq->source = queue;
		memcpy(cq->title, cqe, CQE_SIZE);
		cq->wanted = next_block_length(cq, cqe);
	}
	cq->next_counter = get(cqe, CQE_WQE_COUNTER) + (strides > 0 ? strides : 1);
	if (cq->enhanced && cq->in_block == 1)
		write_title(cq, 0);
	else
		make_mini(cq->minis[cq->gathered++], cq->mini_format, cqe);
	if (cq->in_block == cq->wanted)
		end_block(cq);
	else if (cq->enhanced && array_is_full(cq))
		cq_flush(cq);
}
