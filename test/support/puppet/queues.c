/* SPDX-License-Identifier: BSD-3-Clause */

/* Setting queues up, starting and stopping them, and looking into them. */

#include <rte_interrupts.h>
#include <rte_version.h>

#include "puppet.h"

#define DEFAULT_DESCS 256
#define MAX_SPLIT 64

/* "split" lists the pool, length and offset of each segment. One with "discard" has no pool. */
COMMAND(rx_setup)
{
	const json_t *split = json_object_get(request, "split");
	union rte_eth_rxseg segments[MAX_SPLIT] = {0};
	const struct rte_eth_rxconf conf = {
		.rx_free_thresh = get_number(request, "free_thresh", 0),
		.rx_deferred_start = get_number(request, "deferred", 0),
		.share_group = get_number(request, "share_group", 0),
		.share_qid = queue,
		.offloads = from_names(json_object_get(request, "offloads"),
				       rte_eth_dev_rx_offload_name),
		.rx_nseg = RTE_MIN(json_array_size(split), RTE_DIM(segments)),
		.rx_seg = split != NULL ? segments : NULL,
	};

	for (size_t i = 0; i < conf.rx_nseg; i++) {
		const json_t *segment = json_array_get(split, i);

		segments[i].split.mp = get_number(segment, "discard", 0) ? NULL : get_pool(segment);
		segments[i].split.length = get_number(segment, "length", 0);
		segments[i].split.offset = get_number(segment, "offset", 0);
	}
	return json_integer(
		rte_eth_rx_queue_setup(port, queue, get_number(request, "descs", DEFAULT_DESCS), 0,
				       &conf, split != NULL ? NULL : get_pool(request)));
}

#if RTE_VERSION >= RTE_VERSION_NUM(26, 7, 0, 0)
COMMAND(can_discard)
{
	struct rte_eth_dev_info info;

	return json_boolean(rte_eth_dev_info_get(port, &info) == 0 &&
			    info.rx_seg_capa.selective_rx);
}
#else
CALL(can_discard, false)
#endif

COMMAND(tx_setup)
{
	const struct rte_eth_txconf conf = {
		.tx_deferred_start = get_number(request, "deferred", 0),
		.offloads = from_names(json_object_get(request, "offloads"),
				       rte_eth_dev_tx_offload_name),
	};

	return json_integer(rte_eth_tx_queue_setup(
		port, queue, get_number(request, "descs", DEFAULT_DESCS), 0, &conf));
}

CALL(rx_start, rte_eth_dev_rx_queue_start(port, queue))
CALL(rx_stop, rte_eth_dev_rx_queue_stop(port, queue))
CALL(tx_start, rte_eth_dev_tx_queue_start(port, queue))
CALL(tx_stop, rte_eth_dev_tx_queue_stop(port, queue))
CALL(rx_count, rte_eth_rx_queue_count(port, queue))
CALL(rx_status, rte_eth_rx_descriptor_status(port, queue, get_number(request, "offset", 0)))
CALL(tx_status, rte_eth_tx_descriptor_status(port, queue, get_number(request, "offset", 0)))
CALL(tx_cleanup, rte_eth_tx_done_cleanup(port, queue, get_number(request, "count", 0)))
CALL(strip_on_queue, rte_eth_dev_set_vlan_strip_on_queue(port, queue, get_number(request, "on", 1)))

COMMAND(rx_info)
{
	struct rte_eth_burst_mode mode = {0};
	struct rte_eth_rxq_info info;
	int ret = rte_eth_rx_queue_info_get(port, queue, &info);

	if (ret < 0)
		return json_integer(ret);
	rte_eth_rx_burst_mode_get(port, queue, &mode);
	return json_pack(
		"{sb sb sb si so ss}", "started", info.queue_state == RTE_ETH_QUEUE_STATE_STARTED,
		"deferred", info.conf.rx_deferred_start, "scattered", info.scattered_rx, "descs",
		info.nb_desc, "offloads", to_names(info.conf.offloads, rte_eth_dev_rx_offload_name),
		"mode", mode.info);
}

COMMAND(tx_info)
{
	struct rte_eth_burst_mode mode = {0};
	struct rte_eth_txq_info info;
	int ret = rte_eth_tx_queue_info_get(port, queue, &info);

	if (ret < 0)
		return json_integer(ret);
	rte_eth_tx_burst_mode_get(port, queue, &mode);
	return json_pack(
		"{sb sb si so ss}", "started", info.queue_state == RTE_ETH_QUEUE_STATE_STARTED,
		"deferred", info.conf.tx_deferred_start, "descs", info.nb_desc, "offloads",
		to_names(info.conf.offloads, rte_eth_dev_tx_offload_name), "mode", mode.info);
}

static struct rte_power_monitor_cond watched;

CALL(monitor, rte_eth_get_monitor_addr(port, queue, &watched))

/* Whether a core that waits on the last monitor address would wake up. */
COMMAND(monitor_fires)
{
	uint64_t value = 0;

	memcpy(&value, (const void *)watched.addr, watched.size);
	return json_boolean(watched.fn(value, watched.opaque) != 0);
}

CALL(rx_listen, rte_eth_dev_rx_intr_ctl_q(port, queue, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD,
					  (void *)(uintptr_t)queue))
CALL(rx_arm, rte_eth_dev_rx_intr_enable(port, queue))
CALL(rx_disarm, rte_eth_dev_rx_intr_disable(port, queue))

/* The queues that have interrupted. */
COMMAND(rx_wait)
{
	struct rte_epoll_event events[RTE_MAX_RXTX_INTR_VEC_ID];
	json_t *queues = json_array();
	int n = rte_epoll_wait(RTE_EPOLL_PER_THREAD, events, RTE_DIM(events),
			       get_number(request, "milliseconds", 0));

	for (int i = 0; i < n; i++)
		json_array_append_new(queues, json_integer((uintptr_t)events[i].epdata.data));
	return queues;
}
