/* SPDX-License-Identifier: BSD-3-Clause */

/* Write commands, flow specs and the providers' structs, by the names of Linux's uapi headers. */

#include <rdma/mlx4-abi.h>
#include <rdma/mlx5-abi.h>

#include "preload/uverbs/flow.h"
#include "shapes.h"

#define PLACE(type, name) BYTES(offsetof(struct type, name), sizeof(((struct type *)NULL)->name))
#define HOST(type, name) MEMBER(#name, PLACE(type, name), HOST_ORDER, NULL)
#define WIRE(type, name) BITS(#name, PLACE(type, name))
#define REST(type, name, how) MEMBER(#name, BYTES(offsetof(struct type, name), 0), how, NULL)
#define RING(type) HOST(type, buf_addr), HOST(type, db_addr)
#define HASH(type)                                                                              \
	HOST(type, rx_hash_fields_mask), HOST(type, rx_hash_function), WIRE(type, rx_hash_key), \
		HOST(type, comp_mask)
#define COMMAND(name, in, out)                           \
	{                                                \
#name, IB_USER_VERBS_CMD_##name, in, out \
	}
#define EX_COMMAND(name, in, out)                                           \
	{                                                                   \
		"EX_" #name, EXTENDED(IB_USER_VERBS_EX_CMD_##name), in, out \
	}

const struct member qp_cap_members[] = {
	HOST(ib_uverbs_qp_cap, max_send_wr),	 HOST(ib_uverbs_qp_cap, max_recv_wr),
	HOST(ib_uverbs_qp_cap, max_send_sge),	 HOST(ib_uverbs_qp_cap, max_recv_sge),
	HOST(ib_uverbs_qp_cap, max_inline_data), {0},
};

const struct member mlx4_ring_members[] = {RING(mlx4_ib_create_cq), {0}};

const struct member mlx4_qp_members[] = {
	RING(mlx4_ib_create_qp),
	HOST(mlx4_ib_create_qp, log_sq_bb_count),
	HOST(mlx4_ib_create_qp, log_sq_stride),
	HOST(mlx4_ib_create_qp, sq_no_prefetch),
	HOST(mlx4_ib_create_qp, inl_recv_sz),
	{0},
};

const struct member mlx4_rss_members[] = {HASH(mlx4_ib_create_qp_rss), {0}};

const struct member mlx4_wq_members[] = {
	RING(mlx4_ib_create_wq),
	HOST(mlx4_ib_create_wq, log_range_size),
	HOST(mlx4_ib_create_wq, comp_mask),
	{0},
};

const struct member mlx5_context_members[] = {
	HOST(mlx5_ib_alloc_ucontext_req_v2, total_num_bfregs),
	HOST(mlx5_ib_alloc_ucontext_req_v2, num_low_latency_bfregs),
	HOST(mlx5_ib_alloc_ucontext_req_v2, flags),
	HOST(mlx5_ib_alloc_ucontext_req_v2, max_cqe_version),
	HOST(mlx5_ib_alloc_ucontext_req_v2, lib_caps),
	{0},
};

const struct member mlx5_cq_members[] = {
	RING(mlx5_ib_create_cq),
	HOST(mlx5_ib_create_cq, cqe_size),
	HOST(mlx5_ib_create_cq, cqe_comp_en),
	HOST(mlx5_ib_create_cq, cqe_comp_res_format),
	HOST(mlx5_ib_create_cq, flags),
	HOST(mlx5_ib_create_cq, uar_page_index),
	{0},
};

const struct member mlx5_srq_members[] = {
	RING(mlx5_ib_create_srq),
	HOST(mlx5_ib_create_srq, flags),
	HOST(mlx5_ib_create_srq, uidx),
	{0},
};

const struct member mlx5_qp_members[] = {
	RING(mlx5_ib_create_qp),
	HOST(mlx5_ib_create_qp, sq_wqe_count),
	HOST(mlx5_ib_create_qp, rq_wqe_count),
	HOST(mlx5_ib_create_qp, rq_wqe_shift),
	HOST(mlx5_ib_create_qp, flags),
	HOST(mlx5_ib_create_qp, uidx),
	HOST(mlx5_ib_create_qp, bfreg_index),
	HOST(mlx5_ib_create_qp, sq_buf_addr),
	{0},
};

const struct member mlx5_rss_members[] = {
	HASH(mlx5_ib_create_qp_rss),
	HOST(mlx5_ib_create_qp_rss, rx_key_len),
	HOST(mlx5_ib_create_qp_rss, flags),
	{0},
};

const struct member mlx5_wq_members[] = {
	RING(mlx5_ib_create_wq),
	HOST(mlx5_ib_create_wq, rq_wqe_count),
	HOST(mlx5_ib_create_wq, rq_wqe_shift),
	HOST(mlx5_ib_create_wq, user_index),
	HOST(mlx5_ib_create_wq, flags),
	HOST(mlx5_ib_create_wq, comp_mask),
	HOST(mlx5_ib_create_wq, single_stride_log_num_of_bytes),
	HOST(mlx5_ib_create_wq, single_wqe_log_num_of_strides),
	HOST(mlx5_ib_create_wq, two_byte_shift_en),
	{0},
};

static const struct member reg_mr[] = {
	HOST(ib_uverbs_reg_mr, response),
	HOST(ib_uverbs_reg_mr, start),
	HOST(ib_uverbs_reg_mr, length),
	HOST(ib_uverbs_reg_mr, hca_va),
	HOST(ib_uverbs_reg_mr, pd_handle),
	HOST(ib_uverbs_reg_mr, access_flags),
	{0},
};

static const struct member modify_qp[] = {
	HOST(ib_uverbs_modify_qp, qp_handle), HOST(ib_uverbs_modify_qp, attr_mask),
	HOST(ib_uverbs_modify_qp, qp_state),  HOST(ib_uverbs_modify_qp, cur_qp_state),
	HOST(ib_uverbs_modify_qp, port_num),  {0},
};

static const struct member modify_wq[] = {
	HOST(ib_uverbs_ex_modify_wq, attr_mask),
	HOST(ib_uverbs_ex_modify_wq, wq_handle),
	HOST(ib_uverbs_ex_modify_wq, wq_state),
	HOST(ib_uverbs_ex_modify_wq, curr_wq_state),
	HOST(ib_uverbs_ex_modify_wq, flags),
	HOST(ib_uverbs_ex_modify_wq, flags_mask),
	{0},
};

static const struct member create_table[] = {
	HOST(ib_uverbs_ex_create_rwq_ind_table, log_ind_tbl_size),
	REST(ib_uverbs_ex_create_rwq_ind_table, wq_handles, HOST_ORDER_WORDS),
	{0},
};

static const struct member flow_attr[] = {
	HOST(ib_uverbs_flow_attr, type),
	HOST(ib_uverbs_flow_attr, size),
	HOST(ib_uverbs_flow_attr, priority),
	HOST(ib_uverbs_flow_attr, num_of_specs),
	HOST(ib_uverbs_flow_attr, port),
	HOST(ib_uverbs_flow_attr, flags),
	MEMBER("", BYTES(sizeof(struct ib_uverbs_flow_attr), 0), FLOW_SPECS, NULL),
	{0},
};

static const struct member create_flow[] = {
	HOST(ib_uverbs_create_flow, qp_handle),
	NESTED("", offsetof(struct ib_uverbs_create_flow, flow_attr) * 8, flow_attr),
	{0},
};

/* The address of the reply, with which each of the older commands begins */
static const struct member response[] = {HOST(ib_uverbs_alloc_pd, response), {0}};

const struct shape command_shapes[] = {
	COMMAND(QUERY_DEVICE, response, NULL),
	COMMAND(ALLOC_PD, response, MEMBERS(HOST(ib_uverbs_alloc_pd_resp, pd_handle))),
	COMMAND(REG_MR, reg_mr,
		MEMBERS(HOST(ib_uverbs_reg_mr_resp, mr_handle), HOST(ib_uverbs_reg_mr_resp, lkey))),
	COMMAND(CREATE_COMP_CHANNEL, response,
		MEMBERS(HOST(ib_uverbs_create_comp_channel_resp, fd))),
	COMMAND(MODIFY_QP, modify_qp, NULL),
	COMMAND(QUERY_QP,
		MEMBERS(HOST(ib_uverbs_query_qp, response), HOST(ib_uverbs_query_qp, qp_handle),
			HOST(ib_uverbs_query_qp, attr_mask)),
		MEMBERS(HOST(ib_uverbs_query_qp_resp, qp_state))),
	EX_COMMAND(QUERY_DEVICE, NULL, NULL),
	EX_COMMAND(MODIFY_WQ, modify_wq, NULL),
	EX_COMMAND(CREATE_RWQ_IND_TBL, create_table,
		   MEMBERS(HOST(ib_uverbs_ex_create_rwq_ind_table_resp, ind_tbl_handle))),
	EX_COMMAND(CREATE_FLOW, create_flow,
		   MEMBERS(HOST(ib_uverbs_create_flow_resp, flow_handle))),
	{0},
};

static const struct member ports[] = {
	WIRE(ib_uverbs_flow_tcp_udp_filter, dst_port),
	WIRE(ib_uverbs_flow_tcp_udp_filter, src_port),
	{0},
};

const struct shape spec_shapes[] = {
	{"eth", SPEC_ETH,
	 MEMBERS(WIRE(ib_uverbs_flow_eth_filter, dst_mac), WIRE(ib_uverbs_flow_eth_filter, src_mac),
		 WIRE(ib_uverbs_flow_eth_filter, ether_type),
		 WIRE(ib_uverbs_flow_eth_filter, vlan_tag)),
	 NULL},
	{"ipv4", SPEC_IPV4,
	 MEMBERS(WIRE(ib_uverbs_flow_ipv4_filter, src_ip),
		 WIRE(ib_uverbs_flow_ipv4_filter, dst_ip)),
	 NULL},
	{"tcp", SPEC_TCP, ports, NULL},
	{"udp", SPEC_UDP, ports, NULL},
	{0},
};
