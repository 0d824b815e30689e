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

COMMAND(module_info)
{
	struct rte_eth_dev_module_info info;
	const int ret = rte_eth_dev_get_module_info(port, &info);

	if (ret < 0)
		return json_integer(ret);
	return json_pack("{si si}", "type", info.type, "size", info.eeprom_len);
}

/* The buffer has room for any module, and the driver must refuse a longer read. */
COMMAND(module_eeprom)
{
	uint8_t bytes[1024];
	struct rte_dev_eeprom_info info = {.data = bytes,
					   .offset = get_number(request, "offset", 0),
					   .length = get_number(request, "length", 0)};
	const int ret = rte_eth_dev_get_module_eeprom(port, &info);

	return ret < 0 ? json_integer(ret) : to_hex(bytes, info.length);
}

/* Answers with a pair of speed and modes for each speed, or with their count if room is short. */
COMMAND(fec_capability)
{
	struct rte_eth_fec_capa speeds[32] = {0};
	const int room = get_number(request, "room", RTE_DIM(speeds));
	const int count = rte_eth_fec_get_capability(port, room > 0 ? speeds : NULL, room);
	json_t *pairs;

	if (count < 0 || count > room)
		return json_integer(count);
	pairs = json_array();
	for (int i = 0; i < count; i++)
		json_array_append_new(pairs, json_pack("[ii]", speeds[i].speed, speeds[i].capa));
	return pairs;
}

COMMAND(fec)
{
	uint32_t mode;
	const int ret = rte_eth_fec_get(port, &mode);

	return json_integer(ret < 0 ? ret : (int)mode);
}

CALL(set_fec, rte_eth_fec_set(port, get_number(request, "modes", 0)))
