/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>

#include "inventory.h"
#include "port.h"
#include "xstats.h"

int
mx_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	struct mx_inventory inventory;
	int ret;

	if (xstats == NULL || room < MX_TOTALS)
		return MX_TOTALS;
	ret = mx_inventory_take(mx_port_of(dev)->adapter, &inventory);
	if (ret < 0)
		return ret;
	for (unsigned int i = 0; i < MX_TOTALS; i++)
		xstats[i] = (struct rte_eth_xstat){.id = i, .value = inventory.totals[i]};
	mx_inventory_free(&inventory);
	return MX_TOTALS;
}

int
mx_xstats_names(struct rte_eth_dev *dev __rte_unused, struct rte_eth_xstat_name *names,
		unsigned int room)
{
	if (names == NULL || room < MX_TOTALS)
		return MX_TOTALS;
	for (unsigned int i = 0; i < MX_TOTALS; i++)
		snprintf(names[i].name, sizeof(names[i].name), "mlxring_%s", mx_total_names[i]);
	return MX_TOTALS;
}
