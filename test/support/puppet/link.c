/* SPDX-License-Identifier: BSD-3-Clause */

/* The link, its flow control, and the kernel's interface to it. */

#include "puppet.h"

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

/* Runs a shell command where the adapters' interfaces are, and answers with what it prints. */
COMMAND(shell)
{
	FILE *output = popen(get_text(request, "command", ""), "r"); /* NOLINT(cert-env33-c) */
	static char text[1 << 16];
	size_t size = fread(text, 1, sizeof(text), output);

	RTE_VERIFY(pclose(output) == 0);
	return json_stringn(text, size);
}
