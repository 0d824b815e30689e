/* SPDX-License-Identifier: BSD-3-Clause */

/* The capability pages of flow steering. */

#include "flow_caps.h"

#include "flow_edit.h"
#include "match.h"

enum {
	GENERAL_SCATTER_FCS_W_DECAP_DISABLE = FIELD(0xbb, 1),
	GENERAL_MAX_FLOW_COUNTER_31_16 = FIELD(0x2c0, 16),
	GENERAL_FLOW_COUNTER_BULK_ALLOC = FIELD(0x310, 8),
	GENERAL_LOG_MAX_FLOW_COUNTER_BULK = FIELD(0x348, 8),
	GENERAL_MAX_FLOW_COUNTER_15_0 = FIELD(0x350, 16),
	GENERAL_FLOW_COUNTERS_DUMP = FIELD(0x361, 1),
	GENERAL_STEERING_FORMAT_VERSION = FIELD(0x444, 4),
	GENERAL_FLEX_PARSER_PROTOCOLS = FIELD(0x540, 32),

	ETHERNET_TUNNEL_STATELESS_MPLS_OVER_UDP = FIELD(0x25, 1),
	ETHERNET_TUNNEL_STATELESS_MPLS_OVER_GRE = FIELD(0x26, 1),
	ETHERNET_TUNNEL_STATELESS_GTP = FIELD(0x2b, 1),
	ETHERNET_TUNNEL_STATELESS_IP_OVER_IP_RX = FIELD(0x2c, 1),
	ETHERNET_MAX_VXLAN_UDP_PORTS = FIELD(0x30, 8),

	NIC_RX_MULTI_PATH_TIRS = FIELD(0x00, 1),
	NIC_RX_MULTI_PATH_TIRS_FTS = FIELD(0x01, 1),
	NIC_RX_FLOW_TAG_MULTIPATH_EN = FIELD(0x04, 1),
	NIC_ENCAP_GENERAL_HEADER = FIELD(0x20, 1),
	NIC_LOG_MAX_PACKET_REFORMAT_CONTEXT = FIELD(0x2b, 5),
	NIC_MAX_ENCAP_HEADER_SIZE = FIELD(0x36, 10),
	NIC_RECEIVE = FIELD(0x200, 0x200),
	NIC_TRANSMIT = FIELD(0x800, 0x200),
	NIC_HEADER_MODIFY_RECEIVE = FIELD(0x1000, 0x400),
	NIC_HEADER_MODIFY_TRANSMIT = FIELD(0x1c00, 0x400),
};

/* The properties of one type of table. */
enum {
	FT_SUPPORT = FIELD(0x00, 1),
	FT_FLOW_TAG = FIELD(0x01, 1),
	FT_FLOW_COUNTER = FIELD(0x02, 1),
	FT_FLOW_MODIFY_EN = FIELD(0x03, 1),
	FT_MODIFY_ROOT = FIELD(0x04, 1),
	FT_IDENTIFIED_MISS_TABLE_MODE = FIELD(0x05, 1),
	FT_FLOW_TABLE_MODIFY = FIELD(0x06, 1),
	FT_REFORMAT = FIELD(0x07, 1),
	FT_DECAP = FIELD(0x08, 1),
	FT_POP_VLAN = FIELD(0x0a, 1),
	FT_PUSH_VLAN = FIELD(0x0b, 1),
	FT_REFORMAT_AND_VLAN_ACTION = FIELD(0x0f, 1),
	FT_MODIFY_AND_VLAN_ACTION = FIELD(0x10, 1),
	FT_REFORMAT_L3_TUNNEL_TO_L2 = FIELD(0x12, 1),
	FT_REFORMAT_L2_TO_L3_TUNNEL = FIELD(0x13, 1),
	FT_REFORMAT_AND_MODIFY_ACTION = FIELD(0x14, 1),
	FT_IGNORE_FLOW_LEVEL = FIELD(0x15, 1),
	FT_REFORMAT_AND_FWD_TO_TABLE = FIELD(0x19, 1),
	FT_LOG_MAX_FT_SIZE = FIELD(0x22, 6),
	FT_LOG_MAX_MODIFY_HEADER_CONTEXT = FIELD(0x28, 8),
	FT_MAX_MODIFY_HEADER_ACTIONS = FIELD(0x30, 8),
	FT_MAX_FT_LEVEL = FIELD(0x38, 8),
	FT_METADATA_REG_B_WIDTH = FIELD(0x50, 8),
	FT_METADATA_REG_A_WIDTH = FIELD(0x58, 8),
	FT_LOG_MAX_FT_NUM = FIELD(0x78, 8),
	FT_LOG_MAX_DESTINATION = FIELD(0x98, 8),
	FT_LOG_MAX_FLOW = FIELD(0xb8, 8),
	FT_FIELD_SUPPORT = FIELD(0x100, 0x80),
	FT_FIELD_BITMASK_SUPPORT = FIELD(0x180, 0x80),
};

void
flow_caps_general(uint8_t *page, const struct nic_config *config)
{
	set(page, GENERAL_SCATTER_FCS_W_DECAP_DISABLE, config->fcs_or_decap);
	set(page, GENERAL_MAX_FLOW_COUNTER_31_16, max_flow_counters(config) >> 16);
	set(page, GENERAL_MAX_FLOW_COUNTER_15_0, max_flow_counters(config));
	set(page, GENERAL_FLOW_COUNTER_BULK_ALLOC,
	    can_allocate_bulks(config) ? COUNTER_BULK / COUNTER_BULK_UNIT : 0);
	set(page, GENERAL_LOG_MAX_FLOW_COUNTER_BULK, LOG_MAX_COUNTER_QUERY);
	set(page, GENERAL_FLOW_COUNTERS_DUMP, can_allocate_bulks(config));
	set(page, GENERAL_STEERING_FORMAT_VERSION, steering_format(config));
	set(page, GENERAL_FLEX_PARSER_PROTOCOLS, flex_protocols(config));
}

void
flow_caps_ethernet(uint8_t *page, const struct nic_config *config)
{
	const unsigned int flex = flex_protocols(config);

	set(page, ETHERNET_TUNNEL_STATELESS_MPLS_OVER_UDP, !!(flex & FLEX_MPLS_OVER_UDP));
	set(page, ETHERNET_TUNNEL_STATELESS_MPLS_OVER_GRE, !!(flex & FLEX_MPLS_OVER_GRE));
	set(page, ETHERNET_TUNNEL_STATELESS_GTP, !!(flex & FLEX_GTP));
	set(page, ETHERNET_TUNNEL_STATELESS_IP_OVER_IP_RX, finds_ip_in_ip(config));
	set(page, ETHERNET_MAX_VXLAN_UDP_PORTS, MAX_VXLAN_PORTS);
}

static void
fill_edits(uint8_t *properties, const struct nic_config *config, enum table_type type)
{
	const bool rx = type == TABLE_RX;

	set(properties, FT_REFORMAT, 1);
	set(properties, FT_DECAP, rx);
	set(properties, rx ? FT_POP_VLAN : FT_PUSH_VLAN, 1);
	set(properties, rx ? FT_REFORMAT_L3_TUNNEL_TO_L2 : FT_REFORMAT_L2_TO_L3_TUNNEL, 1);
	set(properties, rx ? FT_METADATA_REG_B_WIDTH : FT_METADATA_REG_A_WIDTH, 32);
	set(properties, FT_REFORMAT_AND_VLAN_ACTION, 1);
	set(properties, FT_MODIFY_AND_VLAN_ACTION, 1);
	set(properties, FT_REFORMAT_AND_MODIFY_ACTION, 1);
	set(properties, FT_REFORMAT_AND_FWD_TO_TABLE, !config->reformat_ends);
	set(properties, FT_LOG_MAX_MODIFY_HEADER_CONTEXT, LOG_MAX_REWRITES);
	set(properties, FT_MAX_MODIFY_HEADER_ACTIONS, MAX_REWRITE_STEPS);
}

/* log_max_flow_counter stays 0: an entry has one counter. */
static void
fill_properties(uint8_t *properties, const struct nic_config *config, enum table_type type)
{
	set(properties, FT_SUPPORT, 1);
	set(properties, FT_FLOW_TAG, type == TABLE_RX);
	set(properties, FT_FLOW_COUNTER, 1);
	set(properties, FT_FLOW_MODIFY_EN, 1);
	set(properties, FT_MODIFY_ROOT, 1);
	set(properties, FT_IDENTIFIED_MISS_TABLE_MODE, 1);
	set(properties, FT_FLOW_TABLE_MODIFY, 1);
	set(properties, FT_IGNORE_FLOW_LEVEL, can_ignore_levels(config));
	set(properties, FT_LOG_MAX_FT_SIZE, LOG_MAX_TABLE_SIZE);
	set(properties, FT_MAX_FT_LEVEL, MAX_TABLE_LEVEL);
	set(properties, FT_LOG_MAX_FT_NUM, LOG_MAX_TABLES);
	set(properties, FT_LOG_MAX_DESTINATION, type == TABLE_RX ? LOG_MAX_DESTINATIONS : 0);
	set(properties, FT_LOG_MAX_FLOW, config->log_max_flows);
	match_advertise(field_at(properties, FT_FIELD_SUPPORT), config, type);
	match_advertise(field_at(properties, FT_FIELD_BITMASK_SUPPORT), config, type);
	if (can_edit_frames(config))
		fill_edits(properties, config, type);
}

void
flow_caps_tables(uint8_t *page, const struct nic_config *config)
{
	set(page, NIC_RX_MULTI_PATH_TIRS, 1);
	set(page, NIC_RX_MULTI_PATH_TIRS_FTS, 1);
	set(page, NIC_RX_FLOW_TAG_MULTIPATH_EN, 1);
	fill_properties(field_at(page, NIC_RECEIVE), config, TABLE_RX);
	fill_properties(field_at(page, NIC_TRANSMIT), config, TABLE_TX);
	if (!can_edit_frames(config))
		return;
	set(page, NIC_ENCAP_GENERAL_HEADER, 1);
	set(page, NIC_LOG_MAX_PACKET_REFORMAT_CONTEXT, LOG_MAX_REFORMATS);
	set(page, NIC_MAX_ENCAP_HEADER_SIZE, MAX_REFORMAT_SIZE);
	rewrite_advertise(field_at(page, NIC_HEADER_MODIFY_RECEIVE), config, TABLE_RX);
	rewrite_advertise(field_at(page, NIC_HEADER_MODIFY_TRANSMIT), config, TABLE_TX);
}
