/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port says of itself, beyond the command "info". */

#include "puppet.h"

COMMAND(address)
{
	struct rte_ether_addr mac;
	int ret = rte_eth_macaddr_get(port, &mac);

	return ret < 0 ? json_integer(ret) : to_hex(&mac, sizeof(mac));
}

COMMAND(limits)
{
	struct rte_eth_dev_info info;
	int ret = rte_eth_dev_info_get(port, &info);

	if (ret < 0)
		return json_integer(ret);
	return json_pack("{si si si si}", "rx_descs", info.rx_desc_lim.nb_max, "tx_descs",
			 info.tx_desc_lim.nb_max, "min_mtu", info.min_mtu, "min_rx_room",
			 info.min_rx_bufsize);
}

/* The version, or the size that it needs. */
COMMAND(firmware)
{
	char text[64];
	int ret = rte_eth_dev_fw_version_get(port, text, get_number(request, "size", sizeof(text)));

	return ret == 0 ? json_string(text) : json_integer(ret);
}

/* Every port: its id, its name, its driver's and its device's, and its socket. */
COMMAND(ports)
{
	json_t *ports = json_array();
	uint16_t id;

	RTE_ETH_FOREACH_DEV(id) {
		char name[RTE_ETH_NAME_MAX_LEN];
		struct rte_eth_dev_info info;

		if (rte_eth_dev_info_get(id, &info) == 0 &&
		    rte_eth_dev_get_name_by_port(id, name) == 0)
			json_array_append_new(ports,
					      json_pack("{si ss ss ss si}", "id", id, "name", name,
							"driver", info.driver_name, "device",
							rte_dev_name(info.device), "socket",
							rte_eth_dev_socket_id(id)));
	}
	return ports;
}
