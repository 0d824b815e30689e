/* SPDX-License-Identifier: BSD-3-Clause */

#include "schedule.h"

/* Just under half of the adapter's cycle */
#define HORIZON_MS (MX_WAIT_CYCLE_SECONDS * MS_PER_S / 2 - 1)

int
mx_schedule_open(struct mx_txq *txq)
{
	const struct mx_port *port = txq->port;
	struct mx_schedule *schedule = &txq->schedule;
	const int64_t khz = port->limits.clock.khz;

	*schedule = (struct mx_schedule){.skew = port->args.tx_skew * khz / (NS_PER_S / MS_PER_S),
					 .horizon = HORIZON_MS * khz};
	if ((mx_txq_offloads(txq) & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0 &&
	    rte_mbuf_dyn_tx_timestamp_register(&schedule->offset, &schedule->flag) < 0)
		return MX_FAIL(rte_errno,
			       "%s: mbufs have no room for a time to send at; register fewer "
			       "dynamic fields",
			       port->data->name);
	return 0;
}

struct mx_now
mx_schedule_begin(struct mx_txq *txq)
{
	struct mx_schedule *schedule = &txq->schedule;
	struct mx_now now = mx_clock_estimate(txq->port);

	/* A wait that has completed holds nothing back, even if the clock has been set back. */
	if ((int32_t)(schedule->held_blocks - txq->tail.blocks) <= 0)
		schedule->held_until = 0;
	if (now.earliest != 0) {
		now.earliest += schedule->skew;
		now.latest += schedule->skew;
	}
	return now;
}

static bool
is_too_far(const struct mx_schedule *schedule, uint64_t time, const struct mx_now *now)
{
	const uint64_t start = mx_schedule_start(schedule, now);

	return time > start && time - start > schedule->horizon;
}

/* A sender that keeps well ahead of its times reads the clock only once in a millisecond. */
void
mx_schedule_look(const struct mx_txq *txq, uint64_t time, struct mx_now *now)
{
	/* Without a clock to read, the application is trusted. */
	if (unlikely(mx_clocks[txq->port_id] == NULL))
		*now = (struct mx_now){time, time};
	else if (now->earliest != now->latest && time >= now->earliest &&
		 (time <= now->latest || is_too_far(&txq->schedule, time, now)))
		now->earliest = now->latest = mx_clock_read(txq->port) + txq->schedule.skew;
}

uint64_t
mx_schedule_wait(const struct mx_schedule *schedule, uint64_t time, const struct mx_now *now)
{
	const uint64_t start = mx_schedule_start(schedule, now);

	if (time < start)
		return 0;
	return is_too_far(schedule, time, now) ? start + schedule->horizon : time;
}

void
mx_schedule_judge(struct mx_txq *txq, uint64_t time, const struct mx_now *now)
{
	if (time < now->earliest)
		mx_count_mistimed(txq, MX_TIME_PAST, 1);
	if (is_too_far(&txq->schedule, time, now))
		mx_count_mistimed(txq, MX_TIME_FUTURE, 1);
	if (time < txq->schedule.asked)
		mx_count_mistimed(txq, MX_TIME_ORDER, 1);
	txq->schedule.asked = time;
}
