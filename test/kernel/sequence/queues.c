/* SPDX-License-Identifier: BSD-3-Clause */

/* The queues of verbs. */

#include <stdio.h>

#include "sequence.h"

#define KEY_SIZE 40
#define IPV4 (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4)
#define IPV6 (IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6)
#define TCP (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP)
#define UDP (IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)
/* The number of vectors depends on the machine. */
#define NO_VECTOR 9999

static void
create_channel(void)
{
	keep(CHANNEL, ibv_create_comp_channel(context));
}

static void
create_cq(void)
{
	const struct thing *channel = below(2) ? find(CHANNEL) : NULL;
	struct ibv_cq_init_attr_ex core = {
		.cqe = USUALLY("entries", 63, 0, 1, 64, 1000, 1 << 24),
		.channel = channel != NULL ? channel->object : NULL,
		.comp_vector = USUALLY("vector", 0, 1, NO_VECTOR),
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = USUALLY("flags", 0, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN),
		.wc_flags = USUALLY("fields", 0, IBV_WC_EX_WITH_COMPLETION_TIMESTAMP),
	};
	struct mlx5dv_cq_init_attr provider = {
		.cqe_size = USUALLY("cqe_size", 64, 128, 32),
		.cqe_comp_res_format =
			USUALLY("compression", 0, MLX5DV_CQE_RES_FORMAT_HASH,
				MLX5DV_CQE_RES_FORMAT_CSUM, MLX5DV_CQE_RES_FORMAT_CSUM_STRIDX),
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
	};
	const struct thing *thing;

	if (provider.cqe_comp_res_format != 0)
		provider.comp_mask |= MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE;
	thing = keep(CQ, mlx5dv_create_cq(context, &core, &provider));
	if (thing != NULL)
		printf(" entries=%d", ((struct ibv_cq *)thing->object)->cqe);
}

static void
create_srq(void)
{
	struct ibv_pd *pd = need(PD)->object;
	struct ibv_srq_init_attr core = {
		.attr.max_wr = USUALLY("wqes", 31, 0, 1, 32, 1 << 15, 1 << 20),
		.attr.max_sge = USUALLY("segments", 1, 0, 2, 4, 31, 100),
	};

	if (keep(SRQ, ibv_create_srq(pd, &core)) != NULL)
		printf(" wqes=%u segments=%u", core.attr.max_wr, core.attr.max_sge);
}

static void
create_wq(void)
{
	struct ibv_wq_init_attr core = {
		.wq_type = IBV_WQT_RQ,
		.pd = need(PD)->object,
		.cq = need(CQ)->object,
		.max_wr = USUALLY("wqes", 16, 0, 1, 100, 1 << 20),
		.max_sge = USUALLY("segments", 1, 0, 3, 32, 100),
		.comp_mask = IBV_WQ_INIT_ATTR_FLAGS,
		.create_flags =
			USUALLY("flags", 0, IBV_WQ_FLAGS_CVLAN_STRIPPING, IBV_WQ_FLAGS_SCATTER_FCS,
				IBV_WQ_FLAGS_DELAY_DROP, IBV_WQ_FLAGS_PCI_WRITE_END_PADDING),
	};
	struct mlx5dv_wq_init_attr provider = {0};

	if (below(5) == 0) {
		provider.comp_mask = MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ;
		provider.striding_rq_attrs.single_stride_log_num_of_bytes =
			ANY("log_stride", 5, 6, 11, 13, 14);
		provider.striding_rq_attrs.single_wqe_log_num_of_strides =
			ANY("log_strides", 2, 3, 9, 16, 17);
	}
	keep(WQ, mlx5dv_create_wq(context, &core, &provider));
}

static void
modify_wq(void)
{
	struct ibv_wq *wq = need(WQ)->object;
	struct ibv_wq_attr change = {
		.attr_mask = USUALLY("mask", IBV_WQ_ATTR_STATE, 0, IBV_WQ_ATTR_FLAGS,
				     IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
				     IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_FLAGS),
		/* After an unknown state, Linux 6.1 keeps the WQ locked, and warns as it closes. */
		.wq_state = ANY("to", IBV_WQS_RESET, IBV_WQS_RDY, IBV_WQS_RDY, IBV_WQS_ERR),
	};

	if (change.attr_mask & IBV_WQ_ATTR_CURR_STATE)
		change.curr_wq_state = ANY("from", IBV_WQS_RESET, IBV_WQS_RDY, IBV_WQS_ERR);
	if (change.attr_mask & IBV_WQ_ATTR_FLAGS)
		change.flags = change.flags_mask =
			ANY("flags", IBV_WQ_FLAGS_CVLAN_STRIPPING, IBV_WQ_FLAGS_SCATTER_FCS,
			    IBV_WQ_FLAGS_PCI_WRITE_END_PADDING);
	outcome(ibv_modify_wq(wq, &change));
}

static void
create_table(void)
{
	static struct ibv_wq *wqs[1 << 12];
	struct ibv_wq *const pair[] = {need(WQ)->object, need(WQ)->object};
	struct ibv_rwq_ind_table_init_attr core = {ANY("log_size", 0, 1, 1, 4, 12), wqs, 0};

	for (size_t i = 0; i < COUNT(wqs); i++)
		wqs[i] = pair[i % 2];
	keep(TABLE, ibv_create_rwq_ind_table(context, &core));
}

static struct ibv_qp *
create_raw_qp(struct ibv_qp_init_attr_ex *core)
{
	struct mlx5dv_qp_init_attr provider = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = USUALLY("mlx5_flags", 0, MLX5DV_QP_CREATE_TUNNEL_OFFLOADS),
	};

	core->qp_type = IBV_QPT_RAW_PACKET;
	core->comp_mask |= IBV_QP_INIT_ATTR_PD;
	core->pd = need(PD)->object;
	return mlx5dv_create_qp(context, core, &provider);
}

static void
create_qp(void)
{
	const struct thing *srq = below(6) == 0 ? find(SRQ) : NULL;
	struct ibv_qp_init_attr_ex core = {
		.comp_mask = IBV_QP_INIT_ATTR_CREATE_FLAGS,
		.send_cq = need(CQ)->object,
		.recv_cq = need(CQ)->object,
		.srq = srq != NULL ? srq->object : NULL,
		.cap.max_send_wr = USUALLY("send_wqes", 16, 0, 0, 1, 100, 1 << 20),
		.cap.max_recv_wr = USUALLY("receive_wqes", 16, 0, 0, 1, 100, 1 << 20),
		.cap.max_send_sge = USUALLY("send_segments", 1, 0, 8, 100),
		.cap.max_recv_sge = USUALLY("receive_segments", 1, 0, 8, 100),
		.cap.max_inline_data = USUALLY("inline", 0, 200, 5000),
		.sq_sig_all = USUALLY("signal_all", 0, 1),
		.create_flags = USUALLY("flags", 0, IBV_QP_CREATE_SCATTER_FCS,
					IBV_QP_CREATE_CVLAN_STRIPPING),
	};

	if (keep(QP, create_raw_qp(&core)) != NULL)
		printf(" send=%u receive=%u", core.cap.max_send_wr, core.cap.max_recv_wr);
}

static void
create_rss_qp(void)
{
	uint8_t key[KEY_SIZE] = {1};
	struct ibv_qp_init_attr_ex core = {
		.comp_mask = IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.rwq_ind_tbl = need(TABLE)->object,
		.rx_hash_conf.rx_hash_function =
			USUALLY("function", IBV_RX_HASH_FUNC_TOEPLITZ, 0, 2),
		.rx_hash_conf.rx_hash_key_len = USUALLY("key_size", KEY_SIZE, 0, 32),
		.rx_hash_conf.rx_hash_key = key,
		.rx_hash_conf.rx_hash_fields_mask =
			ANY("fields", 0, IPV4, IPV4 | TCP, IPV6 | UDP, TCP, IBV_RX_HASH_SRC_IPV4,
			    IPV4 | IPV6, IPV4 | TCP | UDP, IPV4 | IBV_RX_HASH_INNER,
			    IPV4 | IBV_RX_HASH_IPSEC_SPI),
	};

	keep(RSS_QP, create_raw_qp(&core));
}

static void
modify_qp(void)
{
	struct thing *thing = need(below(10) == 0 ? RSS_QP : QP);
	const unsigned int next = thing->state < IBV_QPS_RTS ? thing->state + 1 : IBV_QPS_RESET;
	struct ibv_qp_attr change = {
		.qp_state = ANY("to", next, next, next, next, next, IBV_QPS_RESET, IBV_QPS_INIT,
				IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_SQE, IBV_QPS_ERR, IBV_QPS_ERR, 9),
		.port_num = USUALLY("port", 1, 0, 2),
	};
	const int right = IBV_QP_STATE | (change.qp_state == IBV_QPS_INIT ? IBV_QP_PORT : 0);
	const int mask = USUALLY("mask", right, right ^ IBV_QP_PORT, right | IBV_QP_QKEY, 0);
	const int error = ibv_modify_qp(thing->object, &change, mask);

	printf(" from=%u", thing->state);
	outcome(error);
	if (error == 0 && mask != 0)
		thing->state = change.qp_state;
}

static void
query_qp(void)
{
	const struct thing *thing = need(below(10) == 0 ? RSS_QP : QP);
	struct ibv_qp_init_attr creation;
	struct ibv_qp_attr now = {0};

	outcome(ibv_query_qp(thing->object, &now, IBV_QP_STATE | IBV_QP_CAP, &creation));
	printf(" state=%u receive=%u,%u", now.qp_state, now.cap.max_recv_wr, now.cap.max_recv_sge);
}

const struct call queue_calls[] = {
	{"create_channel", 1, create_channel},
	{"create_cq", 4, create_cq},
	{"create_srq", 3, create_srq},
	{"create_wq", 4, create_wq},
	{"modify_wq", 6, modify_wq},
	{"create_table", 3, create_table},
	{"create_qp", 6, create_qp},
	{"create_rss_qp", 5, create_rss_qp},
	{"modify_qp", 12, modify_qp},
	{"query_qp", 3, query_qp},
	{0},
};
