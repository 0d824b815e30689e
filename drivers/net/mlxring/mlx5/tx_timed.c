/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send loop of a queue with scheduling. A WAIT WQE goes before each packet that has a time, and
 * holds back all that follows. Compiled once for each instruction set.
 */

#include "send.h"
#include "tx/schedule.h"

#define WAIT_SEGS 3
#define OP_MOD_WAIT_ON_TIME UINT64_C(2)
/* The queue goes on once the WQE's time is the smaller one, on a circle that the mask sizes. */
#define WAIT_CYCLIC_SMALLER UINT64_C(5)
/* Requests that a SEND of one block can serve */
#define SIMPLE_FLAGS (RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK)

/* What turns a packet's time into a WAIT's. */
struct wait_format {
	int64_t skew;
	uint64_t gap;
	rte_be64_t mask;
};

static __rte_always_inline struct wait_format
wait_format_of(const struct mx5_txq *txq)
{
	return (struct wait_format){txq->base.schedule.skew, txq->base.port->limits.clock.gap,
				    txq->wait_mask};
}

/* sq is the WQE's index and the SQ's number, as mx5_control() places them. */
static __rte_always_inline void
write_wait(void *wqe, uint64_t sq, uint64_t time, struct wait_format format)
{
	rte_be64_t *words = wqe;

	mx5_write_header(
		wqe, sq | OP_MOD_WAIT_ON_TIME << 56 | (uint64_t)MX5_OPCODE_WAIT << 32 | WAIT_SEGS,
		WAIT_CYCLIC_SMALLER << 32, 0);
	words[4] = rte_cpu_to_be_64(mx_time_for_adapter(time - format.skew, format.gap));
	words[5] = format.mask;
}

/* A WAIT and a SEND, of one block each, for simple packets whose times are fit and in order. */
static __rte_always_inline uint32_t
post_pairs(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, const struct mx_now *now,
	   const uint8_t checksums)
{
	struct mx_txq *base = &txq->base;
	const struct mx_schedule schedule = base->schedule;
	const struct wait_format format = wait_format_of(txq);
	const uint16_t shortest = txq->never_inlined;
	struct mx_tx_match match = mx_tx_match(base, pkts[0], true);
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	struct rte_mbuf **slots = mx_txq_slots(base);
	uint64_t last = mx_time_of(&schedule, pkts[0]), bytes = 0;
	size_t i;

	if (last < schedule.asked || mx_schedule_wait(&schedule, last, now) != last)
		return 0;
	match.mask |= schedule.flag;
	match.flags |= schedule.flag;
	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(base) / 2);
	for (i = 0; i < n; i++, wqe += 2 * MX_SEGS_PER_BLOCK) {
		struct rte_mbuf *packet = pkts[i];
		const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);
		const uint64_t time = mx_time_of(&schedule, packet);
		struct mx_data_seg *const send = wqe + MX_SEGS_PER_BLOCK;
		const uint32_t length = packet->data_len;

		if (!mx_is_usual(packet, match, shortest) ||
		    unlikely(time - last > schedule.horizon ||
			     (checksums != 0 && !mx_tx_l2_is_plain(base, packet, false)) ||
			     !mx_keys_have(&base->keys, packet, addr, length)))
			break;
		write_wait(wqe, mx5_control(txq, 0, 0), time, format);
		base->head.blocks++;
		mx5_write_header(send, mx5_control(txq, MLX5_OPCODE_SEND, MX5_HEADER_SEGS + 1),
				 mx5_requests(checksums, 0, NULL), 0);
		send[MX5_HEADER_SEGS] = mx_data_seg(addr, length, base->keys.current.lkey);
		mx5_advance(txq, send, MX5_HEADER_SEGS + 1);
		slots[i] = packet;
		bytes += length;
		last = time;
	}
	if (i == 0)
		return 0;
	mx_txq_hold_row(base, i);
	mx_txq_count(base, i, bytes);
	base->schedule.asked = base->schedule.held_until = last;
	base->schedule.held_blocks = base->head.blocks;
	return i;
}

static __rte_noinline uint32_t
post_simple(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, const struct mx_now *now)
{
	const uint64_t flags = pkts[0]->ol_flags & txq->base.honoured_flags;
	const int checksums = mx_tx_checksums(flags & SIMPLE_FLAGS);

	if ((flags & ~SIMPLE_FLAGS) != 0 || checksums < 0 || txq->base.shape.min_inline > 0)
		return 0;
	return checksums == 0 ? post_pairs(txq, pkts, n, now, 0)
			      : post_pairs(txq, pkts, n, now, checksums);
}

/* Late packets in order go in batches, so that a sender that has fallen behind catches up. */
static __rte_noinline uint32_t
post_late(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, const struct mx_now *now,
	  mx_post_run_fn *post_any)
{
	struct mx_schedule *schedule = &txq->base.schedule;
	/* The time before each packet's. They are kept, since posting may free the packets. */
	uint64_t times[1 + MX_TX_BATCH] = {schedule->asked};
	uint32_t late = 0;

	while (late < RTE_MIN(n, MX_TX_BATCH) && mx_is_timed(schedule, pkts[late])) {
		times[late + 1] = mx_time_of(schedule, pkts[late]);
		if (times[late + 1] < times[late] || times[late + 1] >= now->earliest)
			break;
		late++;
	}
	late = post_any(&txq->base, pkts, late);
	schedule->asked = times[late];
	mx_count_mistimed(&txq->base, MX_TIME_PAST, late);
	return late;
}

/* One packet of any kind, with any time. If it is dropped, its followers still wait. */
static __rte_noinline uint32_t
post_timed(struct mx5_txq *txq, struct rte_mbuf **packet, const struct mx_now *now,
	   mx_post_run_fn *post_any)
{
	struct mx_txq *base = &txq->base;
	const uint64_t time = mx_time_of(&base->schedule, *packet);
	const uint64_t until = mx_schedule_wait(&base->schedule, time, now);
	struct mx5_wqe_header *const last = txq->last;
	const uint32_t start = base->head.blocks;

	if (until != 0 && mx_txq_free_blocks(base) > 0) {
		void *const wqe = mx_txq_block(base, start);

		write_wait(wqe, mx5_control(txq, 0, 0), until, wait_format_of(txq));
		mx5_advance(txq, wqe, WAIT_SEGS);
	}
	if (post_any(&txq->base, packet, 1) == 0) {
		base->head.blocks = start;
		txq->last = last;
		return 0;
	}
	mx_schedule_judge(base, time, now);
	if (until != 0) {
		base->schedule.held_until = until;
		base->schedule.held_blocks = base->head.blocks;
	}
	return 1;
}

static __rte_always_inline uint32_t
post_next(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, struct mx_now *now,
	  mx_post_run_fn *post_any)
{
	const struct mx_schedule *schedule = &txq->base.schedule;
	uint32_t count = 0;
	uint64_t time;

	while (count < n && !mx_is_timed(schedule, pkts[count]))
		count++;
	if (count > 0)
		return post_any(&txq->base, pkts, count);
	time = mx_time_of(schedule, pkts[0]);
	mx_schedule_look(&txq->base, time, now);
	count = time < now->earliest ? post_late(txq, pkts, n, now, post_any)
				     : post_simple(txq, pkts, n, now);
	return count > 0 ? count : post_timed(txq, pkts, now, post_any);
}

uint16_t
MX_TX_NAME(mx5_send_timed)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n,
			   mx_post_run_fn *post_any)
{
	struct mx_txq *base = &txq->base;
	const uint32_t start = base->head.blocks;
	uint32_t done = 0, posted = 1;
	struct mx_now now;

	mx_txq_complete(base, mx5_poll_cq(base));
	if (unlikely(base->path == MX_TX_FAILED))
		return 0;
	mx_keys_refresh(&base->keys);
	now = mx_schedule_begin(base);
	for (n = RTE_MIN(n, mx_txq_free_descs(base)); done < n && posted > 0; done += posted)
		posted = post_next(txq, &pkts[done], n - done, &now, post_any);
	if (likely(base->head.blocks != start))
		mx5_ring_doorbell(txq, mx_txq_signal(base));
	else if (base->cq_head != base->cq_tail)
		mx_txq_watch(base);
	return done;
}
