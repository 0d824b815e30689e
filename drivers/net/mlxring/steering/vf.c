/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The e-switch gives an mlx5 virtual function only the frames that its kernel interface listens to.
 * So the port's addresses and modes are added to the interface, as memberships of a packet socket.
 * The socket has no protocol, so it receives nothing. The memberships end when it is closed.
 *
 * A port in loopback mode does the same on any function, since those are also the addresses for
 * which the adapter turns frames around.
 */

#include <errno.h>
#include <linux/if_packet.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "rules.h"

static int
join(int fd, unsigned int ifindex, unsigned short type, const struct rte_ether_addr *addr)
{
	struct packet_mreq membership = {.mr_ifindex = ifindex, .mr_type = type};

	if (addr != NULL) {
		membership.mr_alen = sizeof(*addr);
		memcpy(membership.mr_address, addr, sizeof(*addr));
	}
	return setsockopt(fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &membership, sizeof(membership));
}

static int
join_all(int fd, const struct mx_steering *steering)
{
	const struct mx_multicast *groups = &steering->multicast;
	const struct rte_eth_dev_data *data = steering->port->data;
	int ret = 0;

	if (data->promiscuous)
		ret = join(fd, steering->port->ifindex, PACKET_MR_PROMISC, NULL);
	if (ret == 0 && data->all_multicast)
		ret = join(fd, steering->port->ifindex, PACKET_MR_ALLMULTI, NULL);
	for (uint32_t i = 0; ret == 0 && i < MX_MAX_MAC_ADDRS + groups->count; i++) {
		const struct rte_ether_addr *addr = i < MX_MAX_MAC_ADDRS
							    ? &data->mac_addrs[i]
							    : &groups->addrs[i - MX_MAX_MAC_ADDRS];

		if (!rte_is_zero_ether_addr(addr))
			ret = join(fd, steering->port->ifindex,
				   rte_is_unicast_ether_addr(addr) ? PACKET_MR_UNICAST
								   : PACKET_MR_MULTICAST,
				   addr);
	}
	return ret;
}

int
mx_vf_listen(struct mx_steering *steering)
{
	int fd, error;

	if (!steering->port->adapter->filtered_vf && steering->port->data->dev_conf.lpbk_mode == 0)
		return 0;
	fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
	if (fd >= 0 && join_all(fd, steering) == 0) {
		mx_vf_stop(steering);
		steering->listener = fd;
		steering->listens = true;
		return 0;
	}
	error = errno;
	if (fd >= 0)
		close(fd);
	return MX_FAIL(error, "interface %u: cannot add the port's addresses and modes to it: %s",
		       steering->port->ifindex, rte_strerror(error));
}

void
mx_vf_stop(struct mx_steering *steering)
{
	if (steering->listens)
		close(steering->listener);
	steering->listens = false;
}
