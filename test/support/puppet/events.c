/* SPDX-License-Identifier: BSD-3-Clause */

/* Link and removal callbacks. */

#include <semaphore.h>

#include "puppet.h"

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

	if (type == RTE_ETH_EVENT_INTR_RMV)
		post(port, "removed");
	else if (rte_eth_link_get_nowait(port, &link) < 0)
		post(port, "unreadable");
	else
		post(port, link.link_status ? "up" : "down");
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
