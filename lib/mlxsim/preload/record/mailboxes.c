/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware commands, by the names of Linux's mlx5_ifc.h. */

#include "device/mlx5/flow_layout.h"
#include "device/mlx5/hairpin.h"
#include "shapes.h"

#define HEADER NESTED("", 0, mailbox_header)
#define CONTEXT(members) NESTED("", CONTEXT_START * 8, members)
#define SHAPE(opcode, ...)                                                   \
	{                                                                    \
#opcode, opcode, MEMBERS(HEADER, __VA_ARGS__), mailbox_reply \
	}
#define NUMBER BITS("number", IN_NUMBER)
#define IN_TABLE(members) \
	BITS("table_type", FLOW_TABLE_TYPE), BITS("table_id", FLOW_TABLE_ID), NESTED("", 0, members)
#define CHANGE NUMBER, BITS("modify_bitmask", IN_MODIFY_MASK)

const struct member mailbox_header[] = {
	BITS("opcode", IN_OPCODE),
	BITS("uid", IN_UID),
	BITS("vhca_tunnel_id", IN_TUNNEL),
	BITS("op_mod", IN_OP_MOD),
	{0},
};

const struct member mailbox_reply[] = {
	BITS("status", OUT_STATUS),
	BITS("syndrome", OUT_SYNDROME),
	BITS("number", OUT_NUMBER),
	{0},
};

static const struct member cq[] = {
	BITS("dbr_umem_valid", FIELD(0x06, 1)),
	BITS("cqe_sz", CQC_ENTRY_SIZE),
	BITS("cc", CQC_COLLAPSED),
	BITS("oi", CQC_IGNORE_OVERRUN),
	BITS("cqe_comp_en", CQC_COMPRESSION),
	BITS("mini_cqe_res_format", CQC_MINI_FORMAT),
	BITS("cqe_compression_layout", CQC_COMPRESSION_LAYOUT),
	BITS("dbr_umem_id", CQC_RECORD_UMEM),
	BITS("page_offset", CQC_PAGE_OFFSET),
	BITS("mini_cqe_res_format_ext", CQC_MINI_FORMAT_EXT),
	BITS("log_cq_size", CQC_LOG_SIZE),
	BITS("uar_page", CQC_UAR),
	BITS("c_eqn", CQC_EQN),
	BITS("log_page_size", CQC_LOG_PAGE_SIZE),
	BITS("dbr_addr", CQC_RECORD_OFFSET),
	{0},
};

static const struct member wq[] = {
	BITS("wq_type", WQ_TYPE),
	BITS("wq_signature", WQ_SIGNATURE),
	BITS("end_padding_mode", WQ_END_PADDING),
	BITS("page_offset", WQ_PAGE_OFFSET),
	BITS("pd", WQ_PD),
	BITS("uar_page", WQ_UAR),
	BITS("dbr_addr", WQ_RECORD_OFFSET),
	BITS("log_wq_stride", WQ_LOG_STRIDE),
	BITS("log_wq_pg_sz", WQ_LOG_PAGE_SIZE),
	BITS("log_wq_sz", WQ_LOG_SIZE),
	BITS("dbr_umem_valid", FIELD(0x120, 1)),
	BITS("wq_umem_valid", FIELD(0x121, 1)),
	BITS("log_hairpin_num_packets", WQ_LOG_HAIRPIN_PACKETS),
	BITS("log_hairpin_data_sz", WQ_LOG_HAIRPIN_BYTES),
	BITS("log_wqe_num_of_strides", WQ_LOG_STRIDE_COUNT),
	BITS("two_byte_shift_en", WQ_TWO_BYTE_SHIFT),
	BITS("log_wqe_stride_size", WQ_LOG_STRIDE_BYTES),
	BITS("dbr_umem_id", WQ_RECORD_UMEM),
	BITS("wq_umem_id", WQ_RING_UMEM),
	BITS("wq_umem_offset", WQ_RING_OFFSET),
	{0},
};

static const struct member queue[] = {
	BITS("state", QC_STATE),
	BITS("hairpin", QC_HAIRPIN),
	BITS("hairpin_buffer_type", QC_HAIRPIN_MEMORY),
	BITS("ts_format", QC_TIMESTAMP_FORMAT),
	BITS("user_index", QC_USER_INDEX),
	BITS("cqn", QC_CQ),
	MEMBER("wq", QC_WQ, BIG_ENDIAN_BITS, wq),
	{0},
};

static const struct member sq[] = {
	BITS("flush_in_error_en", SQC_FLUSH_IN_ERROR),
	BITS("allow_multi_pkt_send_wqe", SQC_MULTI_PACKET),
	BITS("min_wqe_inline_mode", SQC_INLINE_MODE),
	BITS("reg_umr", SQC_UMR),
	BITS("allow_swp", SQC_SOFTWARE_PARSER),
	BITS("hairpin_peer_rq", SQC_PEER_RQ),
	BITS("hairpin_peer_vhca", SQC_PEER_VHCA),
	BITS("packet_pacing_rate_limit_index", SQC_RATE_LIMIT),
	BITS("tis_lst_sz", SQC_TIS_COUNT),
	BITS("tis_num_0", SQC_TIS),
	NESTED("", 0, queue),
	{0},
};

static const struct member rq[] = {
	BITS("delay_drop_en", RQC_DELAY_DROP),
	BITS("scatter_fcs", RQC_SCATTER_FCS),
	BITS("vsd", RQC_KEEP_VLAN),
	BITS("mem_rq_type", RQC_MEMORY_TYPE),
	BITS("flush_in_error_en", RQC_FLUSH_IN_ERROR),
	BITS("counter_set_id", RQC_COUNTER),
	BITS("rmpn", RQC_RMP),
	BITS("hairpin_peer_sq", RQC_PEER_SQ),
	BITS("hairpin_peer_vhca", RQC_PEER_VHCA),
	NESTED("", 0, queue),
	{0},
};

static const struct member rmp[] = {
	BITS("state", QC_STATE),
	BITS("basic_cyclic_rcv_wqe", RMPC_BASIC_CYCLIC),
	MEMBER("wq", QC_WQ, BIG_ENDIAN_BITS, wq),
	{0},
};

static const struct member tis[] = {
	BITS("strict_lag_tx_port_affinity", FIELD(0, 1)),
	BITS("lag_tx_port_affinity", FIELD(0x04, 4)),
	BITS("prio", FIELD(0x0c, 4)),
	BITS("transport_domain", TISC_DOMAIN),
	{0},
};

static const struct member rqt[] = {
	BITS("rqt_max_size", RQTC_MAX_SIZE),
	BITS("rqt_actual_size", RQTC_SIZE),
	MEMBER("rq_num", RQTC_ENTRIES, BIG_ENDIAN_WORDS, NULL),
	{0},
};

static const struct member selector[] = {
	BITS("l3_prot_type", SELECT_IPV6),
	BITS("l4_prot_type", SELECT_UDP),
	BITS("selected_fields", SELECT_FIELDS),
	{0},
};

static const struct member tir[] = {
	BITS("disp_type", TIRC_INDIRECT),
	BITS("lro_timeout_period_usecs", TIRC_LRO_TIMEOUT),
	BITS("packet_merge_mask", TIRC_LRO),
	BITS("lro_max_ip_payload_size", TIRC_LRO_SIZE),
	BITS("inline_rqn", TIRC_RQ),
	BITS("rx_hash_symmetric", TIRC_SYMMETRIC),
	BITS("tunneled_offload_en", TIRC_TUNNELS),
	BITS("indirect_table", TIRC_RQT),
	BITS("rx_hash_fn", TIRC_HASH_FUNCTION),
	BITS("self_lb_block", FIELD(0x126, 2)),
	BITS("transport_domain", TIRC_DOMAIN),
	BITS("rx_hash_toeplitz_key", TIRC_KEY),
	MEMBER("outer", TIRC_OUTER_SELECTOR, BIG_ENDIAN_BITS, selector),
	MEMBER("inner", TIRC_INNER_SELECTOR, BIG_ENDIAN_BITS, selector),
	{0},
};

const struct shape firmware_shapes[] = {
	{"QUERY_HCA_CAP", QUERY_HCA_CAP, mailbox_header, mailbox_reply},
	{"QUERY_LAG", QUERY_LAG, mailbox_header, mailbox_reply},
	{"QUERY_NIC_VPORT_CONTEXT", QUERY_NIC_VPORT_CONTEXT, mailbox_header, mailbox_reply},
	{"ALLOC_Q_COUNTER", ALLOC_Q_COUNTER, mailbox_header, mailbox_reply},
	{"ALLOC_TRANSPORT_DOMAIN", ALLOC_TRANSPORT_DOMAIN, mailbox_header, mailbox_reply},
	{"NOP", NOP, mailbox_header, mailbox_reply},
	SHAPE(CREATE_CQ, NESTED("", HEADER_SIZE * 8, cq),
	      BITS("cq_umem_offset", CREATE_CQ_RING_OFFSET),
	      BITS("cq_umem_id", CREATE_CQ_RING_UMEM), BITS("cq_umem_valid", FIELD(0x2e0, 1))),
	SHAPE(CREATE_SQ, CONTEXT(sq)),
	SHAPE(MODIFY_SQ, CHANGE, BITS("sq_state", IN_PRESENT_STATE), CONTEXT(sq)),
	SHAPE(CREATE_RQ, CONTEXT(rq)),
	SHAPE(MODIFY_RQ, CHANGE, BITS("rq_state", IN_PRESENT_STATE), CONTEXT(rq)),
	SHAPE(CREATE_RMP, CONTEXT(rmp)),
	SHAPE(CREATE_TIS, CONTEXT(tis)),
	SHAPE(CREATE_RQT, CONTEXT(rqt)),
	SHAPE(MODIFY_RQT, CHANGE, CONTEXT(rqt)),
	SHAPE(CREATE_TIR, CONTEXT(tir)),
	SHAPE(MODIFY_TIR, CHANGE, CONTEXT(tir)),
	SHAPE(QUERY_CQ, NUMBER),
	SHAPE(QUERY_SQ, NUMBER),
	SHAPE(QUERY_RQ, NUMBER),
	SHAPE(QUERY_RMP, NUMBER),
	SHAPE(QUERY_TIS, NUMBER),
	SHAPE(QUERY_Q_COUNTER, BITS("clear", QUERY_COUNTER_CLEAR),
	      BITS("counter_set_id", QUERY_COUNTER_NUMBER)),
	SHAPE(CREATE_FLOW_TABLE, IN_TABLE(flow_table_members)),
	SHAPE(MODIFY_FLOW_TABLE, IN_TABLE(flow_table_members)),
	SHAPE(CREATE_FLOW_GROUP, IN_TABLE(flow_group_members)),
	SHAPE(SET_FLOW_TABLE_ENTRY, IN_TABLE(flow_entry_members)),
	SHAPE(ALLOC_FLOW_COUNTER, BITS("flow_counter_bulk", FLOW_COUNTER_BULK)),
	SHAPE(QUERY_FLOW_COUNTER, BITS("mkey", FLOW_QUERY_KEY), BITS("address", FLOW_QUERY_ADDRESS),
	      BITS("dump_to_memory", FLOW_QUERY_TO_MEMORY), BITS("clear", FLOW_QUERY_CLEAR),
	      BITS("num_of_counters", FLOW_QUERY_COUNT), BITS("flow_counter_id", FLOW_QUERY_ID)),
	SHAPE(ALLOC_MODIFY_HEADER_CONTEXT, BITS("table_type", REWRITE_TABLE_TYPE),
	      BITS("num_of_actions", REWRITE_STEP_COUNT),
	      MEMBER("actions", BYTES(HEADER_SIZE, 0), BIG_ENDIAN_WORDS, NULL)),
	SHAPE(ALLOC_PACKET_REFORMAT_CONTEXT, BITS("reformat_type", REFORMAT_TYPE),
	      BITS("reformat_data_size", REFORMAT_SIZE)),
	SHAPE(ADD_VXLAN_UDP_DPORT, BITS("vxlan_udp_port", VXLAN_PORT_NUMBER)),
	{0},
};
