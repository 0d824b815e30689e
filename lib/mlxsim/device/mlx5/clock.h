/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter's clocks. They stamp every CQE but an error. A compressed block has one stamp, which
 * is why net_mlx5 turns compression off for timestamps.
 *
 * Every adapter has a free-running counter. From ConnectX-6 Dx on there is also a real-time clock,
 * which has the seconds since 1970 in its upper half and nanoseconds in its lower. It starts at the
 * host's time, and software cannot set it. Each SQ and RQ chooses its clock with ts_format.
 *
 * The counter runs at 156,250 kHz, or beside a real-time clock at 1 GHz. That rate is how net_mlx5
 * recognises real time where it may not read the MTUTC register.
 *
 * Both clocks show in the second page of the BAR. The imitated kernel maps a copy, which lags by up
 * to the device thread's sleep. The sub-option no-clock hides that page, but the rate is still
 * reported.
 */

#ifndef MLXSIM_DEVICE_MLX5_CLOCK_H
#define MLXSIM_DEVICE_MLX5_CLOCK_H

#include "mailbox.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* The values of a queue's ts_format. */
enum stamp_format {
	STAMP_FREE_RUNNING,
	STAMP_DEFAULT, /* real time, and only for an adapter that has it */
	STAMP_REAL_TIME,
};

/* Offsets in the BAR's second page. */
enum {
	CLOCK_COUNTER = 0x00,
	CLOCK_REAL_TIME = 0x40,
	CLOCK_PAGE_USED = 0x48,
};

uint32_t clock_khz(const struct nic_config *config);
void clock_caps(uint8_t *general, const struct nic_config *config);
/* Checks the ts_format of a new SQ or RQ. */
bool clock_has_format(struct mailbox *mailbox, enum stamp_format format);

/* The nanoseconds that all clocks follow. Until clock_skip(), each reading is a tick later. */
uint64_t clock_now(void);
/* Stops all clocks for good, and moves them on by hand. */
void clock_skip(uint64_t ns);
/* Writes the clocks at their offsets in a page. */
void clock_show(uint8_t *page, const struct nic_config *config, uint64_t now);
/*
 * Returns the time, and writes it to the context's clock page, so that no CQE's timestamp is ahead
 * of the time that the program reads.
 */
uint64_t clock_stamp(const struct context *context, enum stamp_format format);
/* Updates every context's clock page. The pages are plain memory, so each pass has to call this. */
void clock_advance(const struct nic *nic);

#endif
