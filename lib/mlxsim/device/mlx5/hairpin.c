/* SPDX-License-Identifier: BSD-3-Clause */

#include "hairpin.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "eswitch.h"

enum {
	GENERAL_HAIRPIN = FIELD(0x3c0, 1),
	GENERAL_LOG_MAX_HAIRPIN_QUEUES = FIELD(0x3c3, 5),
	GENERAL_LOG_MAX_HAIRPIN_WQ_DATA_SZ = FIELD(0x3cb, 5),
	GENERAL_LOG_MAX_HAIRPIN_NUM_PACKETS = FIELD(0x3d3, 5),
	GENERAL_LOG_MIN_HAIRPIN_WQ_DATA_SZ = FIELD(0x3e3, 5),

	SECOND_HAIRPIN_SQ_WQE_BB_SIZE = FIELD(0x163, 5),
	SECOND_HAIRPIN_SQ_WQ_IN_HOST_MEM = FIELD(0x168, 1),
	SECOND_HAIRPIN_DATA_BUFFER_LOCKED = FIELD(0x169, 1),
};

enum {
	LOG_MAX_QUEUES = 8, /* of each direction */
	LOG_MIN_BYTES = 11,
	LOG_MAX_BYTES = 19,
	LOG_MIN_STRIDE = 6,
	LONGEST_FRAMES_PER_BUFFER = 4,
	LOCKABLE_BYTES = 1 << 20,
};

struct held_frame {
	STAILQ_ENTRY(held_frame) link;
	uint32_t metadata;
	size_t length;
	uint8_t data[];
};

struct hairpin {
	LIST_ENTRY(hairpin) link;
	struct queue *queue;
	struct hairpin *peer; /* Each has the other from the SQ's change to RDY on. */
	unsigned int log_bytes;
	unsigned int log_packets;
	size_t locked_bytes;
	/* Only an RQ holds frames. */
	STAILQ_HEAD(, held_frame) frames;
	uint32_t used_strides;
};

static LIST_HEAD(, hairpin) hairpins;

static bool
has_hairpin(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

static bool
can_choose_memory(const struct nic_config *config)
{
	return config->model->generation >= 6;
}

void
hairpin_caps(uint8_t *page, const struct nic_config *config)
{
	if (!has_hairpin(config))
		return;
	set(page, GENERAL_HAIRPIN, 1);
	set(page, GENERAL_LOG_MAX_HAIRPIN_QUEUES, LOG_MAX_QUEUES);
	set(page, GENERAL_LOG_MIN_HAIRPIN_WQ_DATA_SZ, LOG_MIN_BYTES);
	set(page, GENERAL_LOG_MAX_HAIRPIN_WQ_DATA_SZ, LOG_MAX_BYTES);
	set(page, GENERAL_LOG_MAX_HAIRPIN_NUM_PACKETS, LOG_MAX_BYTES - LOG_MIN_STRIDE);
}

void
hairpin_memory_caps(uint8_t *page, const struct nic_config *config)
{
	set(page, SECOND_HAIRPIN_SQ_WQE_BB_SIZE, can_choose_memory(config));
	set(page, SECOND_HAIRPIN_SQ_WQ_IN_HOST_MEM, can_choose_memory(config));
	set(page, SECOND_HAIRPIN_DATA_BUFFER_LOCKED, can_choose_memory(config));
}

static bool
check_context(struct mailbox *mailbox, const uint8_t *context)
{
	const struct nic_config *config = mailbox->context->nic->config;
	const uint8_t *wq = field_at(context, QC_WQ);
	const unsigned int log_bytes = get(wq, WQ_LOG_HAIRPIN_BYTES);

	if (!has_hairpin(config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a hairpin queue");
	if (get(context, QC_HAIRPIN_MEMORY) > can_choose_memory(config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "this kind of hairpin memory");
	if (log_bytes < LOG_MIN_BYTES || log_bytes > LOG_MAX_BYTES)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a hairpin buffer of 2^%u bytes",
				     log_bytes);
	if (get(wq, WQ_LOG_HAIRPIN_PACKETS) + LOG_MIN_STRIDE > log_bytes)
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "the hairpin buffer has less than 64 bytes for each packet");
	if (get(context, QC_CQ) != 0)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "a hairpin queue with a CQ");
	return get(context, QC_STATE) == STATE_RESET ||
	       mailbox_break(mailbox, RULE_ILLEGAL_STATE, "a new queue must be in RST");
}

/* The new queue is in the list already. Running short breaks no rule. */
static bool
has_room(struct mailbox *mailbox, enum side side)
{
	const struct hairpin *each;
	size_t queues = 0, locked_bytes = 0;

	LIST_FOREACH(each, &hairpins, link) {
		if (each->queue->base.nic != mailbox->context->nic)
			continue;
		queues += each->queue->side == side;
		locked_bytes += each->locked_bytes;
	}
	if (queues <= 1 << LOG_MAX_QUEUES && locked_bytes <= LOCKABLE_BYTES)
		return true;
	refuse(EREMOTEIO, "%s: %zu hairpin queues, with %zu locked bytes", mailbox->name, queues,
	       locked_bytes);
	mailbox->status = STATUS_NO_RESOURCES;
	return false;
}

/* The ring has one block for each packet, as hairpin_sq_wqe_bb_size says. */
static bool
create_ring(struct mailbox *mailbox, struct queue *sq, const uint8_t *wq)
{
	const struct ring_place place = {.in_umem = true,
					 .umem = get(wq, WQ_RING_UMEM),
					 .umem_offset = get(wq, WQ_RING_OFFSET)};

	sq->wq.log_size = get(wq, WQ_LOG_SIZE);
	sq->wq.log_stride = get(wq, WQ_LOG_STRIDE);
	if (get(wq, WQ_TYPE) != WQ_TYPE_CYCLIC || sq->wq.log_stride != LOG_BLOCK_SIZE ||
	    sq->wq.log_size != sq->hairpin->log_packets)
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "a hairpin ring must be cyclic, with a block for each packet");
	sq->wq.ring.length = (size_t)BLOCK_SIZE << sq->wq.log_size;
	if (!mailbox_ring(mailbox, &sq->wq.ring, &place, ADAPTER_PAGE) ||
	    !mailbox_record(mailbox, &sq->wq.dbrec, true, get(wq, WQ_RECORD_UMEM),
			    get(wq, WQ_RECORD_OFFSET)))
		return false;
	return sq->wq.ring.registration->writable ||
	       mailbox_break(mailbox, RULE_BAD_COMMAND,
			     "the adapter cannot write the hairpin ring");
}

bool
hairpin_create(struct mailbox *mailbox, enum side side)
{
	const uint8_t *context = mailbox->in + CONTEXT_START, *wq = field_at(context, QC_WQ);
	const bool chooses_memory = get(context, QC_HAIRPIN_MEMORY) != 0;
	struct queue *queue = (struct queue *)mailbox->object;
	struct hairpin *hairpin;

	if (!check_context(mailbox, context))
		return false;
	memcpy(queue->settings, context, QC_SIZE);
	queue->side = side;
	queue->hairpin = hairpin = must_zalloc(sizeof(*hairpin));
	hairpin->queue = queue;
	hairpin->log_bytes = get(wq, WQ_LOG_HAIRPIN_BYTES);
	hairpin->log_packets = get(wq, WQ_LOG_HAIRPIN_PACKETS);
	if (chooses_memory && side == SIDE_RX)
		hairpin->locked_bytes = (size_t)1 << hairpin->log_bytes;
	STAILQ_INIT(&hairpin->frames);
	LIST_INSERT_HEAD(&hairpins, hairpin, link);
	return has_room(mailbox, side) &&
	       (!chooses_memory || side == SIDE_RX || create_ring(mailbox, queue, wq));
}

/* Empties an RQ's buffer. The caller frees the frames, of which this returns the first. */
static struct held_frame *
take_frames(struct hairpin *rq)
{
	struct held_frame *first = STAILQ_FIRST(&rq->frames);

	STAILQ_INIT(&rq->frames);
	rq->used_strides = 0;
	return first;
}

static void
end_pair(struct hairpin *hairpin)
{
	struct hairpin *peer = hairpin->peer;
	struct held_frame *frame, *next;

	if (peer == NULL)
		return;
	hairpin->peer = peer->peer = NULL;
	if (hairpin->queue->side == SIDE_TX)
		hairpin = peer;
	for (frame = take_frames(hairpin); frame != NULL; frame = next) {
		next = STAILQ_NEXT(frame, link);
		hairpin->queue->base.nic->faults.counters.tx_discarded++;
		free(frame);
	}
}

void
hairpin_release(struct queue *queue)
{
	if (queue->hairpin == NULL)
		return;
	end_pair(queue->hairpin);
	LIST_REMOVE(queue->hairpin, link);
	free(queue->hairpin);
}

/* Finds the queue that a change to RDY names, if the two may be a pair. */
static struct hairpin *
find_peer(struct mailbox *mailbox, const struct hairpin *own)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const bool is_sq = own->queue->side == SIDE_TX;
	const uint32_t number = get(context, is_sq ? SQC_PEER_RQ : RQC_PEER_SQ);
	const uint32_t vhca = get(context, is_sq ? SQC_PEER_VHCA : RQC_PEER_VHCA);
	const unsigned int card = mailbox->context->nic->config->card;
	struct hairpin *peer;

	LIST_FOREACH(peer, &hairpins, link) {
		const struct object *queue = &peer->queue->base;

		if (queue->number == number && peer->queue->side != own->queue->side &&
		    queue->nic->config->card == card && vhca_id(queue->nic) == vhca)
			break;
	}
	if (peer == NULL)
		mailbox_break(mailbox, RULE_BAD_COMMAND,
			      "vhca %u of this card has no hairpin %s %#x", vhca,
			      is_sq ? "RQ" : "SQ", number);
	else if (peer->log_bytes != own->log_bytes || peer->log_packets != own->log_packets)
		mailbox_break(mailbox, RULE_BAD_COMMAND, "the hairpin queues differ in size");
	else if (is_sq && (peer->peer != NULL || peer->queue->state != STATE_RESET))
		mailbox_break(mailbox, RULE_ILLEGAL_STATE, "RQ %#x has an SQ, or is not in RST",
			      number);
	else if (!is_sq && own->peer != peer)
		mailbox_break(mailbox, RULE_ILLEGAL_STATE, "SQ %#x is not yet ready for this RQ",
			      number);
	else
		return peer;
	return NULL;
}

bool
hairpin_modify(struct mailbox *mailbox, uint64_t allowed_mask)
{
	struct queue *queue = (struct queue *)mailbox->object;
	const unsigned int to = get(mailbox->in + CONTEXT_START, QC_STATE);
	const bool was_reset = queue->state == STATE_RESET;
	struct hairpin *peer = NULL;

	/* net_mlx5 resets each hairpin RQ before it destroys it, and ignores a refusal. */
	if (was_reset && to == STATE_RESET && queue->side == SIDE_RX) {
		refuse(EREMOTEIO, "%s: queue %#x is in RST", mailbox->name, queue->base.number);
		mailbox->status = STATUS_BAD_STATE;
		return false;
	}
	if (was_reset && to == STATE_READY && (peer = find_peer(mailbox, queue->hairpin)) == NULL)
		return false;
	if (!queue_modify(mailbox, allowed_mask))
		return false;
	if (peer != NULL) {
		queue->hairpin->peer = peer;
		peer->peer = queue->hairpin;
	} else if (to != STATE_READY) {
		end_pair(queue->hairpin);
	}
	return true;
}

void
hairpin_receive(struct rq *rq, const struct packet *packet, uint32_t metadata)
{
	struct hairpin *hairpin = rq->queue.hairpin;
	struct nic *nic = rq->base.nic;
	const uint32_t strides =
		((packet->length - 1) >> (hairpin->log_bytes - hairpin->log_packets)) + 1;
	struct held_frame *frame;

	if (rq->queue.state != STATE_READY || hairpin->peer == NULL) {
		nic->counters.rx_no_rule++;
		return;
	}
	if (packet->length * LONGEST_FRAMES_PER_BUFFER > (size_t)1 << hairpin->log_bytes ||
	    hairpin->used_strides + strides > 1U << hairpin->log_packets) {
		nic->counters.rx_no_buffer++;
		if (rq->counter != NULL && nic->config->model->generation >= 7)
			rq->counter->out_of_buffer++;
		return;
	}
	frame = must_realloc(NULL, sizeof(*frame) + packet->length);
	frame->metadata = metadata;
	frame->length = packet->length;
	memcpy(frame->data, packet->data, packet->length);
	STAILQ_INSERT_TAIL(&hairpin->frames, frame, link);
	hairpin->used_strides += strides;
}

/*
 * The adapter writes its own WQEs to a ring in host memory. Their layout is not public, so the
 * model writes ones, which show if the program uses that memory for anything else.
 */
static bool
write_wqe(struct queue *sq)
{
	if (sq->wq.ring.registration == NULL)
		return true;
	if (!queue_reach(sq))
		return false;
	memset(wq_entry(&sq->wq, sq->wq.consumer++), 0xff, BLOCK_SIZE);
	dma_count_write(sq->base.nic, BLOCK_SIZE);
	return true;
}

/* A frame that comes back to the same RQ over a cable waits for the next pass. */
void
hairpin_send(struct sq *sq)
{
	struct hairpin *rq = sq->queue.hairpin->peer;
	struct nic *nic = sq->base.nic;
	struct held_frame *frame, *next;

	for (frame = rq != NULL ? take_frames(rq) : NULL; frame != NULL; frame = next) {
		next = STAILQ_NEXT(frame, link);
		if (write_wqe(&sq->queue))
			nic->family->steer_sent(nic, eswitch_exit(&sq->base), frame->data,
						frame->length, frame->metadata);
		else
			nic->faults.counters.tx_failed++;
		free(frame);
	}
}
