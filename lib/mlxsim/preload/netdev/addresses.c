/* SPDX-License-Identifier: BSD-3-Clause */

#include "addresses.h"

#include <linux/if_ether.h>
#include <linux/neighbour.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "netdev.h"

static bool
entry_has(const struct nlmsghdr *entry, int index, const uint8_t *mac)
{
	const struct ndmsg *neighbour = NLMSG_DATA(entry);
	const struct rtattr *attribute = (const struct rtattr *)(neighbour + 1);
	int left = NLMSG_PAYLOAD(entry, sizeof(*neighbour));

	if (neighbour->ndm_ifindex != index || !(neighbour->ndm_flags & NTF_SELF))
		return false;
	for (; RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left))
		if (attribute->rta_type == NDA_LLADDR && RTA_PAYLOAD(attribute) == ETH_ALEN)
			return memcmp(RTA_DATA(attribute), mac, ETH_ALEN) == 0;
	return false;
}

static bool
dump_has(int fd, int index, const uint8_t *mac)
{
	static struct nlmsghdr reply[32768 / sizeof(struct nlmsghdr)];
	int left;

	while ((left = recv(fd, reply, sizeof(reply), 0)) > 0) {
		for (const struct nlmsghdr *entry = reply; NLMSG_OK(entry, left);
		     entry = NLMSG_NEXT(entry, left)) {
			if (entry->nlmsg_type != RTM_NEWNEIGH)
				return false; /* The dump has ended, or failed. */
			if (entry_has(entry, index, mac))
				return true;
		}
	}
	return false;
}

/* Linux lists a netdev's unicast and multicast filters as its own forwarding entries. */
static bool
filters_have(int index, const uint8_t *mac)
{
	const struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} request = {{sizeof(request), RTM_GETNEIGH, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
		     {.ifi_family = AF_BRIDGE, .ifi_index = index}};
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	bool found;

	if (fd < 0)
		return false;
	found = send(fd, &request, sizeof(request), 0) > 0 && dump_has(fd, index, mac);
	close(fd);
	return found;
}

bool
netdev_has_address(unsigned int end, const uint8_t *mac)
{
	struct ifreq request = {0};
	uint8_t own[ETH_ALEN];

	if (netdev_read_address(end, own) && memcmp(own, mac, ETH_ALEN) == 0)
		return true;
	return netdev_ask(end, NIC_NETDEV_PREFIX, SIOCGIFINDEX, &request) &&
	       filters_have(request.ifr_ifindex, mac);
}
