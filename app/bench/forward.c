/* SPDX-License-Identifier: BSD-3-Clause */

#include "forward.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "application.h"
#include "frames.h"
#include "other_core.h"

/* An empty poll is too short to time alone. */
#define IDLE_POLLS 32

/* The polls of a turn. They are worked out beforehand, to keep that out of the time. */
struct polls {
	uint16_t port;
	uint16_t first_queue;
	uint16_t queue_step;
	uint16_t size;
	unsigned int count;
};

/* The Tx call of a turn. */
struct sending {
	const struct lane *lane;
	uint16_t queue;
	uint16_t count;
	struct rte_mbuf **mbufs;
	struct meter *meter;
};

bool
forward_uses(const struct bench_case *bench_case, enum direction direction)
{
	return direction == RX ? !bench_case->tx_only : !bench_case->idle && !bench_case->rx_only;
}

static __rte_always_inline uint16_t
make_polls(struct polls polls, struct rte_mbuf **mbufs, bool counted)
{
	uint16_t received = 0;

	/* An idle queue that returns frames must not overrun the array. */
	for (unsigned int i = 0; i < polls.count && received <= MAX_TURN - MAX_BURST; i++)
		received += (counted ? counted_rx_burst : rte_eth_rx_burst)(
			polls.port, polls.first_queue + i * polls.queue_step, mbufs + received,
			polls.size);
	return received;
}

static uint16_t
receive(const struct lane *lane, uint16_t tx_queue, struct rte_mbuf **mbufs, struct meter *meter)
{
	const struct bench_case *bench_case = lane->bench_case;
	const struct polls polls = {
		.port = lane->port,
		.first_queue = tx_queue * bench_case->pools,
		.queue_step = bench_case->idle ? 0 : 1,
		.size = lane->poll_size,
		.count = bench_case->idle ? IDLE_POLLS : bench_case->pools,
	};
	const bool touches = meter->touches;
	uint16_t received;
	int64_t start;

	if (!meter->timed)
		return make_polls(polls, mbufs, meter->counted[RX]);
	start = fenced_tsc();
	received = make_polls(polls, mbufs, false);
	if (touches)
		application_swap(mbufs, received);
	meter->ticks[RX] += ticks_since(start);
	return received;
}

/* Short bursts would make the sides incomparable. */
static void
account_for_polls(struct lane *lane, uint16_t received)
{
	const struct bench_case *bench_case = lane->bench_case;
	const unsigned int moving = bench_case->pools * bench_case->burst - lane->traffic.kept;
	const unsigned int due = forward_circulates(bench_case) ? moving : 0;

	if (bench_case->ragged ? received == 0 : received != due)
		errx(EXIT_FAILURE, "%s received %u frames, not %u", lane->driver, received, due);
	lane->traffic.received += received;
}

static void
transmit(const struct sending *sending)
{
	const uint16_t port = sending->lane->port, queue = sending->queue, count = sending->count;
	struct rte_mbuf **mbufs = sending->mbufs;
	struct meter *meter = sending->meter;
	uint16_t sent;

	if (meter->timed) {
		const int64_t start = fenced_tsc();

		sent = rte_eth_tx_burst(port, queue, mbufs, count);
		meter->ticks[TX] += ticks_since(start);
	} else {
		sent = (meter->counted[TX] ? counted_tx_burst : rte_eth_tx_burst)(port, queue,
										  mbufs, count);
	}
	check_sent(sending->lane, sent, count);
}

static void
take_over(void *argument)
{
	struct sending sending = *(const struct sending *)argument;
	struct rte_mbuf *mbufs[MAX_TURN];

	sending.mbufs = memcpy(mbufs, sending.mbufs, sending.count * sizeof(struct rte_mbuf *));
	transmit(&sending);
}

/*
 * Both cores of a pipeline copy the pointers, as through a ring, so neither burst waits for them.
 */
static void
hand_over(const struct sending *sending)
{
	static struct rte_mbuf *ring[MAX_TURN] __rte_cache_aligned;
	static struct sending handed __rte_cache_aligned;

	handed = *sending;
	handed.mbufs = memcpy(ring, sending->mbufs, sending->count * sizeof(struct rte_mbuf *));
	other_core_run(take_over, &handed);
}

unsigned int
forward_turn(struct lane *lane, uint16_t queue, struct meter *meter)
{
	const struct bench_case *bench_case = lane->bench_case;
	struct rte_mbuf *mbufs[MAX_TURN];
	const uint16_t received =
		forward_uses(bench_case, RX) ? receive(lane, queue, mbufs, meter) : 0;
	struct sending sending = {.lane = lane, .queue = queue, .mbufs = mbufs, .meter = meter};

	account_for_polls(lane, received);
	if (bench_case->idle)
		return IDLE_POLLS;
	sending.count = application_turn(lane, mbufs, received);
	if (bench_case->pipeline)
		hand_over(&sending);
	else if (forward_uses(bench_case, TX))
		transmit(&sending);
	return bench_case->tx_only ? sending.count : received;
}

unsigned int
forward(struct lane *lane, step_function *step, unsigned int packets, struct meter *meter)
{
	unsigned int done = 0;

	while (done < packets) {
		step();
		for (unsigned int queue = 0; queue < lane->bench_case->queues; queue++)
			done += forward_turn(lane, queue, meter);
	}
	return done;
}
