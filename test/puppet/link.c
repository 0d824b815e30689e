/* SPDX-License-Identifier: BSD-3-Clause */

/* The link, events, extended statistics, and what a secondary process needs tried. */

#include <semaphore.h>

#include <rte_malloc.h>

#include "puppet.h"

#define MAX_XSTATS 256
#define EXTERNAL_SIZE 2048

COMMAND(link)
{
	struct rte_eth_link link;
	int ret = rte_eth_link_get_nowait(port, &link);

	if (ret < 0)
		return json_integer(ret);
	return json_pack("{sb sI sb sb}", "up", link.link_status, "speed",
			 (json_int_t)link.link_speed, "full_duplex", link.link_duplex, "autoneg",
			 link.link_autoneg);
}

CALL(set_link,
     get_number(request, "up", 1) ? rte_eth_dev_set_link_up(port) : rte_eth_dev_set_link_down(port))
CALL(cable,
     model_get()->set_cable(get_number(request, "nic", 0), get_number(request, "nic_port", 1),
			    get_number(request, "plugged", 1)))
CALL(unplug, model_get()->remove_adapter(get_number(request, "nic", 0)))
CALL(is_removed, rte_eth_dev_is_removed(port))
CALL(close, rte_eth_dev_close(port))
CALL(port_count, rte_eth_dev_count_avail())
CALL(reset_xstats, rte_eth_xstats_reset(port))

COMMAND(flow_ctrl)
{
	struct rte_eth_fc_conf conf;
	int ret = rte_eth_dev_flow_ctrl_get(port, &conf);

	return json_integer(ret < 0 ? ret : (int)conf.mode);
}

COMMAND(set_flow_ctrl)
{
	struct rte_eth_fc_conf conf = {.mode = get_number(request, "mode", 0),
				       .autoneg = get_number(request, "autoneg", 0)};

	return json_integer(rte_eth_dev_flow_ctrl_set(port, &conf));
}

/* The version, or the size that it needs. */
COMMAND(firmware)
{
	char text[64];
	int ret = rte_eth_dev_fw_version_get(port, text, get_number(request, "size", sizeof(text)));

	return ret == 0 ? json_string(text) : json_integer(ret);
}

COMMAND(xstats)
{
	struct rte_eth_xstat_name names[MAX_XSTATS];
	struct rte_eth_xstat xstats[MAX_XSTATS];
	int n = rte_eth_xstats_get(port, xstats, MAX_XSTATS);
	json_t *values;

	if (n < 0)
		return json_integer(n);
	RTE_VERIFY(n <= MAX_XSTATS && rte_eth_xstats_get_names(port, names, MAX_XSTATS) == n);
	values = json_object();
	for (int i = 0; i < n; i++)
		json_object_set_new(values, names[xstats[i].id].name,
				    json_integer(xstats[i].value));
	return values;
}

static struct {
	sem_t posted;
	char texts[64][32];
	unsigned int written, read;
	bool closes;
	unsigned int lingers_ms;
} events;

static void
post(uint16_t port, const char *what)
{
	snprintf(events.texts[events.written++ % RTE_DIM(events.texts)], sizeof(*events.texts),
		 "%u %s", port, what);
	sem_post(&events.posted);
}

static int
on_event(uint16_t port, enum rte_eth_event_type type, void *arg __rte_unused,
	 void *result __rte_unused)
{
	struct rte_eth_link link = {0};

	if (type == RTE_ETH_EVENT_INTR_LSC)
		rte_eth_link_get_nowait(port, &link);
	post(port, type == RTE_ETH_EVENT_INTR_RMV ? "removed" : link.link_status ? "up" : "down");
	if (events.lingers_ms > 0) {
		rte_delay_us_sleep(events.lingers_ms * 1000);
		post(port, rte_eth_link_get_nowait(port, &link) == 0 ? "still open" : "gone");
	}
	if (events.closes)
		post(port,
		     (rte_eth_dev_stop(port) | rte_eth_dev_close(port)) == 0 ? "closed" : "stuck");
	return 0;
}

/* A callback then "closes" its port, or "lingers_ms" before it uses the port again. */
COMMAND(watch_events)
{
	events.closes = get_number(request, "closes", 0);
	events.lingers_ms = get_number(request, "lingers_ms", 0);
	sem_init(&events.posted, 0, 0);
	return json_integer(
		rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_INTR_LSC, on_event, NULL) |
		rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_INTR_RMV, on_event, NULL));
}

/* The next event, such as "0 down", or null if none comes in "milliseconds". */
COMMAND(event)
{
	for (int64_t left = get_number(request, "milliseconds", 60000);
	     sem_trywait(&events.posted) < 0; left--) {
		if (left <= 0)
			return json_null();
		model_step();
		rte_delay_us_sleep(1000);
	}
	return json_string(events.texts[events.read++ % RTE_DIM(events.texts)]);
}

/* Runs a shell command where the adapters' interfaces are, and answers with what it prints. */
COMMAND(shell)
{
	FILE *output = popen(get_text(request, "command", ""), "r"); /* NOLINT(cert-env33-c) */
	static char text[1 << 16];
	size_t size = fread(text, 1, sizeof(text), output);

	RTE_VERIFY(pclose(output) == 0);
	return json_stringn(text, size);
}

COMMAND(free_pool)
{
	rte_mempool_free(get_pool(request));
	return json_integer(0);
}

/* Sends "frame" from a buffer in EAL's heap, or with "private" a static one. Neither is freed. */
COMMAND(send_external)
{
	static char private[EXTERNAL_SIZE];
	struct rte_mbuf_ext_shared_info *info = rte_zmalloc(NULL, sizeof(*info), 0);
	void *buffer =
		get_number(request, "private", 0) ? private : rte_malloc(NULL, EXTERNAL_SIZE, 0);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(get_pool(request));

	rte_mbuf_ext_refcnt_set(info, 2);
	rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, EXTERNAL_SIZE, info);
	rte_pktmbuf_append(mbuf,
			   from_hex(json_object_get(request, "frame"), buffer, EXTERNAL_SIZE));
	return json_integer(rte_eth_tx_burst(port, queue, &mbuf, 1));
}
