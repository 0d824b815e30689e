/* SPDX-License-Identifier: BSD-3-Clause */

/* Hairpin queues. */

#include "puppet.h"

COMMAND(hairpin_caps)
{
	struct rte_eth_hairpin_cap caps;
	const int ret = rte_eth_dev_hairpin_capability_get(port, &caps);

	if (ret < 0)
		return json_integer(ret);
	return json_pack("{si sb sb}", "queues", caps.max_nb_queues, "locked_rx",
			 caps.rx_cap.locked_device_memory, "host_tx", caps.tx_cap.rte_memory);
}

/* Sets up an Rx queue, or with "tx" a Tx queue. The peer is by default its own port and index. */
COMMAND(hairpin_setup)
{
	const struct rte_eth_hairpin_conf conf = {
		.peer_count = 1,
		.tx_explicit = get_number(request, "explicit", 0),
		.manual_bind = get_number(request, "manual", 0),
		.use_locked_device_memory = get_number(request, "locked", 0),
		.use_rte_memory = get_number(request, "host", 0),
		.force_memory = get_number(request, "force", 0),
		.peers = {{get_number(request, "peer", port),
			   get_number(request, "peer_queue", queue)}},
	};

	return json_integer(get_number(request, "tx", 0)
				    ? rte_eth_tx_hairpin_queue_setup(port, queue, 0, &conf)
				    : rte_eth_rx_hairpin_queue_setup(port, queue, 0, &conf));
}

/* The port sends, and "peer" receives. Without it, all peers are meant. */
CALL(hairpin_bind, rte_eth_hairpin_bind(port, get_number(request, "peer", RTE_MAX_ETHPORTS)))
CALL(hairpin_unbind, rte_eth_hairpin_unbind(port, get_number(request, "peer", RTE_MAX_ETHPORTS)))

COMMAND(hairpin_peers)
{
	uint16_t peers[RTE_MAX_ETHPORTS];
	const int count = rte_eth_hairpin_get_peer_ports(
		port, peers, get_number(request, "room", RTE_DIM(peers)),
		get_number(request, "tx", 0));
	json_t *answer = count < 0 ? json_integer(count) : json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(answer, json_integer(peers[i]));
	return answer;
}
