/* SPDX-License-Identifier: BSD-3-Clause */

#include "clock.h"

#include <endian.h>
#include <time.h>

#define SLOW_KHZ 156250
#define LONGEST_TICK_NS 7

enum {
	GENERAL_SQ_TS_FORMAT = FIELD(0x440, 2),
	GENERAL_RQ_TS_FORMAT = FIELD(0x442, 2),
	GENERAL_DEVICE_FREQUENCY_MHZ = FIELD(0x4c0, 32),
	GENERAL_DEVICE_FREQUENCY_KHZ = FIELD(0x4e0, 32),
	HAS_FREE_RUNNING = 0,
	HAS_REAL_TIME = 1,
	HAS_BOTH = 2,
};

static uint64_t latest;
static bool stopped;

static bool
has_real_time(const struct nic_config *config)
{
	return config->model->generation >= 6 && !config->free_running;
}

uint32_t
clock_khz(const struct nic_config *config)
{
	return has_real_time(config) ? NS_PER_MS : SLOW_KHZ;
}

void
clock_caps(uint8_t *general, const struct nic_config *config)
{
	const unsigned int formats = !has_real_time(config)   ? HAS_FREE_RUNNING
				     : config->real_time_only ? HAS_REAL_TIME
							      : HAS_BOTH;

	set(general, GENERAL_SQ_TS_FORMAT, formats);
	set(general, GENERAL_RQ_TS_FORMAT, formats);
	set(general, GENERAL_DEVICE_FREQUENCY_MHZ, clock_khz(config) / 1000);
	set(general, GENERAL_DEVICE_FREQUENCY_KHZ, clock_khz(config));
}

bool
clock_has_format(struct mailbox *mailbox, enum stamp_format format)
{
	const struct nic_config *config = mailbox->context->nic->config;

	if (format == STAMP_FREE_RUNNING ? !config->real_time_only
					 : format <= STAMP_REAL_TIME && has_real_time(config))
		return true;
	return mailbox_break(mailbox, RULE_UNADVERTISED, "a timestamp format of %u", format);
}

uint64_t
clock_now(void)
{
	if (!stopped) {
		const uint64_t now = now_ns();

		latest = now > latest + LONGEST_TICK_NS ? now : latest + LONGEST_TICK_NS;
	}
	return latest;
}

void
clock_skip(uint64_t ns)
{
	latest = clock_now() + ns;
	stopped = true;
	for (unsigned int nic = 0; nic < sim.config.nic_count; nic++)
		if (sim.nics[nic].config->model->family == FAMILY_MLX5)
			clock_advance(&sim.nics[nic]);
}

static uint64_t
counter_at(const struct nic_config *config, uint64_t now)
{
	const uint64_t khz = clock_khz(config);

	return now / NS_PER_MS * khz + now % NS_PER_MS * khz / NS_PER_MS;
}

static uint64_t
real_time_at(uint64_t now)
{
	static uint64_t at_boot;

	if (at_boot == 0) {
		struct timespec wall;

		clock_gettime(CLOCK_REALTIME, &wall);
		at_boot = wall.tv_sec * NS_PER_SECOND + wall.tv_nsec - now_ns();
	}
	now += at_boot;
	return now / NS_PER_SECOND << 32 | now % NS_PER_SECOND;
}

void
clock_show(uint8_t *page, const struct nic_config *config, uint64_t now)
{
	__atomic_store_n((uint64_t *)(page + CLOCK_COUNTER), htobe64(counter_at(config, now)),
			 __ATOMIC_RELAXED);
	if (has_real_time(config))
		__atomic_store_n((uint64_t *)(page + CLOCK_REAL_TIME), htobe64(real_time_at(now)),
				 __ATOMIC_RELAXED);
}

uint64_t
clock_stamp(const struct context *context, enum stamp_format format)
{
	const struct nic_config *config = context->nic->config;
	const uint64_t now = clock_now();

	if (context->family_state != NULL)
		clock_show(context->family_state, config, now);
	return format == STAMP_FREE_RUNNING ? counter_at(config, now) : real_time_at(now);
}

void
clock_advance(const struct nic *nic)
{
	const struct context *context;

	LIST_FOREACH(context, &sim.contexts, link)
		if (context->nic == nic)
			clock_stamp(context, STAMP_FREE_RUNNING);
}
