/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rte_errno.h>

#include "log.h"
#include "netdev.h"
#include "netlink.h"

#define SPARE_COUNTERS 32768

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
		       ret != -EPERM ? ""
		       : code == SIOCETHTOOL
			       ? "; grant CAP_NET_ADMIN, or do it beforehand with ethtool"
			       : "; grant CAP_NET_ADMIN, or do it beforehand with ip link set");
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
mx_netdev_ethtool(unsigned int ifindex, void *command, const char *action)
{
	struct ifreq ifr = {.ifr_data = command};

	return action != NULL ? request(ifindex, SIOCETHTOOL, &ifr, action)
			      : try_request(ifindex, SIOCETHTOOL, &ifr);
}

int
mx_netdev_link(unsigned int ifindex, struct rte_eth_link *link, struct mx_link_modes *modes)
{
	/* Three masks of modes follow: supported, advertised, and the partner's. */
	union {
		struct ethtool_link_settings head;
		uint32_t words[sizeof(struct ethtool_link_settings) / 4 + 3 * (size_t)INT8_MAX];
	} settings = {.words = {ETHTOOL_GLINKSETTINGS}};
	struct ethtool_link_settings *head = &settings.head;
	struct ifreq ifr = {0};
	int ret = request(ifindex, SIOCGIFFLAGS, &ifr, "read the link state");
	bool known = mx_netdev_ethtool(ifindex, head, NULL) == 0;

	/* The kernel's first answer gives only the masks' size, negated, so ask again with it. */
	head->link_mode_masks_nwords *= -1;
	known = known && mx_netdev_ethtool(ifindex, head, NULL) == 0;
	if (known)
		memcpy(modes, &settings.words[sizeof(*head) / 4],
		       RTE_MIN(sizeof(*modes), sizeof(uint32_t) * head->link_mode_masks_nwords));
	*link = (struct rte_eth_link){.link_autoneg = known && head->autoneg == AUTONEG_ENABLE};
	if (ret < 0 || (ifr.ifr_flags & IFF_UP) == 0 || (ifr.ifr_flags & IFF_RUNNING) == 0)
		return ret;
	link->link_status = RTE_ETH_LINK_UP;
	link->link_duplex = !known || head->duplex != DUPLEX_HALF;
	/* ethtool and ethdev use the same value for an unknown speed. */
	link->link_speed = known ? head->speed : RTE_ETH_SPEED_NUM_UNKNOWN;
	return 0;
}

void
mx_netdev_counters(unsigned int ifindex, mx_counter_fn *visit, void *arg)
{
	union {
		struct ethtool_sset_info head;
		uint32_t words[sizeof(struct ethtool_sset_info) / 4 + 1];
	} sets = {.head = {.cmd = ETHTOOL_GSSET_INFO, .sset_mask = RTE_BIT64(ETH_SS_STATS)}};
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
	size_t room;

	if (mx_netdev_ethtool(ifindex, &sets, NULL) < 0 || sets.head.sset_mask == 0)
		return;
	/*
	 * The kernel writes all its counters, whatever the buffer's size, and their number jumps if
	 * the interface gains channels meanwhile. So the buffers have room to spare.
	 */
	room = sets.words[RTE_DIM(sets.words) - 1] + SPARE_COUNTERS;
	names = calloc(1, sizeof(*names) + room * ETH_GSTRING_LEN);
	values = calloc(1, sizeof(*values) + room * sizeof(*values->data));
	if (names != NULL && values != NULL) {
		*names = (struct ethtool_gstrings){.cmd = ETHTOOL_GSTRINGS,
						   .string_set = ETH_SS_STATS};
		values->cmd = ETHTOOL_GSTATS;
		names->len = values->n_stats = room - SPARE_COUNTERS;
		if (mx_netdev_ethtool(ifindex, names, NULL) == 0 &&
		    mx_netdev_ethtool(ifindex, values, NULL) == 0 && names->len == values->n_stats)
			for (size_t i = 0; i < names->len; i++)
				visit(arg, (char *)&names->data[i * ETH_GSTRING_LEN],
				      values->data[i]);
	}
	free(values);
	free(names);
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
mx_netdev_max_mtu(unsigned int ifindex, uint16_t *mtu)
{
	const int ret = mx_netlink_max_mtu(ifindex, mtu);

	if (ret == 0)
		return 0;
	return MX_FAIL(-ret, "interface %u: cannot read the largest MTU: %s%s", ifindex,
		       rte_strerror(-ret), ret == -ENODATA ? "; use Linux 4.19 or later" : "");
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
