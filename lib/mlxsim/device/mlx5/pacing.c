/* SPDX-License-Identifier: BSD-3-Clause */

#include "pacing.h"

#include "clock.h"

enum {
	GENERAL_QOS = FIELD(0x21b, 1),
	GENERAL_WAIT_ON_TIME = FIELD(0x68c, 1),

	QOS_PACKET_PACING = FIELD(0x00, 1),
	QOS_BURST_BOUND = FIELD(0x05, 1),
	QOS_TYPICAL_SIZE = FIELD(0x06, 1),
	QOS_PACING_UID = FIELD(0x0b, 1),
	QOS_MAX_RATE = FIELD(0x40, 32),
	QOS_MIN_RATE = FIELD(0x60, 32),
	QOS_TABLE_SIZE = FIELD(0x90, 16),

	WAIT_CONDITION = BYTES(16, 4),
	WAIT_KEY = BYTES(20, 4),
	WAIT_ADDRESS = BYTES(24, 8),
	WAIT_TIME = BYTES(32, 8),
	WAIT_NANOSECONDS = BYTES(36, 4), /* of a real time */
	WAIT_MASK = BYTES(40, 8),
	WAIT_SEGMENTS = 3,
	OP_MOD_WAIT_ON_TIME = 2,
	CYCLIC_SMALLER = 5,
};

static struct rate {
	uint32_t kbps; /* 0 if the entry is not set */
	uint32_t burst_bytes;
} rates[MAX_NICS][RATE_TABLE_SIZE];

static bool
can_wait(const struct nic_config *config)
{
	return config->model->generation >= 7;
}

uint32_t
max_rate_kbps(const struct nic_config *config)
{
	const unsigned int generation = config->model->generation;

	return generation < 5 ? 0 : generation == 5 ? 100000000 : 200000000;
}

void
pacing_caps_general(uint8_t *page, const struct nic_config *config)
{
	set(page, GENERAL_QOS, max_rate_kbps(config) != 0);
	set(page, GENERAL_WAIT_ON_TIME, can_wait(config));
}

void
pacing_caps_qos(uint8_t *page, const struct nic_config *config)
{
	if (max_rate_kbps(config) == 0)
		return;
	set(page, QOS_PACKET_PACING, 1);
	set(page, QOS_BURST_BOUND, 1);
	set(page, QOS_TYPICAL_SIZE, 1);
	set(page, QOS_PACING_UID, 1);
	set(page, QOS_MAX_RATE, max_rate_kbps(config));
	set(page, QOS_MIN_RATE, MIN_RATE_KBPS);
	set(page, QOS_TABLE_SIZE, RATE_TABLE_SIZE);
}

bool
rate_set(struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;
	const uint8_t *context = mailbox->in + HEADER_SIZE;
	const unsigned int index = get(mailbox->in, RATE_INDEX);
	const struct rate rate = {get(context, RATE_KBPS), get(context, RATE_BURST_BYTES)};

	if (max_rate_kbps(nic->config) == 0 || rate.kbps > max_rate_kbps(nic->config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a rate of %u kb/s", rate.kbps);
	if (get(context, RATE_MODE) != 0)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a rate of WQEs");
	if (index == 0 || index >= RATE_TABLE_SIZE)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "a rate at index %u", index);
	rates[nic->index][index] = rate;
	return true;
}

bool
rate_is_usable(struct mailbox *mailbox, unsigned int index)
{
	const struct nic *nic = mailbox->context->nic;

	if (max_rate_kbps(nic->config) == 0)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "packet pacing");
	if (index == 0 || (index < RATE_TABLE_SIZE && rates[nic->index][index].kbps != 0))
		return true;
	return mailbox_break(mailbox, RULE_BAD_COMMAND, "no rate is set at index %u", index);
}

static enum stamp_format
format_of(const struct sq *sq)
{
	return get(sq->queue.settings, QC_TIMESTAMP_FORMAT);
}

/* Returns what is wrong with a WAIT, or NULL. */
static const char *
judge_wait(const struct sq *sq, const uint8_t *wqe)
{
	const uint64_t mask = get(wqe, WAIT_MASK);

	if (get(wqe, CTRL_SEGMENTS) != WAIT_SEGMENTS)
		return "a size other than 3 segments";
	if (get(wqe, WAIT_CONDITION) != CYCLIC_SMALLER)
		return "a condition other than cyclic smaller";
	if (get(wqe, WAIT_KEY) != 0 || get(wqe, WAIT_ADDRESS) != 0)
		return "a key or an address";
	if (mask == 0 || (mask & (mask + 1)) != 0)
		return "a mask that is not a run of low bits";
	if (format_of(sq) != STAMP_FREE_RUNNING && get(wqe, WAIT_NANOSECONDS) >= NS_PER_SECOND)
		return "a real time that has a second or more of nanoseconds";
	return NULL;
}

static bool
is_wait_on_time(const struct sq *sq, const uint8_t *wqe)
{
	return get(wqe, CTRL_OPCODE) == OPCODE_WAIT &&
	       get(wqe, CTRL_OP_MOD) == OP_MOD_WAIT_ON_TIME && can_wait(sq->base.nic->config);
}

bool
wait_execute(const struct sq *sq, struct sender *sender)
{
	const char *wrong;

	if (!is_wait_on_time(sq, sender->wqe))
		return UNADVERTISED(sender, "this kind of WAIT");
	wrong = judge_wait(sq, sender->wqe);
	if (wrong != NULL)
		return MALFORMED(sender, "a WAIT with %s", wrong);
	sq->base.nic->counters.tx_waits++;
	return true;
}

static bool
waits_for_its_time(const struct sq *sq)
{
	const uint8_t *wqe = wq_entry(&sq->queue.wq, sq->queue.wq.consumer);
	uint64_t passed, mask;

	if (!is_wait_on_time(sq, wqe) || judge_wait(sq, wqe) != NULL)
		return false;
	passed = clock_stamp(sq->base.context, format_of(sq)) - get(wqe, WAIT_TIME);
	mask = get(wqe, WAIT_MASK);
	return (passed & mask) > mask / 2;
}

static const struct rate *
rate_of(const struct sq *sq)
{
	return &rates[sq->base.nic->index][get(sq->queue.settings, SQC_RATE_LIMIT)];
}

static uint64_t
duration_of(const struct rate *rate, uint64_t bytes)
{
	return bytes * CHAR_BIT * NS_PER_MS / rate->kbps;
}

/*
 * A pass may come late. So a queue that has been kept waiting for its rate makes up for the delay,
 * and only any other queue is held to its burst bound.
 */
static bool
waits_for_its_rate(struct sq *sq)
{
	const struct rate *rate = rate_of(sq);
	uint64_t now;

	if (rate->kbps == 0) {
		/* mlx5e clears a rate just before it takes it from the SQ. */
		if (get(sq->queue.settings, SQC_RATE_LIMIT) != 0 &&
		    !context_is_kernel(sq->base.context))
			rule_broken(RULE_OBJECT_IN_USE, &sq->base, "its rate has been freed");
		return false;
	}
	now = clock_now();
	if (!sq->throttled && sq->due_ns + duration_of(rate, rate->burst_bytes) < now)
		sq->due_ns = now - duration_of(rate, rate->burst_bytes);
	sq->throttled |= now < sq->due_ns;
	return now < sq->due_ns;
}

bool
pacing_holds(struct sq *sq)
{
	if (!waits_for_its_time(sq))
		return waits_for_its_rate(sq);
	sq->throttled = false;
	return true;
}

void
pacing_charge(struct sq *sq, size_t bytes)
{
	if (rate_of(sq)->kbps != 0)
		sq->due_ns += duration_of(rate_of(sq), bytes);
}
