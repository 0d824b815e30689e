/* SPDX-License-Identifier: BSD-3-Clause */

/* Send scheduling, rate limits, and the model's clock. */

#include <rte_mbuf_dyn.h>

#include "puppet.h"

/* net_mlx5 looks for the flag only when a port starts. */
CALL(register_send_time, rte_mbuf_dyn_tx_timestamp_register(NULL, NULL))

void
set_send_time(struct rte_mbuf *packet, uint64_t time)
{
	uint64_t flag;
	int offset;

	RTE_VERIFY(rte_mbuf_dyn_tx_timestamp_register(&offset, &flag) == 0);
	packet->ol_flags |= flag;
	*RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *) = time;
}

/* Stops the model's clock, moves it on by "ns", and lets the adapter work. */
COMMAND(advance_clock)
{
	model_get()->advance_clock(get_number(request, "ns", 0));
	return json_integer(model_step());
}

COMMAND(model_waits)
{
	struct mlxsim_counters count;
	const int ret = model_get()->counters(0, &count);

	return json_integer(ret < 0 ? ret : (json_int_t)count.tx_waits);
}

CALL(set_rate, rte_eth_set_queue_rate_limit(port, queue, get_number(request, "mbps", 0)))
