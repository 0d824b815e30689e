/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rte_errno.h>

#include "log.h"
#include "netdev.h"

static int
try_request(unsigned int ifindex, unsigned long code, struct ifreq *ifr)
{
	int fd, ret;

	if (if_indextoname(ifindex, ifr->ifr_name) == NULL)
		return -ENODEV;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	ret = ioctl(fd, code, ifr) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

static int
request(unsigned int ifindex, unsigned long code, struct ifreq *ifr, const char *action)
{
	int ret = try_request(ifindex, code, ifr);

	if (ret < 0)
		MX_LOG(ERR, "interface %u (%s): cannot %s: %s%s", ifindex, ifr->ifr_name, action,
		       rte_strerror(-ret),
		       ret == -EPERM ? "; grant CAP_NET_ADMIN, or do it beforehand with ip link set"
				     : "");
	return ret;
}

int
mx_netdev_mac(unsigned int ifindex, struct rte_ether_addr *mac)
{
	struct ifreq ifr = {0};
	int ret = request(ifindex, SIOCGIFHWADDR, &ifr, "read the MAC address");

	memcpy(mac, ifr.ifr_hwaddr.sa_data, sizeof(*mac));
	return ret;
}

int
mx_netdev_link(unsigned int ifindex, struct rte_eth_link *link)
{
	struct ethtool_cmd settings = {.cmd = ETHTOOL_GSET};
	struct ifreq ifr = {0};
	int ret = request(ifindex, SIOCGIFFLAGS, &ifr, "read the link state");

	*link = (struct rte_eth_link){.link_status = RTE_ETH_LINK_DOWN};
	if (ret < 0 || (ifr.ifr_flags & IFF_UP) == 0 || (ifr.ifr_flags & IFF_RUNNING) == 0)
		return ret;
	link->link_status = RTE_ETH_LINK_UP;
	link->link_duplex = RTE_ETH_LINK_FULL_DUPLEX;
	link->link_speed = RTE_ETH_SPEED_NUM_UNKNOWN;
	ifr.ifr_data = (void *)&settings;
	if (try_request(ifindex, SIOCETHTOOL, &ifr) == 0) {
		/* ethtool and ethdev spell an unknown speed alike. */
		link->link_speed = ethtool_cmd_speed(&settings);
		link->link_autoneg = settings.autoneg == AUTONEG_ENABLE;
	}
	return 0;
}

int
mx_netdev_mtu(unsigned int ifindex, uint16_t *mtu)
{
	struct ifreq ifr = {0};
	int ret = request(ifindex, SIOCGIFMTU, &ifr, "read the MTU");

	*mtu = ifr.ifr_mtu;
	return ret;
}

int
mx_netdev_set_mtu(unsigned int ifindex, uint16_t mtu)
{
	struct ifreq ifr = {.ifr_mtu = mtu};
	uint16_t present;
	int ret = mx_netdev_mtu(ifindex, &present);

	if (ret < 0 || present == mtu)
		return ret;
	return request(ifindex, SIOCSIFMTU, &ifr, "set the MTU");
}

int
mx_netdev_set_up(unsigned int ifindex, bool up)
{
	struct ifreq ifr = {0};
	int ret = request(ifindex, SIOCGIFFLAGS, &ifr, "read the link state");

	if (ret < 0 || ((ifr.ifr_flags & IFF_UP) != 0) == up)
		return ret;
	ifr.ifr_flags ^= IFF_UP;
	return request(ifindex, SIOCSIFFLAGS, &ifr, up ? "set it up" : "set it down");
}
