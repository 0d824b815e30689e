/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Large receive offload is a setting of a TIR, and so applies to every queue in the TIR's table. A
 * target therefore merges only if all its queues have LRO, and only as much as each can take.
 */

#include "steering.h"

/* The most bytes that can precede a TCP header whose packet the burst can mend. */
#define LONGEST_L2_AND_L3 (MX_LRO_HEADERS - sizeof(struct rte_tcp_hdr))

void
mx5_read_lro_caps(struct mx5_adapter *adapter, const rte_be32_t *ethernet)
{
	struct mx5_lro_caps *caps = &adapter->caps.lro;

	if (!mx5_get(ethernet, MX5_CAP_LRO))
		return;
	adapter->base.limits.rx_offloads |= RTE_ETH_RX_OFFLOAD_TCP_LRO;
	caps->counts_from_l2 = mx5_get(ethernet, MX5_CAP_LRO_SIZE_MODE) == MX5_LRO_SIZE_FROM_L2;
	caps->in_tunnels = mx5_get(ethernet, MX5_CAP_LRO_IN_TUNNELS) != 0;
	for (size_t i = 0; i < RTE_DIM(caps->timeouts); i++)
		caps->timeouts[i] = mx5_get(ethernet + i, MX5_CAP_LRO_TIMEOUT);
}

uint8_t
mx5_lro_units(const struct mx_steering *steering, const struct mx_rss *rss)
{
	const struct mx5_lro_caps *caps = &mx5_adapter_of(steering->port)->caps.lro;
	const uint32_t uncounted = caps->counts_from_l2 ? 0 : LONGEST_L2_AND_L3;
	/* The burst mends only outer headers, so the adapter must not merge inside a tunnel. */
	uint32_t size = rss->tunnel && caps->in_tunnels ? 0 : MX_MAX_LRO_SIZE;

	for (uint32_t i = 0; i < rss->table_size && size > 0; i++) {
		const struct mx_rxq *rxq = steering->queues[rss->table[i]];

		size = RTE_MIN(size, rxq->settings.lro_size);
	}
	return size > uncounted ? (size - uncounted) / MX_LRO_SIZE_UNIT : 0;
}

/* The adapter's longest timeout that is not above lro_timeout_usec, or else its shortest. */
uint32_t
mx5_lro_timeout(const struct mx_port *port)
{
	const struct mx5_lro_caps *caps = &mx5_adapter_of(port)->caps.lro;
	uint32_t timeout = caps->timeouts[0];

	for (size_t i = 1; i < RTE_DIM(caps->timeouts); i++)
		if (caps->timeouts[i] <= port->args.lro_timeout_usec)
			timeout = RTE_MAX(timeout, caps->timeouts[i]);
	return timeout;
}

void
mx5_set_lro(rte_be32_t *in, const struct mx_port *port, uint8_t units)
{
	if (units == 0)
		return;
	mx5_set(in, MX5_TIR_LRO_VERSIONS, MX5_LRO_IPV4_AND_IPV6);
	mx5_set(in, MX5_TIR_LRO_SIZE, units);
	mx5_set(in, MX5_TIR_LRO_TIMEOUT, mx5_lro_timeout(port));
}

int
mx5_lro_resize(struct mx_steering *steering, struct mx5_target *target, uint8_t units)
{
	target->lro_units = units;
	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++) {
		struct mx5_object *tir = &target->tirs[i];
		rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
		int ret;

		if (tir->handle == NULL || target->tir_lro_units[i] == units)
			continue;
		mx5_set(in, MX5_OPCODE, MX5_MODIFY_TIR);
		mx5_set(in, MX5_OBJECT_NUMBER, tir->number);
		mx5_set(in, MX5_MODIFY_TIR_LRO, 1);
		mx5_set_lro(in, steering->port, units);
		ret = mx5_modify(steering->port->adapter, "change a TIR's LRO", in, sizeof(in),
				 tir);
		if (ret < 0)
			return ret;
		target->tir_lro_units[i] = units;
	}
	return 0;
}
