/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The receive loop of a striding RQ. It counts WQEs and strides itself, as net_mlx5's vector code
 * does, so mini CQEs keep their hash. head stays as far ahead of tail as there are free strides.
 */

#include <rte_memcpy.h>

#include "rx.h"
#include "rx_extras.h"
#include "strides.h"

/* A byte count here has three parts. */
#define FILLER 0x80000000u
#define STRIDES(word) ((word) >> 16 & 0x3fff)
#define LENGTH(word) ((word)&0xffff)

enum outcome {
	DELIVERED,
	SKIPPED,
	POSTPONED, /* The completion stays in the CQ. */
};

struct frame {
	struct mx_stride_buffer *buffer;
	char *data;
	uint32_t length; /* with the CRC, if that is kept */
	uint32_t span; /* the bytes of its strides */
};

static __rte_noinline bool
restock(struct mx_rxq *rxq)
{
	struct mx_strides *strides = rxq->strides;

	for (uint32_t n = MX_STRIDE_STASH; n > 0; n /= 2) {
		if (rte_mempool_get_bulk(rxq->settings.pool, (void **)strides->stash, n) == 0) {
			strides->stashed = n;
			return true;
		}
	}
	rxq->stats.total.no_mbuf++;
	return false;
}

/* Copies bytes into a new chain without headroom. NULL if the pool runs dry. */
static struct rte_mbuf *
copy_to_chain(struct mx_rxq *rxq, const char *data, uint32_t length, uint16_t *segments)
{
	struct mx_strides *strides = rxq->strides;
	struct rte_mbuf *first = NULL, **link = &first;

	for (*segments = 0; length > 0; ++*segments) {
		struct rte_mbuf *mbuf;

		if (strides->stashed == 0 && !restock(rxq)) {
			rte_pktmbuf_free(first);
			return NULL;
		}
		mbuf = strides->stash[--strides->stashed];
		rte_pktmbuf_reset(mbuf);
		mbuf->data_off = 0;
		mbuf->data_len = RTE_MIN(length, mbuf->buf_len);
		length -= mbuf->data_len;
		/* The CRC follows the data, where there is room. */
		memcpy(mbuf->buf_addr, data,
		       RTE_MIN(mbuf->data_len + rxq->extras.crc_size, mbuf->buf_len));
		data += mbuf->data_len;
		*link = mbuf;
		link = &mbuf->next;
	}
	return first;
}

/* A callback's address means nothing in another process, which might free the mbuf. */
static __rte_always_inline bool
may_attach(struct mx_strides *strides)
{
	return !__atomic_load_n(strides->has_secondary, __ATOMIC_RELAXED) &&
	       (likely(strides->spare != NULL) ||
		rte_mempool_get(strides->pool, (void **)&strides->spare) == 0);
}

/* The mbuf gets the frame's strides, moved back by a headroom. */
static __rte_always_inline void
attach(struct mx_strides *strides, struct rte_mbuf *mbuf, const struct frame *frame)
{
	struct mx_stride_buffer *buffer = frame->buffer;

	mbuf->buf_addr = frame->data - RTE_PKTMBUF_HEADROOM;
	rte_mbuf_iova_set(mbuf, likely(buffer->iova != RTE_BAD_IOVA)
					? buffer->iova + (frame->data - buffer->data)
					: RTE_BAD_IOVA);
	mbuf->buf_len = frame->span;
	mbuf->shinfo = &buffer->by_stride[strides->used];
	rte_mbuf_ext_refcnt_set(mbuf->shinfo, 1);
	mbuf->ol_flags |= RTE_MBUF_F_EXTERNAL;
	strides->attached++;
}

/* For a frame that reaches into the next one's headroom, has no spare buffer, or needs a chain. */
static __rte_noinline enum outcome
place_awkwardly(struct mx_rxq *rxq, struct rte_mbuf *mbuf, struct frame frame)
{
	const bool scatter = (rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	const bool fits = frame.length <= rxq->parts[0].length;
	const bool attaches = (scatter ? frame.length > rxq->strides->copy_max : !fits) &&
			      frame.span > RTE_PKTMBUF_HEADROOM && may_attach(rxq->strides);
	const uint32_t room = attaches ? frame.span - RTE_PKTMBUF_HEADROOM : rxq->parts[0].length;
	uint16_t more;

	if (!scatter && !fits && !attaches) {
		rxq->stats.total.errors++;
		return SKIPPED;
	}
	if (scatter && mbuf->pkt_len > room) {
		mbuf->next = copy_to_chain(rxq, frame.data + room, mbuf->pkt_len - room, &more);
		if (mbuf->next == NULL)
			return POSTPONED;
		mbuf->nb_segs += more;
		mbuf->data_len = room;
	} else if (attaches && frame.length > room) {
		/* It gives up as much of its own headroom. */
		mbuf->data_off -= frame.length - room;
		memmove(frame.data - (frame.length - room), frame.data, frame.length);
	}
	if (attaches)
		attach(rxq->strides, mbuf, &frame);
	else
		memcpy(rte_pktmbuf_mtod(mbuf, void *), frame.data, RTE_MIN(frame.length, room));
	return DELIVERED;
}

static __rte_always_inline enum outcome
deliver(struct mx_rxq *rxq, const struct mx5_cqe *cqe, rte_be32_t hash, struct frame frame,
	struct rte_mbuf **packet, const bool extras)
{
	const struct mx_class_fields *class = &rxq->classes[mx5_cqe_class(cqe)];
	struct mx_strides *strides = rxq->strides;
	const rte_be32_t length = rte_cpu_to_be_32(frame.length);
	enum outcome outcome = DELIVERED;
	mx_sum_t unused = {0};
	struct rte_mbuf *mbuf;

	if (unlikely(strides->stashed == 0) && !restock(rxq))
		return POSTPONED;
	mbuf = strides->stash[--strides->stashed];
	mx_fill(mbuf, mx_fields_add(mx_fields(&rxq->rearm), class), &hash, &length, &unused);
	if (extras)
		mx_add_extras(rxq, mbuf, cqe_extras(cqe), 0);
	if (frame.length <= strides->one_mbuf_max)
		rte_memcpy(RTE_PTR_ADD(mbuf->buf_addr, RTE_PKTMBUF_HEADROOM), frame.data,
			   frame.length);
	else if (likely(frame.length > strides->copy_max &&
			frame.length + RTE_PKTMBUF_HEADROOM <= frame.span && may_attach(strides)))
		attach(strides, mbuf, &frame);
	else
		outcome = place_awkwardly(rxq, mbuf, frame);
	if (unlikely(outcome != DELIVERED)) {
		rte_mbuf_raw_free(mbuf);
		return outcome;
	}
	rxq->stats.total.bytes += mbuf->pkt_len;
	*packet = mbuf;
	return DELIVERED;
}

static __rte_cold __rte_noinline enum outcome
give_up(struct mx_rxq *rxq, const char *what, unsigned int code)
{
	rxq->stats.total.errors += !rxq->failed;
	mx_rxq_fail(rxq, what, code);
	return POSTPONED;
}

/* For a filler or an error. ASSUMED, as by Linux: an error's byte count has its strides too. */
static __rte_noinline enum outcome
skip(struct mx_rxq *rxq, const struct mx5_cqe *cqe, uint32_t word)
{
	const unsigned int opcode = MX5_CQE_OPCODE(cqe->op_own);

	if (opcode == MLX5_CQE_RESP_ERR &&
	    (cqe->syndrome == MX_SYNDROME_LOCAL_OPERATION ||
	     cqe->syndrome == MX_SYNDROME_LOCAL_PROTECTION || cqe->syndrome == MX_SYNDROME_FLUSH))
		return give_up(rxq, "syndrome", cqe->syndrome);
	if (STRIDES(word) - 1 >= (1u << rxq->settings.log_strides) - rxq->strides->used)
		return give_up(rxq, "a completion with byte count", word);
	rxq->stats.total.errors += opcode != MLX5_CQE_RESP_SEND || (word & FILLER) == 0;
	return SKIPPED;
}

static __rte_always_inline void
load_minis(struct mx5_rxq *rxq, uint32_t index)
{
	rte_mov64((uint8_t *)rxq->block.minis, (uint8_t *)mx5_cqe_at(&rxq->base.cq, index));
	rxq->block.next = 0;
}

/* Finds the completion at the tail: the fields of a CQE or title, and a hash and byte count. */
static __rte_always_inline const struct mx5_cqe *
peek(struct mx5_rxq *rxq, struct mx5_mini_cqe *own)
{
	struct mx_rxq *base = &rxq->base;

	if (rxq->block.left == 0) {
		const struct mx5_cqe *cqe = mx5_cqe_at(&base->cq, base->tail);
		const uint8_t op_own = mx5_cqe_op_own(cqe);
		uint32_t count;

		if (!mx5_cqe_is_ready(&base->cq, base->tail, op_own))
			return NULL;
		rte_io_rmb(); /* The other fields are valid only once op_own says so. */
		if ((op_own & MX5_CQE_FORMAT_MASK) != MX5_CQE_COMPRESSED) {
			rte_prefetch0(cqe + MX_PREFETCH_CQES);
			*own = (struct mx5_mini_cqe){cqe->hash, cqe->byte_count};
			return cqe;
		}
		count = rte_be_to_cpu_32(cqe->byte_count);
		if (unlikely(count - 1 >= base->cq.size)) {
			give_up(base, "a compressed block of length", count);
			return NULL;
		}
		rxq->block.left = count;
		rxq->block.title = *cqe;
		load_minis(rxq, base->tail + 1);
	}
	*own = rxq->block.minis[rxq->block.next];
	return &rxq->block.title;
}

static __rte_always_inline void
consume(struct mx5_rxq *rxq)
{
	const uint32_t index = rxq->base.tail++;

	if (rxq->block.left == 0)
		return;
	/* A block's slots hold no valid op_own, and would pass for CQEs on a later lap. */
	mx5_cqe_at(&rxq->base.cq, index)->op_own = MX5_CQE_EMPTY;
	if (--rxq->block.left > 0 && ++rxq->block.next == MX5_MINI_CQES)
		load_minis(rxq, index + 1);
}

static __rte_always_inline uint16_t
receive(struct mx5_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, const bool extras)
{
	struct mx_rxq *base = &rxq->base;
	struct mx_strides *strides = base->strides;
	const uint32_t per_wqe = 1u << base->settings.log_strides;
	const uint32_t log_size = base->settings.log_stride_size;
	const uint32_t start = base->tail, first_wqe = strides->wqe;
	struct mx_stride_buffer *buffer = *mx_strides_present(strides);
	const struct mx5_cqe *cqe;
	struct mx5_mini_cqe own;
	size_t got = 0;

	while (got < n && (cqe = peek(rxq, &own)) != NULL) {
		const uint32_t word = rte_be_to_cpu_32(own.byte_count), count = STRIDES(word);
		const struct frame frame = {buffer, buffer->data + (strides->used << log_size),
					    LENGTH(word), RTE_MIN(count << log_size, 0xffffu)};
		/* Whatever the device writes, a frame lies inside the rest of its buffer. */
		const bool good = MX5_CQE_OPCODE(cqe->op_own) == MLX5_CQE_RESP_SEND &&
				  (word & FILLER) == 0 && count <= per_wqe - strides->used &&
				  frame.length >= RTE_ETHER_HDR_LEN && frame.length <= frame.span;
		const enum outcome outcome =
			likely(good) ? deliver(base, cqe, own.hash, frame, &pkts[got], extras)
				     : skip(base, cqe, word);

		if (unlikely(outcome == POSTPONED))
			break;
		got += outcome == DELIVERED;
		consume(rxq);
		strides->used += count;
		if (unlikely(strides->used == per_wqe)) {
			mx_strides_advance(base);
			buffer = *mx_strides_present(strides);
		}
	}
	if (base->tail == start)
		return 0;
	base->stats.total.packets += got;
	base->head = base->tail + base->settings.size - strides->used;
	/* First, so that every posted stride has a free CQ slot, and all copies have been made. */
	mx_cq_release(&base->cq, base->tail);
	if (strides->wqe != first_wqe)
		mx_strides_publish(base);
	return got;
}

uint16_t
mx5_rx_striding(struct mx5_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	if (path == MX_RX_STRIDING_EXTRAS)
		return receive(rxq, pkts, n, true);
	return receive(rxq, pkts, n, false);
}

void
mx5_rx_discard(struct mx_rxq *rxq, uint32_t n)
{
	while (n-- > 0)
		mx5_cqe_at(&rxq->cq, rxq->tail++)->op_own = MX5_CQE_EMPTY;
	((struct mx5_rxq *)rxq)->block.left = 0;
	mx_cq_release(&rxq->cq, rxq->tail);
}
