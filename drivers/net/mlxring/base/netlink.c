/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rte_common.h>

#include "netlink.h"

/* A request about one interface, which the kernel's reply then overwrites. */
struct message {
	struct nlmsghdr header;
	union {
		struct ifinfomsg link;
		int error; /* in an NLMSG_ERROR; 0 for success */
	};
	uint8_t attributes[8192];
};

static void
begin(struct message *message, uint16_t type, uint16_t flags, unsigned int ifindex)
{
	*message = (struct message){.header = {.nlmsg_len = NLMSG_LENGTH(sizeof(message->link)),
					       .nlmsg_type = type,
					       .nlmsg_flags = NLM_F_REQUEST | flags},
				    .link.ifi_index = ifindex};
}

static struct rtattr *
add(struct message *message, uint16_t type, const void *data, size_t size)
{
	struct rtattr *attribute = RTE_PTR_ADD(message, message->header.nlmsg_len);

	*attribute = (struct rtattr){.rta_len = RTA_LENGTH(size), .rta_type = type};
	memcpy(RTA_DATA(attribute), data, size);
	message->header.nlmsg_len += RTA_SPACE(size);
	return attribute;
}

/* Makes an attribute enclose all that has been added after it. */
static void
enclose(struct message *message, struct rtattr *attribute)
{
	attribute->rta_len = message->header.nlmsg_len - RTE_PTR_DIFF(attribute, message);
}

static int
exchange(struct message *message)
{
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	int ret = 0;

	if (fd < 0)
		return -errno;
	if (send(fd, message, message->header.nlmsg_len, 0) < 0 ||
	    recv(fd, message, sizeof(*message), 0) < 0)
		ret = -errno;
	else if (message->header.nlmsg_type == NLMSG_ERROR)
		ret = message->error;
	close(fd);
	return ret;
}

int
mx_netlink_max_mtu(unsigned int ifindex, uint16_t *mtu)
{
	struct message message;
	const struct rtattr *attribute = (const struct rtattr *)message.attributes;
	int ret;

	begin(&message, RTM_GETLINK, 0, ifindex);
	ret = exchange(&message);
	if (ret < 0)
		return ret;
	for (int left = RTE_MIN(IFLA_PAYLOAD(&message.header), sizeof(message.attributes));
	     RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left)) {
		if (attribute->rta_type == IFLA_MAX_MTU) {
			*mtu = RTE_MIN(*(const uint32_t *)RTA_DATA(attribute),
				       (uint32_t)UINT16_MAX);
			return 0;
		}
	}
	return -ENODATA;
}

int
mx_netlink_add_vlan(unsigned int parent, uint16_t id, const char *name)
{
	struct rtattr *info, *data;
	struct message message;

	begin(&message, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL | NLM_F_ACK, 0);
	add(&message, IFLA_LINK, &parent, sizeof(parent));
	add(&message, IFLA_IFNAME, name, strlen(name) + 1);
	info = add(&message, IFLA_LINKINFO, "", 0);
	add(&message, IFLA_INFO_KIND, "vlan", sizeof("vlan"));
	data = add(&message, IFLA_INFO_DATA, "", 0);
	add(&message, IFLA_VLAN_ID, &id, sizeof(id));
	enclose(&message, data);
	enclose(&message, info);
	return exchange(&message);
}

int
mx_netlink_delete(const char *name)
{
	struct message message;

	begin(&message, RTM_DELLINK, NLM_F_ACK, 0);
	add(&message, IFLA_IFNAME, name, strlen(name) + 1);
	return exchange(&message);
}
