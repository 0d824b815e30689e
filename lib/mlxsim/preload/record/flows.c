/* SPDX-License-Identifier: BSD-3-Clause */

/* Steering's matches, tables, groups and entries, by the names of Linux's mlx5_ifc.h. */

#include "device/mlx5/match.h"
#include "shapes.h"

static const struct member headers[] = {
	BITS("smac", MATCH_SMAC),
	BITS("ethertype", MATCH_ETHERTYPE),
	BITS("dmac", MATCH_DMAC),
	BITS("first_tci", MATCH_VLAN_TCI),
	BITS("ip_protocol", MATCH_IP_PROTOCOL),
	BITS("tos", MATCH_TOS),
	BITS("cvlan_tag", MATCH_CVLAN),
	BITS("svlan_tag", MATCH_SVLAN),
	BITS("frag", MATCH_FRAGMENT),
	BITS("ip_version", MATCH_IP_VERSION),
	BITS("tcp_flags", MATCH_TCP_FLAGS),
	BITS("tcp_ports", MATCH_TCP_PORTS),
	BITS("ttl_hoplimit", MATCH_TTL),
	BITS("udp_ports", MATCH_UDP_PORTS),
	BITS("src_ip", MATCH_SOURCE_IP),
	BITS("dst_ip", MATCH_DESTINATION_IP),
	{0},
};

static const struct member misc[] = {
	BITS("gre_c_present", MISC_GRE_HAS_CHECKSUM),
	BITS("gre_k_present", MISC_GRE_HAS_KEY),
	BITS("gre_s_present", MISC_GRE_HAS_SEQUENCE),
	BITS("outer_second_tci", MISC_OUTER_SECOND_TCI),
	BITS("inner_second_tci", MISC_INNER_SECOND_TCI),
	BITS("outer_second_cvlan_tag", MISC_OUTER_SECOND_CVLAN),
	BITS("inner_second_cvlan_tag", MISC_INNER_SECOND_CVLAN),
	BITS("outer_second_svlan_tag", MISC_OUTER_SECOND_SVLAN),
	BITS("inner_second_svlan_tag", MISC_INNER_SECOND_SVLAN),
	BITS("gre_protocol", MISC_GRE_PROTOCOL),
	BITS("gre_key", MISC_GRE_KEY),
	BITS("vxlan_vni", MISC_VXLAN_VNI),
	BITS("outer_ipv6_flow_label", MISC_OUTER_FLOW_LABEL),
	BITS("inner_ipv6_flow_label", MISC_INNER_FLOW_LABEL),
	BITS("geneve_vni", MISC_GENEVE_VNI),
	BITS("geneve_oam", MISC_GENEVE_OAM),
	BITS("geneve_opt_len", MISC_GENEVE_OPTION_WORDS),
	BITS("geneve_protocol_type", MISC_GENEVE_PROTOCOL),
	BITS("inner_esp_spi", MISC_INNER_SPI),
	BITS("outer_esp_spi", MISC_OUTER_SPI),
	{0},
};

static const struct member misc2[] = {
	BITS("outer_first_mpls", MISC2_OUTER_MPLS),
	BITS("inner_first_mpls", MISC2_INNER_MPLS),
	BITS("outer_first_mpls_over_gre", MISC2_MPLS_OVER_GRE),
	BITS("outer_first_mpls_over_udp", MISC2_MPLS_OVER_UDP),
	BITS("metadata_reg_c", MISC2_REGISTERS_C),
	BITS("metadata_reg_a", MISC2_REGISTER_A),
	{0},
};

static const struct member misc3[] = {
	BITS("outer_vxlan_gpe_vni", MISC3_GPE_VNI),
	BITS("outer_vxlan_gpe_next_protocol", MISC3_GPE_NEXT),
	BITS("outer_vxlan_gpe_flags", MISC3_GPE_FLAGS),
	BITS("icmp_header_data", MISC3_ICMP_DATA),
	BITS("icmpv6_header_data", MISC3_ICMPV6_DATA),
	BITS("icmp_type_and_code", MISC3_ICMP_TYPE_AND_CODE),
	BITS("icmpv6_type_and_code", MISC3_ICMPV6_TYPE_AND_CODE),
	BITS("gtpu_teid", MISC3_GTP_TEID),
	BITS("gtpu_msg_type", MISC3_GTP_TYPE),
	BITS("gtpu_msg_flags", MISC3_GTP_FLAGS),
	{0},
};

const struct member match_members[] = {
	NESTED("outer", SECTION_OUTER *SECTION_SIZE * 8, headers),
	NESTED("misc", SECTION_MISC *SECTION_SIZE * 8, misc),
	NESTED("inner", SECTION_INNER *SECTION_SIZE * 8, headers),
	NESTED("misc2", SECTION_MISC2 *SECTION_SIZE * 8, misc2),
	NESTED("misc3", SECTION_MISC3 *SECTION_SIZE * 8, misc3),
	{0},
};

const struct member flow_table_members[] = {
	BITS("modify_field_select", TABLE_MODIFY_MASK),
	BITS("reformat_en", TABLE_REFORMAT),
	BITS("decap_en", TABLE_DECAP),
	BITS("table_miss_action", TABLE_MISS_ACTION),
	BITS("level", TABLE_LEVEL),
	BITS("log_size", TABLE_LOG_SIZE),
	BITS("table_miss_id", TABLE_MISS_ID),
	{0},
};

const struct member flow_group_members[] = {
	BITS("start_flow_index", GROUP_FIRST_INDEX),
	BITS("end_flow_index", GROUP_LAST_INDEX),
	BITS("match_criteria_enable", GROUP_CRITERIA),
	MEMBER("match_criteria", GROUP_MASK, BIG_ENDIAN_BITS, match_members),
	{0},
};

const struct member flow_entry_members[] = {
	BITS("ignore_flow_level", ENTRY_IGNORE_LEVEL),
	BITS("modify_enable_mask", ENTRY_MODIFY_MASK),
	BITS("flow_index", ENTRY_INDEX),
	BITS("push_vlan", ENTRY_VLAN_TAG),
	BITS("group_id", ENTRY_GROUP),
	BITS("flow_tag", ENTRY_FLOW_TAG),
	BITS("action", ENTRY_ACTIONS),
	BITS("destination_list_size", ENTRY_DESTINATION_COUNT),
	BITS("flow_counter_list_size", ENTRY_COUNTER_COUNT),
	BITS("packet_reformat_id", ENTRY_REFORMAT),
	BITS("modify_header_id", ENTRY_REWRITE),
	MEMBER("match_value", ENTRY_VALUE, BIG_ENDIAN_BITS, match_members),
	MEMBER("destination", BYTES(ENTRY_MAILBOX_SIZE, 0), BIG_ENDIAN_WORDS, NULL),
	{0},
};
