/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What holds a send queue back: a WAIT WQE, and a rate limit. A queue that is held back can still
 * go to ERR, be reset or be destroyed at once.
 *
 * From ConnectX-7 on, a WAIT has a time and a mask of its low bits. The queue goes on once its
 * clock, under that mask, has passed the time by less than half of the mask's range. So a time that
 * is further away, either way, is mistaken for a nearer one. ASSUMED: that reading of "cyclic
 * smaller", the only condition that net_mlx5 uses, and that ts_format chooses the clock.
 *
 * From ConnectX-5 on, the kernel keeps a table of rates, and an SQ names one by its index. Each SQ
 * has that rate to itself. ASSUMED: the rate counts the bytes of frames, without FCS or preamble,
 * and is applied between WQEs. A queue that has been idle may send burst_upper_bound bytes at once.
 * The typical packet size changes nothing.
 */

#ifndef MLXSIM_DEVICE_MLX5_PACING_H
#define MLXSIM_DEVICE_MLX5_PACING_H

#include "device/queue/gather.h"
#include "queues.h"

enum {
	RATE_TABLE_SIZE = 128, /* Index 0 means no limit. */
	MIN_RATE_KBPS = 1,

	/* SET_PP_RATE_LIMIT. A rate of 0 clears the entry. */
	RATE_INDEX = FIELD(0x50, 16),
	RATE_CONTEXT_SIZE = 0x30,
	RATE_MAILBOX_SIZE = HEADER_SIZE + RATE_CONTEXT_SIZE,
	/* Its context, which follows the header. */
	RATE_KBPS = FIELD(0x00, 32),
	RATE_BURST_BYTES = FIELD(0x20, 32),
	RATE_MODE = FIELD(0x4c, 4), /* 0 for bits, 1 for WQEs */
	RATE_TYPICAL_SIZE = FIELD(0x50, 16),
};

/* Returns 0 for an adapter without rate limits. */
uint32_t max_rate_kbps(const struct nic_config *config);
void pacing_caps_general(uint8_t *page, const struct nic_config *config);
void pacing_caps_qos(uint8_t *page, const struct nic_config *config);

bool rate_set(struct mailbox *mailbox);
/* Checks the index of a rate in a CREATE_SQ or MODIFY_SQ. */
bool rate_is_usable(struct mailbox *mailbox, unsigned int index);

/* Checks a WAIT that is no longer holding its queue. */
bool wait_execute(const struct sq *sq, struct sender *sender);
/* Whether the next WQE of a ready SQ must wait. */
bool pacing_holds(struct sq *sq);
/* The SQ has sent this many bytes. */
void pacing_charge(struct sq *sq, size_t bytes);

#endif
