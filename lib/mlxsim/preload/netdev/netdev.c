/* SPDX-License-Identifier: BSD-3-Clause */

#include "netdev.h"

#include <errno.h>
#include <linux/if.h>
#include <linux/if_ether.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/wire/ends.h"
#include "setup/route.h"

static int ask_socket = -1;

bool
netdev_ask(unsigned int end, const char *prefix, unsigned long question, struct ifreq *request)
{
	if (ask_socket < 0)
		ask_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	port_netdev(sim.config.ports[end], prefix, request->ifr_name);
	return ioctl(ask_socket, question, request) == 0;
}

unsigned int
netdev_flags(unsigned int end, const char *prefix)
{
	struct ifreq request = {0};

	return netdev_ask(end, prefix, SIOCGIFFLAGS, &request) ? (uint16_t)request.ifr_flags : 0;
}

void
netdev_close(void)
{
	if (ask_socket >= 0)
		close(ask_socket);
	ask_socket = -1;
}

int
netdev_find(const char *name)
{
	char own[NETDEV_NAME_SIZE];

	for (unsigned int end = 0; end < sim.config.port_count; end++) {
		port_netdev(sim.config.ports[end], NIC_NETDEV_PREFIX, own);
		if (strncmp(name, own, sizeof(own)) == 0 && !config_end_is_ib(&sim.config, end))
			return end;
	}
	return -1;
}

/* Returns 0 unless the name is that of a simN. */
static int
max_mtu_of(const char *name)
{
	const int end = netdev_find(name);

	return end < 0 ? 0 : sim.config.nics[sim.config.ports[end].nic].max_mtu;
}

int
netdev_check_mtu(const struct ifreq *request)
{
	const int max = max_mtu_of(request->ifr_name);

	return max != 0 && request->ifr_mtu > max ? -EINVAL : 0;
}

bool
netdev_is_link_report(int fd, const void *data, size_t length)
{
	socklen_t size = sizeof(int);
	int domain, protocol;
	struct nlmsghdr header;

	if (length < sizeof(header))
		return false;
	memcpy(&header, data, sizeof(header));
	return header.nlmsg_type == RTM_NEWLINK &&
	       getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 && domain == AF_NETLINK &&
	       getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) == 0 &&
	       protocol == NETLINK_ROUTE;
}

/* Linux puts the name first among the attributes. */
static void
mend_link(struct nlmsghdr *message)
{
	struct rtattr *attribute = IFLA_RTA(NLMSG_DATA(message));
	int max = 0;

	for (int left = IFLA_PAYLOAD(message); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		if (attribute->rta_type == IFLA_IFNAME)
			max = max_mtu_of(RTA_DATA(attribute));
		if (attribute->rta_type == IFLA_MAX_MTU && max != 0)
			memcpy(RTA_DATA(attribute), &max, sizeof(max));
	}
}

void
netdev_mend_link_report(void *data, int length)
{
	for (struct nlmsghdr *message = data; NLMSG_OK(message, length);
	     message = NLMSG_NEXT(message, length))
		if (message->nlmsg_type == RTM_NEWLINK)
			mend_link(message);
}

static int
begin_request(struct route_message *message, uint16_t type, unsigned int end, unsigned int clear)
{
	struct ifinfomsg link = {.ifi_change = clear};
	char name[NETDEV_NAME_SIZE];

	port_netdev(sim.config.ports[end], NIC_NETDEV_PREFIX, name);
	link.ifi_index = if_nametoindex(name);
	if (link.ifi_index == 0)
		return -ENODEV;
	route_begin(message, type, 0);
	route_append(message, &link, sizeof(link));
	return link.ifi_index;
}

/* A veth's carrier cannot be set. Making the veth dormant takes IFF_RUNNING away just as well. */
int
netdev_set_plugged(unsigned int end, bool plugged)
{
	const uint8_t mode = plugged ? IF_LINK_MODE_DEFAULT : IF_LINK_MODE_DORMANT;
	const uint8_t state = plugged ? IF_OPER_UP : IF_OPER_DORMANT;
	struct route_message message;
	const int index = begin_request(&message, RTM_SETLINK, end, 0);

	if (index < 0)
		return index;
	route_add(&message, IFLA_LINKMODE, &mode, sizeof(mode));
	route_add(&message, IFLA_OPERSTATE, &state, sizeof(state));
	return route_send(&message);
}

/*
 * Deleting a veth deletes its peer too. If the peer is still needed, simN stays, down and renamed.
 */
int
netdev_remove(unsigned int end)
{
	const bool alone = sim.config.wire == WIRE_LOOP;
	struct route_message message;
	char name[NETDEV_NAME_SIZE];
	const int index = begin_request(&message, alone ? RTM_DELLINK : RTM_SETLINK, end, IFF_UP);
	int ret = index < 0 ? index : route_send(&message);

	if (ret < 0 || alone)
		return ret;
	ret = begin_request(&message, RTM_SETLINK, end, 0);
	if (ret < 0)
		return ret;
	port_netdev(sim.config.ports[end], "gone", name);
	route_add(&message, IFLA_IFNAME, name, strlen(name) + 1);
	return route_send(&message);
}

/* IFF_RUNNING changes a moment late, so read the far end's IFF_UP where that end is visible. */
static bool
far_end_is_up(unsigned int end)
{
	if (sim.config.wire == WIRE_PAIR)
		return netdev_flags(wire_far_end(end), NIC_NETDEV_PREFIX) & IFF_UP;
	if (sim.config.wire == WIRE_NETDEV) /* peerN may be in another namespace. */
		return netdev_flags(end, NIC_NETDEV_PREFIX) & IFF_RUNNING;
	return netdev_flags(end, PEER_NETDEV_PREFIX) & IFF_UP;
}

struct port_state
netdev_read_port(unsigned int end)
{
	struct port_state state = {.up = netdev_flags(end, NIC_NETDEV_PREFIX) & IFF_UP};
	struct ifreq request = {0};

	state.link = state.up && far_end_is_up(end);
	if (netdev_ask(end, NIC_NETDEV_PREFIX, SIOCGIFMTU, &request))
		state.mtu = request.ifr_mtu;
	return state;
}

bool
netdev_read_address(unsigned int end, uint8_t *mac)
{
	struct ifreq request = {0};

	if (!netdev_ask(end, NIC_NETDEV_PREFIX, SIOCGIFHWADDR, &request))
		return false;
	memcpy(mac, request.ifr_hwaddr.sa_data, ETH_ALEN);
	return true;
}
