/* SPDX-License-Identifier: BSD-3-Clause */

#include "cables.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/if_ether.h>
#include <linux/sockios.h>
#include <linux/veth.h>

#include "namespace.h"
#include "setup/route.h"

#define CARRIER_TIMEOUT_MS 5000

struct end {
	char name[IFNAMSIZ];
	uint8_t mac[ETH_ALEN];
	short flags;
};

static void
add_end(struct route_message *message, const struct end *end)
{
	route_append(message, &(struct ifinfomsg){0}, sizeof(struct ifinfomsg));
	route_add(message, IFLA_IFNAME, end->name, strlen(end->name) + 1);
	route_add(message, IFLA_ADDRESS, end->mac, sizeof(end->mac));
}

static int
create_veth(const struct end ends[2])
{
	struct route_message message;
	struct rtattr *info, *data, *peer;

	route_begin(&message, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);
	add_end(&message, &ends[0]);
	info = route_open(&message, IFLA_LINKINFO);
	route_add(&message, IFLA_INFO_KIND, "veth", sizeof("veth"));
	data = route_open(&message, IFLA_INFO_DATA);
	peer = route_open(&message, VETH_INFO_PEER);
	add_end(&message, &ends[1]);
	route_close(&message, peer);
	route_close(&message, data);
	route_close(&message, info);
	return route_send(&message);
}

static int
bring_up(int fd, const struct end *end)
{
	struct ifreq request = {0};

	memcpy(request.ifr_name, end->name, IFNAMSIZ);
	if (ioctl(fd, SIOCGIFFLAGS, &request) < 0)
		return -errno;
	request.ifr_flags |= IFF_UP | end->flags;
	return ioctl(fd, SIOCSIFFLAGS, &request) < 0 ? -errno : 0;
}

/* The kernel reports a carrier a little after both ends are up. */
static int
await_carrier(int fd, struct port_config port)
{
	struct ifreq request = {0};

	port_netdev(port, NIC_NETDEV_PREFIX, request.ifr_name);
	for (unsigned int waited = 0; waited < CARRIER_TIMEOUT_MS; waited++) {
		if (ioctl(fd, SIOCGIFFLAGS, &request) < 0)
			return -errno;
		if (request.ifr_flags & IFF_RUNNING)
			return 0;
		usleep(1000);
	}
	return -ETIMEDOUT;
}

/*
 * For --wire netdev. peerN must compute and verify checksums in software, which also turns off its
 * segmentation offload. The kernel's stack behind simN sees the frames too, and must not answer
 * them.
 */
static int
prepare_for_frames(int fd, struct end ends[2])
{
	static const uint32_t offloads[] = {ETHTOOL_STXCSUM, ETHTOOL_SRXCSUM};
	struct ifreq request = {0};
	char path[64];

	memcpy(request.ifr_name, ends[1].name, IFNAMSIZ);
	for (size_t i = 0; i < sizeof(offloads) / sizeof(offloads[0]); i++) {
		struct ethtool_value off = {.cmd = offloads[i]};

		request.ifr_data = (void *)&off;
		if (ioctl(fd, SIOCETHTOOL, &request) < 0)
			return -errno;
	}
	ends[0].flags = IFF_NOARP;
	snprintf(path, sizeof(path), "/proc/sys/net/ipv6/conf/%s/disable_ipv6", ends[0].name);
	write_file(path, "1"); /* It fails where the kernel has no IPv6. */
	return 0;
}

/* The veth makes each end's carrier follow the other's state. Only --wire netdev sends on it. */
static int
add_cable(int fd, const struct port_config *port, enum wire_kind wire)
{
	struct end ends[2] = {0};
	int ret;

	port_netdev(port[0], NIC_NETDEV_PREFIX, ends[0].name);
	port_mac(port[0], ends[0].mac);
	if (wire == WIRE_PAIR) {
		port_netdev(port[1], NIC_NETDEV_PREFIX, ends[1].name);
		port_mac(port[1], ends[1].mac);
	} else {
		port_netdev(port[0], PEER_NETDEV_PREFIX, ends[1].name);
		port_mac((struct port_config){port->nic + MAX_NICS, port->number}, ends[1].mac);
	}
	ret = create_veth(ends);
	if (ret == 0 && wire == WIRE_NETDEV)
		ret = prepare_for_frames(fd, ends);
	for (unsigned int i = 0; i < 2 && ret == 0; i++)
		ret = bring_up(fd, &ends[i]);
	return ret;
}

int
cables_create(const struct config *config)
{
	const unsigned int ports_per_cable = config->wire == WIRE_PAIR ? 2 : 1;
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int ret;

	if (fd < 0)
		return -errno;
	ret = bring_up(fd, &(struct end){.name = "lo"});
	for (unsigned int i = 0; i < config->port_count && ret == 0; i += ports_per_cable)
		if (!config_end_is_ib(config, i))
			ret = add_cable(fd, &config->ports[i], config->wire);
	for (unsigned int i = 0; i < config->port_count && ret == 0; i++)
		if (!config_end_is_ib(config, i))
			ret = await_carrier(fd, config->ports[i]);
	close(fd);
	return ret;
}
