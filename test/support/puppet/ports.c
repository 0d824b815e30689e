/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of a port, and its statistics. */

#include <rte_dev.h>

#include "puppet.h"
#include "support/port.h"

COMMAND(probe)
{
	int ret = port_probe(get_text(request, "device", ""), &port);

	return json_integer(ret < 0 ? ret : port);
}

COMMAND(configure)
{
	uint8_t key[UINT8_MAX];
	const size_t key_size = from_hex(json_object_get(request, "rss_key"), key, sizeof(key));
	const uint64_t rss_types = get_number(request, "rss_types", 0);
	const struct rte_eth_conf conf = {
		.rxmode.mq_mode = rss_types != 0 ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE,
		.rxmode.mtu = get_number(request, "mtu", 0),
		.rxmode.max_lro_pkt_size = get_number(request, "max_lro", 0),
		.rxmode.offloads = from_names(json_object_get(request, "rx_offloads"),
					      rte_eth_dev_rx_offload_name),
		.txmode.offloads = from_names(json_object_get(request, "tx_offloads"),
					      rte_eth_dev_tx_offload_name),
		.rx_adv_conf.rss_conf = {.rss_key = key_size > 0 ? key : NULL,
					 .rss_key_len = key_size,
					 .rss_hf = rss_types},
		.lpbk_mode = get_number(request, "loopback", 0),
		.intr_conf = {.lsc = get_number(request, "lsc", 0),
			      .rxq = get_number(request, "rx_interrupts", 0),
			      .rmv = get_number(request, "rmv", 0)},
	};

	return json_integer(rte_eth_dev_configure(port, get_number(request, "rx_queues", 1),
						  get_number(request, "tx_queues", 1), &conf));
}

CALL(start, port_start(port))
CALL(stop, rte_eth_dev_stop(port))
CALL(reset, rte_eth_dev_reset(port))
CALL(remove, port_remove(port))

/* Removes the device while its port is open. */
COMMAND(remove_device)
{
	struct rte_eth_dev_info info;
	const int ret = rte_eth_dev_info_get(port, &info);

	return json_integer(ret < 0 ? ret : rte_dev_remove(info.device));
}

CALL(close, rte_eth_dev_close(port))
CALL(attach, rte_dev_probe(get_text(request, "device", "")))
CALL(detach, rte_eal_hotplug_remove(get_text(request, "bus", "pci"), get_text(request, "name", "")))
CALL(port_count, rte_eth_dev_count_avail())
CALL(set_mtu, rte_eth_dev_set_mtu(port, get_number(request, "mtu", 0)))
CALL(promiscuous, get_number(request, "on", 1) ? rte_eth_promiscuous_enable(port)
					       : rte_eth_promiscuous_disable(port))
CALL(set_vlan_offload, rte_eth_dev_set_vlan_offload(port, get_number(request, "mask", 0)))

COMMAND(info)
{
	struct rte_eth_dev_info info;
	int ret = rte_eth_dev_info_get(port, &info);

	if (ret < 0)
		return json_integer(ret);
	return json_pack(
		"{so so so si si si si si si si si sI sI si si}", "rx_offloads",
		to_names(info.rx_offload_capa, rte_eth_dev_rx_offload_name), "tx_offloads",
		to_names(info.tx_offload_capa, rte_eth_dev_tx_offload_name), "capabilities",
		to_names(info.dev_capa, rte_eth_dev_capability_name), "max_mtu", info.max_mtu,
		"max_rx_queues", info.max_rx_queues, "max_tx_queues", info.max_tx_queues,
		"rx_segments", info.rx_desc_lim.nb_seg_max, "tx_segments",
		info.tx_desc_lim.nb_seg_max, "max_mac_addrs", info.max_mac_addrs, "reta_size",
		info.reta_size, "hash_key_size", info.hash_key_size, "rss_types",
		(json_int_t)info.flow_type_rss_offloads, "speed_capa", (json_int_t)info.speed_capa,
		"dev_flags", *info.dev_flags, "split_segments", info.rx_seg_capa.max_nseg);
}

COMMAND(stats)
{
	struct rte_eth_stats stats;
	int ret = rte_eth_stats_get(port, &stats);

	if (ret < 0)
		return json_integer(ret);
	return json_pack("{sI sI sI sI sI sI sI sI}", "ipackets", stats.ipackets, "ibytes",
			 stats.ibytes, "opackets", stats.opackets, "obytes", stats.obytes,
			 "imissed", stats.imissed, "ierrors", stats.ierrors, "oerrors",
			 stats.oerrors, "rx_nombuf", stats.rx_nombuf);
}

CALL(reset_stats, rte_eth_stats_reset(port))

COMMAND(read_clock)
{
	uint64_t clock;
	int ret = rte_eth_read_clock(port, &clock);

	return json_integer(ret < 0 ? ret : (json_int_t)clock);
}
