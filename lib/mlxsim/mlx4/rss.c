/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirection tables, and the QPs that spread frames over them. */

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>
#include <string.h>

#include "queues.h"
#include "uverbs/wq.h"

enum {
	HASH_IPV4 = MLX4_IB_RX_HASH_SRC_IPV4 | MLX4_IB_RX_HASH_DST_IPV4,
	HASH_IPV6 = MLX4_IB_RX_HASH_SRC_IPV6 | MLX4_IB_RX_HASH_DST_IPV6,
	HASH_TCP = MLX4_IB_RX_HASH_SRC_PORT_TCP | MLX4_IB_RX_HASH_DST_PORT_TCP,
	HASH_UDP = MLX4_IB_RX_HASH_SRC_PORT_UDP | MLX4_IB_RX_HASH_DST_PORT_UDP,
};

struct table {
	struct object base;
	unsigned int size;
	struct qp *wqs[1 << LOG_MAX_TABLE_SIZE];
};

struct rss {
	struct object base;
	struct table *table;
	enum qp_state state;
	uint64_t fields;
	uint8_t key[TOEPLITZ_KEY_SIZE];
};

struct object_class mlx4_table_class = {
	.name = "indirection table",
	.uverbs_type = UVERBS_OBJECT_RWQ_IND_TBL,
	.size = sizeof(struct table),
	.first_number = 0x90000,
	.limit = 1 << 16,
};

/* As in Linux's destroy_qp_rss(), the WQs stay in the state that they are in. */
static void
detach(const struct table *table, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		table->wqs[i]->rss_users--;
}

static void
rss_release(struct object *object)
{
	const struct rss *rss = (const struct rss *)object;

	if (rss->state != QP_RESET)
		detach(rss->table, rss->table->size);
}

struct object_class mlx4_rss_class = {
	.name = "RSS QP",
	.uverbs_type = UVERBS_OBJECT_QP,
	.size = sizeof(struct rss),
	.first_number = FIRST_RSS_QP,
	.limit = MAX_RSS_QPS,
	.release = rss_release,
};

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
mlx4_table_create(struct command *command)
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
	rss->fields = in.rx_hash_fields_mask;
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

/* ASSUMED: a frame without the chosen headers has hash 0, and a fragment has no ports. */
static uint32_t
hash_of(const struct rss *rss, const struct packet *packet)
{
	struct packet inner;

	if ((rss->fields & MLX4_IB_RX_HASH_INNER) && is_offloaded_tunnel(rss->base.nic, packet) &&
	    packet_parse_inner(&inner, packet) && inner.ip_version != 0)
		packet = &inner;
	if (packet->ip_version == 0 ||
	    !(rss->fields & (packet->ip_version == 4 ? HASH_IPV4 : HASH_IPV6)))
		return 0;
	return packet_hash(packet, rss->key,
			   rss->fields &
				   (packet->ip_protocol == IPPROTO_TCP ? HASH_TCP : HASH_UDP));
}

void
mlx4_rss_receive(const struct object *object, const struct packet *packet)
{
	const struct rss *rss = (const struct rss *)object;
	const uint32_t hash = hash_of(rss, packet);

	if (rss->state == QP_RTR)
		mlx4_rq_receive(rss->table->wqs[hash % rss->table->size], packet, hash);
	else
		object->nic->counters.rx_no_rule++;
}
