/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A Tx queue's rate limit. The kernel keeps a table of rates for the adapter, in which equal rates
 * share an entry. An SQ names an entry, and has that rate to itself.
 */

#include <errno.h>

#include "mlx5.h"

int
mx5_rate_alloc(const struct mx_port *port, uint32_t mbps, struct mlx5dv_pp **entry)
{
	const struct mx_limits *limits = &port->limits;
	rte_be32_t context[MX5_RATE_WORDS] = {0};

	*entry = NULL;
	if (mbps == 0)
		return 0;
	mx5_set(context, MX5_RATE_KBPS, (uint64_t)mbps * MX5_KBPS_PER_MBPS);
	mx5_set(context, MX5_RATE_BURST, limits->bounds_bursts ? port->args.tx_burst_bound : 0);
	mx5_set(context, MX5_RATE_TYPICAL_SIZE,
		limits->takes_typical_size ? port->args.tx_typical_pkt_sz : 0);
	*entry = mlx5dv_pp_alloc(port->adapter->context, sizeof(context), context, 0);
	if (*entry != NULL)
		return 0;
	if (errno == ENOSPC)
		return MX_FAIL(
			ENOSPC,
			"%s: the adapter's table of rates is full; give some queues the same "
			"rate, or none",
			port->data->name);
	return mx_verbs_failed(port->data->name, "allocate a rate");
}

/* libmlx5 asserts that the kernel frees the entry, which it cannot do once the adapter has gone. */
void
mx5_rate_free(const struct mx_port *port, struct mlx5dv_pp **entry)
{
	if (*entry != NULL && !mx_adapter_is_gone(port->adapter))
		mlx5dv_pp_free(*entry);
	*entry = NULL;
}

void
mx5_name_rate(rte_be32_t *in, const struct mlx5dv_pp *entry)
{
	mx5_set(in, MX5_MODIFY_MASK, MX5_MODIFY_RATE);
	mx5_set(in, MX5_SQ_RATE_INDEX, entry != NULL ? entry->index : 0);
}

int
mx5_txq_set_rate(struct mx_port *port, struct mx_txq *txq, uint32_t mbps)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	const struct mx5_object *sq = &objects->sq.object;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlx5dv_pp *spare;
	int ret = mx5_rate_alloc(port, mbps, &spare);

	if (ret < 0)
		return ret;
	mx5_set_transition(in, MX5_MODIFY_SQ, sq, MX5_STATE_READY, MX5_STATE_READY);
	mx5_name_rate(in, spare);
	/* An SQ that has failed gets its rate when it is made ready again. */
	ret = mx5_read_field(port->adapter, MX5_QUERY_SQ, sq, MX5_QUEUE_STATE);
	if (ret == MX5_STATE_READY)
		ret = mx5_modify(port->adapter, "change a queue's rate", in, sizeof(in), sq);
	if (ret >= 0) {
		RTE_SWAP(objects->rate, spare);
		objects->has_had_rate = true;
	}
	mx5_rate_free(port, &spare);
	return RTE_MIN(ret, 0);
}
