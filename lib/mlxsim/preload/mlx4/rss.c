/* SPDX-License-Identifier: BSD-3-Clause */

/* Creating indirection tables and RSS QPs, with the checks of Linux's mlx4_ib. */

#include <errno.h>
#include <inttypes.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>
#include <string.h>

#include "methods.h"
#include "preload/uverbs/qp.h"
#include "preload/uverbs/wq.h"

enum {
	HASH_IPV4 = MLX4_IB_RX_HASH_SRC_IPV4 | MLX4_IB_RX_HASH_DST_IPV4,
	HASH_IPV6 = MLX4_IB_RX_HASH_SRC_IPV6 | MLX4_IB_RX_HASH_DST_IPV6,
	HASH_TCP = MLX4_IB_RX_HASH_SRC_PORT_TCP | MLX4_IB_RX_HASH_DST_PORT_TCP,
	HASH_UDP = MLX4_IB_RX_HASH_SRC_PORT_UDP | MLX4_IB_RX_HASH_DST_PORT_UDP,
};

/* As in Linux's destroy_qp_rss(), the WQs stay in the state that they are in. */
static void
detach(const struct table *table, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		table->wqs[i]->rss_users--;
}

void
mlx4_rss_put(const struct object *object)
{
	const struct rss *rss = (const struct rss *)object;

	if (rss->state != QP_RESET)
		detach(rss->table, rss->table->size);
}

/* The adapter knows a table only by its first WQ and its size. */
static int
fill_table(struct table *table, const struct wq_list *list)
{
	for (unsigned int i = 0; i < table->size; i++) {
		struct qp *wq = wq_list_entry(list, i);

		if (wq == NULL)
			return -EINVAL;
		table->wqs[i] = wq;
		if (wq->base.number != table->wqs[0]->base.number / table->size * table->size + i)
			return refuse(EINVAL, "a table's WQs must be consecutive and aligned");
		object_use(&table->base, &wq->base);
	}
	return 0;
}

int
mlx4_table_create(struct verbs_command *command)
{
	struct ib_uverbs_ex_create_rwq_ind_table_resp reply = {.response_length = sizeof(reply)};
	struct table *table;
	struct wq_list list;
	int ret = wq_list_read(command, LOG_MAX_TABLE_SIZE, &list);

	if (ret < 0)
		return ret;
	table = object_create(command->context, &mlx4_table_class);
	if (table == NULL)
		return -ENOMEM;
	table->size = list.size;
	ret = fill_table(table, &list);
	if (ret < 0) {
		object_destroy(&table->base);
		return ret;
	}
	reply.ind_tbl_handle = table->base.handle;
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}

/* As Linux's set_qp_rss(). */
static int
check_hash(const struct nic *nic, const struct mlx4_ib_create_qp_rss *in)
{
	static const uint64_t pairs[] = {HASH_IPV4, HASH_IPV6, HASH_TCP, HASH_UDP};
	const uint64_t fields = in->rx_hash_fields_mask;
	uint64_t left = nic->config->vxlan ? fields & ~(uint64_t)MLX4_IB_RX_HASH_INNER : fields;

	if (in->rx_hash_function != MLX4_IB_RX_HASH_FUNC_TOEPLITZ)
		return refuse(EOPNOTSUPP, "a hash other than Toeplitz");
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if ((fields & pairs[i]) == pairs[i])
			left &= ~pairs[i];
	if (left != 0)
		return refuse(EOPNOTSUPP, "hash fields %#" PRIx64 " are unknown or unpaired", left);
	/* Linux advertises the UDP fields regardless. */
	if ((fields & HASH_UDP) && !nic->config->udp_rss)
		return refuse(EOPNOTSUPP, "a hash of UDP ports on an adapter without UDP RSS");
	if ((fields & (HASH_TCP | HASH_UDP)) && !(fields & (HASH_IPV4 | HASH_IPV6)))
		return refuse(EOPNOTSUPP, "a hash of ports without addresses");
	return 0;
}

int
mlx4_rss_create(struct request *request)
{
	struct object *pd = attr_object(request, UVERBS_ATTR_CREATE_QP_PD_HANDLE, UVERBS_OBJECT_PD);
	struct table *table = attr_object(request, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE,
					  UVERBS_OBJECT_RWQ_IND_TBL);
	const struct ib_uverbs_qp_cap no_rings = {0};
	struct mlx4_ib_create_qp_rss in;
	struct rss *rss;
	int ret;

	if (pd == NULL || table == NULL)
		return refuse(EINVAL, "an RSS QP with an unknown PD or table");
	if (attr_find(request, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE) != NULL ||
	    attr_number(request, UVERBS_ATTR_CREATE_QP_FLAGS) & ~IB_UVERBS_QP_CREATE_SQ_SIG_ALL)
		return refuse(EOPNOTSUPP, "an RSS QP with a send queue or with flags");
	buffer_read(provider_parts(request).provider_in, &in, sizeof(in));
	ret = check_hash(request->context->nic, &in);
	if (ret < 0)
		return ret;
	rss = object_create(request->context, &mlx4_rss_class);
	if (rss == NULL)
		return -ENOMEM;
	object_use(&rss->base, pd);
	object_use(&rss->base, &table->base);
	rss->table = table;
	rss->ipv4 = in.rx_hash_fields_mask & HASH_IPV4;
	rss->ipv6 = in.rx_hash_fields_mask & HASH_IPV6;
	rss->tcp = in.rx_hash_fields_mask & HASH_TCP;
	rss->udp = in.rx_hash_fields_mask & HASH_UDP;
	rss->inner = in.rx_hash_fields_mask & MLX4_IB_RX_HASH_INNER;
	memcpy(rss->key, in.rx_hash_key, sizeof(rss->key));
	attr_reply_handle(request, UVERBS_ATTR_CREATE_QP_HANDLE, rss->base.handle);
	attr_reply(request, UVERBS_ATTR_CREATE_QP_RESP_CAP, &no_rings, sizeof(no_rings));
	attr_reply(request, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, &rss->base.number,
		   sizeof(rss->base.number));
	return 0;
}

int
mlx4_rss_modify(struct object *object, const struct ib_uverbs_modify_qp *in)
{
	struct rss *rss = (struct rss *)object;
	struct qp_change change;
	int ret = qp_read_change(in, object, rss->state, &change);

	if (ret < 0)
		return ret;
	if (change.state != rss->state + 1 || change.state > QP_RTR)
		return refuse(EOPNOTSUPP, "an RSS QP goes only from RESET to INIT, and on to RTR");
	if (change.state == QP_INIT)
		change.port = mlx4_qp_choose_port(object->nic, change.port);
	for (unsigned int i = 0; change.state == QP_INIT && i < rss->table->size; i++) {
		ret = mlx4_wq_attach(rss->table->wqs[i], change.port);
		if (ret < 0) {
			detach(rss->table, i);
			return ret;
		}
	}
	rss->state = change.state;
	return 0;
}
