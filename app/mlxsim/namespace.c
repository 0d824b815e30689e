/* SPDX-License-Identifier: BSD-3-Clause */

#include "namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>

#define PEER_PREFIX "peer"
#define CARRIER_TIMEOUT_MS 5000

struct message {
	struct nlmsghdr header;
	char body[512];
};

struct end {
	char name[IFNAMSIZ];
	uint8_t mac[ETH_ALEN];
};

static int
write_file(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

static int
map_to_itself(const char *path, unsigned int id)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_file(path, line);
}

/* Lets what a DPDK application needs on a real adapter survive exec. */
static int
pass_on_capabilities(void)
{
	static const unsigned int needed[] = {CAP_NET_ADMIN, CAP_NET_RAW, CAP_IPC_LOCK};
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) < 0)
		return -errno;
	for (size_t i = 0; i < sizeof(needed) / sizeof(needed[0]); i++) {
		sets[CAP_TO_INDEX(needed[i])].inheritable |= CAP_TO_MASK(needed[i]);
		if (syscall(SYS_capset, &header, sets) < 0 ||
		    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, needed[i], 0, 0) < 0)
			return -errno;
	}
	return 0;
}

int
namespace_enter(void)
{
	const uid_t user = geteuid();
	const gid_t group = getegid();
	int ret;

	if (unshare(CLONE_NEWNET) == 0)
		return 0;
	if (errno != EPERM || unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0)
		return -errno;
	/* The user keeps their number: as root, EAL would look for its files in /var/run. */
	ret = write_file("/proc/self/setgroups", "deny");
	if (ret == 0)
		ret = map_to_itself("/proc/self/uid_map", user);
	if (ret == 0)
		ret = map_to_itself("/proc/self/gid_map", group);
	return ret < 0 ? ret : pass_on_capabilities();
}

static void *
append(struct message *message, const void *data, size_t length)
{
	char *at = (char *)message + message->header.nlmsg_len;

	message->header.nlmsg_len += NLMSG_ALIGN(length);
	return memcpy(at, data, length);
}

static struct rtattr *
begin_attribute(struct message *message, unsigned short type)
{
	return append(message, &(struct rtattr){.rta_type = type}, sizeof(struct rtattr));
}

static void
end_attribute(struct message *message, struct rtattr *attribute)
{
	attribute->rta_len = (char *)message + message->header.nlmsg_len - (char *)attribute;
}

static void
add_attribute(struct message *message, unsigned short type, const void *data, size_t length)
{
	begin_attribute(message, type)->rta_len = RTA_LENGTH(length);
	append(message, data, length);
}

static void
add_end(struct message *message, const struct end *end)
{
	append(message, &(struct ifinfomsg){0}, sizeof(struct ifinfomsg));
	add_attribute(message, IFLA_IFNAME, end->name, strlen(end->name) + 1);
	add_attribute(message, IFLA_ADDRESS, end->mac, sizeof(end->mac));
}

static int
create_veth(int fd, const struct end ends[2])
{
	struct message message = {
		.header.nlmsg_len = NLMSG_HDRLEN,
		.header.nlmsg_type = RTM_NEWLINK,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL,
	};
	struct rtattr *info, *data, *peer;
	struct nlmsgerr answer;

	add_end(&message, &ends[0]);
	info = begin_attribute(&message, IFLA_LINKINFO);
	add_attribute(&message, IFLA_INFO_KIND, "veth", sizeof("veth"));
	data = begin_attribute(&message, IFLA_INFO_DATA);
	peer = begin_attribute(&message, VETH_INFO_PEER);
	add_end(&message, &ends[1]);
	end_attribute(&message, peer);
	end_attribute(&message, data);
	end_attribute(&message, info);
	if (send(fd, &message, message.header.nlmsg_len, 0) < 0 ||
	    recv(fd, &message, sizeof(message), 0) < 0)
		return -errno;
	memcpy(&answer, message.body, sizeof(answer));
	return answer.error;
}

static int
bring_up(int fd, const struct end *end)
{
	struct ifreq request = {0};

	memcpy(request.ifr_name, end->name, IFNAMSIZ);
	if (ioctl(fd, SIOCGIFFLAGS, &request) < 0)
		return -errno;
	request.ifr_flags |= IFF_UP;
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

/* No frame of the model crosses the veth. It makes each end's carrier follow the other's state. */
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
		port_netdev(port[0], PEER_PREFIX, ends[1].name);
		port_mac((struct port_config){port->nic + MAX_NICS, port->number}, ends[1].mac);
	}
	ret = create_veth(fd, ends);
	for (unsigned int i = 0; i < 2 && ret == 0; i++)
		ret = bring_up(fd, &ends[i]);
	return ret;
}

int
namespace_add_netdevs(const struct config *config)
{
	const unsigned int ports_per_cable = config->wire == WIRE_PAIR ? 2 : 1;
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	int ret;

	if (fd < 0)
		return -errno;
	ret = bring_up(fd, &(struct end){.name = "lo"});
	for (unsigned int i = 0; i < config->port_count && ret == 0; i += ports_per_cable)
		ret = add_cable(fd, &config->ports[i], config->wire);
	for (unsigned int i = 0; i < config->port_count && ret == 0; i++)
		ret = await_carrier(fd, config->ports[i]);
	close(fd);
	return ret;
}
