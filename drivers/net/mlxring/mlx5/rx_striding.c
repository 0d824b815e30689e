/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The receive loop of a striding RQ. Like net_mlx5's vector code, it counts WQEs and strides
 * itself, so mini CQEs can carry the hash and need no stride index. The ring's head minus its tail
 * is the number of free strides.
 */

#include <stdatomic.h>

#include <rte_memcpy.h>

#include "rx.h"
#include "rx/strides.h"
#include "rx_extras.h"

#define PREFETCH_FRAMES 4

/* A byte count here has two parts besides MX5_FILLER. */
#define STRIDES(word) ((word) >> 16 & 0x3fff)
#define LENGTH(word) ((word)&0xffff)

enum outcome {
	DELIVERED,
	SKIPPED,
	POSTPONED, /* The completion stays in the CQ. */
};

static __rte_always_inline uint32_t
strides_left(const struct mx_rx_ring *ring)
{
	return (1u << ring->settings.log_strides) - ring->strides->used;
}

static __rte_noinline bool
restock(struct mx_rx_ring *ring)
{
	struct mx_strides *strides = ring->strides;

	for (uint32_t n = MX_STRIDE_STASH; n > 0; n /= 2) {
		if (rte_mempool_get_bulk(ring->settings.pool, (void **)strides->stash, n) == 0) {
			strides->stashed = n;
			return true;
		}
	}
	ring->counters.no_mbuf++;
	return false;
}

/*
 * How many of a frame's remaining bytes go into an mbuf with this room. A kept FCS must follow the
 * last byte, so that byte waits for the next mbuf if the two do not fit.
 */
static uint32_t
portion(const struct mx_rx_ring *ring, uint32_t length, uint32_t room)
{
	if (length > room)
		return room;
	return length + ring->extras.crc_size > room && length > 1 ? length - 1 : length;
}

/* Copies bytes into a new chain without headroom. NULL if the pool runs dry. */
static struct rte_mbuf *
copy_to_chain(struct mx_rx_ring *ring, const char *data, uint32_t length, uint16_t *segments)
{
	struct mx_strides *strides = ring->strides;
	struct rte_mbuf *first = NULL, **link = &first;

	for (*segments = 0; length > 0; ++*segments) {
		struct rte_mbuf *mbuf;

		if (strides->stashed == 0 && !restock(ring)) {
			rte_pktmbuf_free(first);
			return NULL;
		}
		mbuf = strides->stash[--strides->stashed];
		rte_pktmbuf_reset(mbuf);
		mbuf->data_off = 0;
		mbuf->data_len = portion(ring, length, mbuf->buf_len);
		length -= mbuf->data_len;
		memcpy(mbuf->buf_addr, data,
		       RTE_MIN(mbuf->data_len + ring->extras.crc_size, mbuf->buf_len));
		data += mbuf->data_len;
		*link = mbuf;
		link = &mbuf->next;
	}
	return first;
}

/*
 * An attached frame's free callback is a pointer that is valid only in this process, but the
 * application might hand the mbuf to another. So while the port has a secondary, frames are copied
 * wherever that is possible.
 */
static __rte_always_inline bool
prefers_copies(const struct mx_strides *strides)
{
	return atomic_load_explicit(strides->secondaries, memory_order_relaxed) != 0;
}

static __rte_always_inline bool
has_spare(struct mx_strides *strides)
{
	return likely(strides->spare != NULL) || mx_strides_find_spare(strides);
}

/* Attaches the frame at data. The mbuf's buffer has span bytes, and starts a headroom earlier. */
static __rte_always_inline void
attach(struct rte_mbuf *mbuf, char *data, uint32_t span, const struct mx_stride_buffer *buffer,
       struct rte_mbuf_ext_shared_info *shared)
{
	mbuf->buf_addr = data - RTE_PKTMBUF_HEADROOM;
	rte_mbuf_iova_set(mbuf, buffer->iova + ((data - buffer->data) & buffer->iova_mask));
	mbuf->buf_len = span;
	mbuf->shinfo = shared;
	shared->free_cb = mx_strides_release; /* as this process has it */
	rte_mbuf_ext_refcnt_set(shared, 1);
	mbuf->ol_flags |= RTE_MBUF_F_EXTERNAL;
}

static __rte_always_inline mx_template_t
fields_of(const struct mx_rx_ring *ring, const struct mx5_cqe *cqe)
{
	return mx_template_add(mx_template(&ring->rearm), &ring->types[mx5_cqe_code(cqe)]);
}

static __rte_always_inline void
fill(struct rte_mbuf *mbuf, mx_template_t fields, rte_be32_t hash, uint32_t length, mx_sum_t *sum)
{
	const rte_be32_t byte_count = rte_cpu_to_be_32(length);

	mx_fill(mbuf, fields, &hash, &byte_count, sum);
}

/* For a frame that reaches into the next one's headroom, has no spare buffer, or needs a chain. */
static enum outcome
place_awkwardly(struct mx_rx_ring *ring, struct rte_mbuf *mbuf, uint32_t length, uint32_t span)
{
	struct mx_strides *strides = ring->strides;
	struct mx_stride_buffer *buffer = *mx_strides_present(strides);
	char *data = buffer->data + (strides->used << ring->settings.log_stride_size);
	const bool scatter = (ring->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	const bool fits = length <= ring->settings.parts[0].length;
	const bool attaches =
		(scatter ? length > strides->copy_max && !prefers_copies(strides) : !fits) &&
		span > RTE_PKTMBUF_HEADROOM && has_spare(strides);
	const uint32_t room =
		attaches ? span - RTE_PKTMBUF_HEADROOM : ring->settings.parts[0].length;
	/* An attached frame can make room for its FCS by moving, as below. */
	const uint32_t first =
		attaches ? RTE_MIN(mbuf->pkt_len, room) : portion(ring, mbuf->pkt_len, room);
	uint16_t more;

	if (!scatter && !fits && !attaches) {
		mx_report(&ring->drop_log,
			  "%s dropped a frame of %u bytes, which fits no mbuf while the "
			  "application holds every spare stride buffer; enable scatter",
			  ring->placement.owner, length);
		ring->counters.errors++;
		return SKIPPED;
	}
	if (scatter && mbuf->pkt_len > first) {
		mbuf->next = copy_to_chain(ring, data + first, mbuf->pkt_len - first, &more);
		if (mbuf->next == NULL)
			return POSTPONED;
		mbuf->nb_segs += more;
		mbuf->data_len = first;
	} else if (attaches && length > room) {
		/* The frame reaches into the next one's headroom, so move it back into its own. */
		mbuf->data_off -= length - room;
		memmove(data - (length - room), data, length);
	}
	if (attaches)
		attach(mbuf, data, span, buffer, &buffer->by_stride[strides->used]);
	else
		memcpy(rte_pktmbuf_mtod(mbuf, void *), data, RTE_MIN(length, room));
	strides->attached += attaches;
	return DELIVERED;
}

/* For a filler or an error. ASSUMED, as Linux does: an error's byte count includes its strides. */
static enum outcome
skip(struct mx_rx_ring *ring, const struct mx5_cqe *cqe, uint32_t word)
{
	const unsigned int opcode = MX5_CQE_OPCODE(cqe->op_own);

	if (mx_syndrome_stops_rx(mx5_cqe_syndrome(cqe), false)) {
		/* The recovery counts the frame. */
		mx_ring_fail(ring, NULL, cqe->syndrome);
		return POSTPONED;
	}
	if (STRIDES(word) - 1 >= strides_left(ring)) {
		mx_ring_lose_track(ring, "a completion with byte count", word);
		return POSTPONED;
	}
	ring->counters.errors += opcode != MLX5_CQE_RESP_SEND || (word & MX5_FILLER) == 0;
	return SKIPPED;
}

/* The slow path, for one completion of any kind. cqe may be a block's title. */
static __rte_noinline enum outcome
take_one(struct mx_rx_ring *ring, const struct mx5_cqe *cqe, struct mx5_mini_cqe own,
	 struct rte_mbuf **packet)
{
	struct mx_strides *strides = ring->strides;
	const uint32_t word = rte_be_to_cpu_32(own.byte_count), length = LENGTH(word);
	const uint32_t span = RTE_MIN(STRIDES(word) << ring->settings.log_stride_size, 0xffffu);
	enum outcome outcome;
	mx_sum_t unused = mx_sum(UINT16_MAX);

	/* Whatever the device writes, a frame lies inside the rest of its buffer. */
	if (MX5_CQE_OPCODE(cqe->op_own) != MLX5_CQE_RESP_SEND || (word & MX5_FILLER) != 0 ||
	    STRIDES(word) > strides_left(ring) || length < RTE_ETHER_HDR_LEN || length > span) {
		outcome = skip(ring, cqe, word);
	} else {
		*packet = strides->stash[--strides->stashed];
		fill(*packet, fields_of(ring, cqe), own.hash, length, &unused);
		mx_add_extras(ring, *packet, cqe_extras(cqe), 0);
		outcome = place_awkwardly(ring, *packet, length, span);
		if (outcome == DELIVERED)
			mx_count(ring, &ring->counters, 1, length, true);
		else
			rte_mbuf_raw_free(*packet);
	}
	if (outcome != POSTPONED)
		strides->used += STRIDES(word);
	return outcome;
}

static __rte_always_inline bool
is_like(const struct mx5_cqe *cqe, uint8_t op_own)
{
	if (mx5_cqe_op_own(cqe) != op_own)
		return false;
	rte_io_rmb(); /* The other fields are valid only once op_own says so. */
	return true;
}

/* Copies whole cache lines. That overruns neither a stride nor, given one_mbuf_max, the mbuf. */
static __rte_always_inline void
copy_lines(struct rte_mbuf *mbuf, const char *data, uint32_t length)
{
	size_t at = 0;

	do {
		rte_mov64(RTE_PTR_ADD(mbuf->buf_addr, RTE_PKTMBUF_HEADROOM + at),
			  (const uint8_t *)data + at);
		at += MX_STRIDE_LINE;
	} while (at < length);
}

/*
 * Takes up to n > 0 frames of the present WQE, for as long as each can simply be copied or
 * attached, and returns how many. If compressed, cqe is their title and minis has their mini CQEs.
 * Otherwise cqe is the first of their CQEs, which all have the same op_own.
 */
static __rte_always_inline uint32_t
take_run(struct mx_rx_ring *ring, const struct mx5_cqe *cqe, const struct mx5_mini_cqe *minis,
	 struct rte_mbuf **pkts, uint32_t n, const bool compressed, const bool extras)
{
	struct mx_strides *strides = ring->strides;
	struct mx_stride_buffer *buffer = *mx_strides_present(strides);
	struct rte_mbuf **stash = &strides->stash[strides->stashed];
	const uint32_t log_size = ring->settings.log_stride_size, short_max = strides->one_mbuf_max;
	const uint32_t attach_above =
		!prefers_copies(strides) && has_spare(strides) ? strides->copy_max : UINT16_MAX;
	const uint32_t end = 1u << ring->settings.log_strides;
	const uint8_t op_own = cqe->op_own;
	mx_template_t fields = fields_of(ring, cqe);
	uint32_t used = strides->used;
	mx_sum_t sum = mx_sum(UINT16_MAX);
	size_t i = 0;

	do {
		const uint32_t word =
			rte_be_to_cpu_32(compressed ? minis[i].byte_count : cqe->byte_count);
		/* count keeps MX5_FILLER's bit, so a filler fails the range check below. */
		const uint32_t count = word >> 16, length = LENGTH(word), span = count << log_size;
		const bool copies = length <= short_max;
		char *data = buffer->data + (used << log_size);
		struct rte_mbuf *mbuf;

		if (unlikely(used + count > end ||
			     (copies ? length > span || length < RTE_ETHER_HDR_LEN
				     : length <= attach_above || span > UINT16_MAX ||
					       length + RTE_PKTMBUF_HEADROOM > span)))
			break;
		pkts[i] = mbuf = *--stash;
		if (!compressed) {
			rte_prefetch0(cqe + MX_PREFETCH_CQES);
			fields = fields_of(ring, cqe);
		}
		fill(mbuf, fields, compressed ? minis[i].hash : cqe->hash, length, &sum);
		if (extras)
			mx_add_extras(ring, mbuf, cqe_extras(cqe), 0);
		if (copies) {
			rte_prefetch0(data + PREFETCH_FRAMES * span);
			copy_lines(mbuf, data, length);
		} else {
			attach(mbuf, data, span, buffer, &buffer->by_stride[used]);
			strides->attached++;
		}
		used += count;
	} while (++i < n && (compressed || is_like(++cqe, op_own)));
	strides->used = used;
	strides->stashed -= i;
	mx_count(ring, &ring->counters, i, mx_sum_bytes(sum), extras);
	return i;
}

/* Returns the CQE at the tail, the title of the block there, or NULL. */
static __rte_always_inline const struct mx5_cqe *
peek(struct mx5_rx_ring *ring)
{
	struct mx_rx_ring *base = &ring->base;
	const struct mx5_cqe *cqe = mx5_cqe_at(&base->cq, base->tail);
	uint8_t op_own;

	if (ring->block.left > 0)
		return &ring->block.title;
	op_own = mx5_cqe_op_own(cqe);
	if (!mx5_cqe_is_ready(&base->cq, base->tail, op_own))
		return NULL;
	rte_io_rmb(); /* The other fields are valid only once op_own says so. */
	if ((op_own & MX5_CQE_FORMAT_MASK) != MX5_CQE_COMPRESSED)
		return cqe;
	return mx5_block_open(ring, cqe, base->cq.size) ? &ring->block.title : NULL;
}

static __rte_always_inline void
consume(struct mx5_rx_ring *ring, uint32_t n)
{
	if (ring->block.left > 0) {
		mx5_clear_slots(&ring->base, n);
		mx5_block_advance(ring, n);
	} else {
		ring->base.tail += n;
	}
	if (strides_left(&ring->base) == 0)
		mx_strides_advance(&ring->base);
}

/* Takes a run if it can. cqe is what peek() gave. */
static __rte_always_inline uint32_t
try_run(struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, struct rte_mbuf **pkts, uint32_t n,
	const bool extras)
{
	struct mx_rx_ring *base = &ring->base;
	const struct mx5_block *block = &ring->block;

	if (unlikely(MX5_CQE_OPCODE(cqe->op_own) != MLX5_CQE_RESP_SEND))
		return 0;
	n = RTE_MIN(n, base->strides->stashed);
	if (block->left > 0)
		return take_run(base, cqe, &block->minis[block->next], pkts,
				RTE_MIN(n, RTE_MIN(block->left, MX5_MINI_CQES - block->next)), true,
				extras);
	return take_run(base, cqe, NULL, pkts,
			RTE_MIN(n, base->cq.size - (base->tail & (base->cq.size - 1))), false,
			extras);
}

static __rte_always_inline uint16_t
receive(struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, struct rte_mbuf **pkts, uint32_t n,
	const bool extras)
{
	struct mx_rx_ring *base = &ring->base;
	struct mx_strides *strides = base->strides;
	const uint32_t first_wqe = strides->wqe;
	const char *next = (*mx_strides_present(strides))->data +
			   (strides->used << base->settings.log_stride_size);
	uint32_t got = 0;

	/* Each copy prefetches a later frame, so the first few are prefetched here. */
	for (size_t i = 0; i < PREFETCH_FRAMES; i++)
		rte_prefetch0(next + (i << base->settings.log_stride_size));
	while (strides->stashed > 0 || restock(base)) {
		uint32_t taken = try_run(ring, cqe, &pkts[got], n - got, extras);

		got += taken;
		if (unlikely(taken == 0)) {
			const struct mx5_mini_cqe own =
				ring->block.left > 0
					? ring->block.minis[ring->block.next]
					: (struct mx5_mini_cqe){cqe->hash, cqe->byte_count};
			const enum outcome outcome = take_one(base, cqe, own, &pkts[got]);

			if (outcome == POSTPONED)
				break;
			got += outcome == DELIVERED;
			taken = 1;
		}
		consume(ring, taken);
		if (got == n || (cqe = peek(ring)) == NULL)
			break;
	}
	base->head = base->tail + base->settings.size - strides->used;
	/*
	 * Release the CQEs before posting, so that every posted stride has a free CQ slot. The
	 * barrier in the release also completes the copies before the device can reuse the strides.
	 */
	mx_cq_release(&base->cq, base->tail);
	if (strides->wqe != first_wqe)
		mx_strides_publish(base);
	return got;
}

uint16_t
mx5_rx_striding(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	const struct mx5_cqe *cqe = n > 0 ? peek(ring) : NULL;

	if (cqe == NULL)
		return 0;
	if (path == MX_RX_STRIDING_EXTRAS)
		return receive(ring, cqe, pkts, n, true);
	return receive(ring, cqe, pkts, n, false);
}
