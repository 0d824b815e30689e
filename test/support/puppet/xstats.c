/* SPDX-License-Identifier: BSD-3-Clause */

#include "puppet.h"

#define MAX_XSTATS 256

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

CALL(reset_xstats, rte_eth_xstats_reset(port))
