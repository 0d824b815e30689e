/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the flow tables of an adapter can do. The capability pages advertise this; the commands
 * enforce it.
 *
 * net_mlx5's guide gives rewrites, reformats, VLAN actions, metadata and the flexible parser only
 * from ConnectX-5 on, and names the protocols of each parser profile.
 *
 * ASSUMED: the numbers below. No source gives those of a real adapter.
 */

#ifndef MLXSIM_DEVICE_MLX5_FLOW_CAPS_H
#define MLXSIM_DEVICE_MLX5_FLOW_CAPS_H

#include "device/frame/packet.h"
#include "flow_layout.h"
#include "setup/config.h"

enum {
	LOG_MAX_TABLE_SIZE = 24,
	LOG_MAX_TABLES = 16,
	MAX_TABLE_LEVEL = 255,
	MAX_MULTIPATH_LEVEL = 63, /* as Linux's MLX5_FT_MAX_MULTIPATH_LEVEL */
	LOG_MAX_DESTINATIONS = 8,
	/* The one size of a bulk: Linux asks for whatever is advertised, and net_mlx5 for this. */
	COUNTER_BULK = 512,
	LOG_MAX_COUNTER_QUERY = 15,
	LOG_MAX_REWRITES = 16,
	MAX_REWRITE_STEPS = 16, /* what net_mlx5 allows in the root table */
	LOG_MAX_REFORMATS = 16,
	MAX_REFORMAT_SIZE = 128,
	/* With 4789 these are four, as Linux assumes where firmware does not say. */
	MAX_VXLAN_PORTS = MAX_ADDED_VXLAN_PORTS + 1,
	REGISTERS_C = 6, /* those that libmlx5 rewrites on a ConnectX-5 */
};

/*
 * What a field needs to be matched or rewritten. The values of the flexible parser's protocols are
 * their bits in flex_parser_protocols.
 */
enum ability {
	FLEX_GENEVE = 1 << 3,
	FLEX_MPLS_OVER_GRE = 1 << 4,
	FLEX_MPLS_OVER_UDP = 1 << 5,
	FLEX_VXLAN_GPE = 1 << 7,
	FLEX_ICMP = 1 << 8,
	FLEX_ICMPV6 = 1 << 9,
	FLEX_GTP = 1 << 11,
	FLEX_GTP_TEID = 1 << 19,
	FLEX_PROTOCOLS = (1 << 20) - 1,

	SINCE_CX5 = 1 << 20,
	ON_RX = 1 << 21,
	ON_TX = 1 << 22,
};

static inline bool
can_edit_frames(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

static inline bool
can_ignore_levels(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

static inline bool
can_allocate_bulks(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

static inline unsigned int
profile_protocols(const struct nic_config *config)
{
	static const unsigned int profiles[FLEX_PROFILES] = {
		FLEX_GENEVE | FLEX_VXLAN_GPE,
		FLEX_GENEVE | FLEX_MPLS_OVER_GRE | FLEX_MPLS_OVER_UDP,
		FLEX_VXLAN_GPE | FLEX_ICMP | FLEX_ICMPV6,
		FLEX_GTP | FLEX_GTP_TEID,
	};

	return config->model->generation >= 5 ? profiles[config->flex_profile] : 0;
}

/* The format of the adapter's own entries, by which drivers tell the generations apart. */
static inline unsigned int
steering_format(const struct nic_config *config)
{
	return config->model->generation > 5 ? config->model->generation - 5 : 0;
}

/*
 * All that the parser finds. From ConnectX-6 Dx on, libmlx5's dr_matcher.c takes four protocols for
 * granted. ASSUMED: firmware lists those, and its tables match them, in every profile.
 */
static inline unsigned int
flex_protocols(const struct nic_config *config)
{
	const unsigned int built_in = FLEX_GENEVE | FLEX_VXLAN_GPE | FLEX_ICMP | FLEX_ICMPV6;

	return profile_protocols(config) | (steering_format(config) > 0 ? built_in : 0);
}

/* net_mlx5's guide gives IP-in-IP to profile 0. flex_parser_protocols has no bit for it. */
static inline bool
finds_ip_in_ip(const struct nic_config *config)
{
	return config->model->generation >= 5 && config->flex_profile == 0;
}

/* Whether an adapter's tables of this type have all of these abilities. */
static inline bool
tables_can(const struct nic_config *config, enum table_type type, unsigned int needs)
{
	const unsigned int abilities = flex_protocols(config) | (type == TABLE_RX ? ON_RX : ON_TX) |
				       (config->model->generation >= 5 ? SINCE_CX5 : 0);

	return (needs & ~abilities) == 0;
}

/* A ConnectX-5 removes headers only on receive, and adds them only on send. */
static inline unsigned int
table_actions(const struct nic_config *config, enum table_type type)
{
	const unsigned int all = ACTION_DROP | ACTION_FORWARD | ACTION_COUNT | ACTION_REWRITE |
				 ACTION_REFORMAT |
				 (type == TABLE_RX ? ACTION_DECAP | ACTION_POP_VLAN
						   : ACTION_ALLOW | ACTION_PUSH_VLAN);

	return can_edit_frames(config) ? all : all & ~ACTION_EDITS;
}

/* Before ConnectX-5, the capability had 16 bits. */
static inline uint32_t
max_flow_counters(const struct nic_config *config)
{
	const uint32_t most = config->model->generation >= 5 ? 1 << 22 : UINT16_MAX;

	return 1U << config->log_max_flows < most ? 1U << config->log_max_flows : most;
}

/* These fill in steering's part of the general and the Ethernet page, and the flow table page. */
void flow_caps_general(uint8_t *page, const struct nic_config *config);
void flow_caps_ethernet(uint8_t *page, const struct nic_config *config);
void flow_caps_tables(uint8_t *page, const struct nic_config *config);

#endif
