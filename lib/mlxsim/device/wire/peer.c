/* SPDX-License-Identifier: BSD-3-Clause */

#include "peer.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/core/rules.h"
#include "device/frame/headers.h"
#include "ends.h"

#define BACKLOG_BYTES (8 << 20)

static struct {
	bool connected;
	int fd;
} peers[MAX_PORTS];

static int
connect_end(unsigned int end)
{
	const int on = 1, backlog = BACKLOG_BYTES;
	struct sockaddr_ll address = {.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL)};
	char name[NETDEV_NAME_SIZE];
	int fd, ret;

	port_netdev(sim.config.ports[end], NIC_NETDEV_PREFIX, name);
	address.sll_ifindex = if_nametoindex(name);
	if (address.sll_ifindex == 0)
		return refuse(ENODEV, "the cable of %s has no netdev", name);
	fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return refuse(errno, "no packet socket for the cable of %s", name);
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &backlog, sizeof(backlog)) < 0)
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &backlog, sizeof(backlog));
	if (setsockopt(fd, SOL_PACKET, PACKET_AUXDATA, &on, sizeof(on)) < 0 ||
	    setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)) < 0 ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0) {
		ret = refuse(errno, "cannot connect the cable of %s", name);
		close(fd);
		return ret;
	}
	peers[end].fd = fd;
	peers[end].connected = true;
	return 0;
}

int
peer_connect(const struct nic *nic)
{
	int ret = 0;

	for (unsigned int port = 1; port <= nic->config->port_count && ret == 0; port++)
		if (!peers[wire_end(nic, port)].connected && !nic_port_is_ib(nic->config, port))
			ret = connect_end(wire_end(nic, port));
	return ret;
}

void
peer_adopt(unsigned int end, int fd)
{
	peers[end].fd = fd;
	peers[end].connected = true;
}

/* The kernel drops a frame that is beyond the MTU of either interface. */
void
peer_send(unsigned int end, const uint8_t *frame, size_t length)
{
	/* After the netdev was down, the first send() only returns that old error. */
	if (send(peers[end].fd, frame, length, 0) < 0 && errno == ENETDOWN)
		send(peers[end].fd, frame, length, 0);
}

static void
warn_of_offloads(unsigned int end)
{
	static bool warned;
	char name[NETDEV_NAME_SIZE];

	if (warned)
		return;
	warned = true;
	port_netdev(sim.config.ports[end], PEER_NETDEV_PREFIX, name);
	dprintf(STDERR_FILENO,
		"mlxsim: dropping frames that %s left unfinished; run: ethtool -K %s tx off\n",
		name, name);
}

/* The kernel takes a frame's first tag out before any socket sees it. */
static uint8_t *
restore_tag(uint8_t *frame, const struct tpacket_auxdata *about)
{
	const uint16_t tag[] = {htons(about->tp_vlan_tpid), htons(about->tp_vlan_tci)};

	frame = memmove(frame - VLAN_TAG_SIZE, frame, MACS_SIZE);
	memcpy(frame + MACS_SIZE, tag, VLAN_TAG_SIZE);
	return frame;
}

const uint8_t *
peer_receive(unsigned int end, size_t *length)
{
	static uint8_t buffer[MAX_FRAME];
	uint8_t *frame = buffer + VLAN_TAG_SIZE;
	struct tpacket_auxdata about = {0};
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(about))];
	} control;
	struct msghdr message = {
		.msg_iov = &(struct iovec){frame, sizeof(buffer) - VLAN_TAG_SIZE},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	const ssize_t received = peers[end].connected ? recvmsg(peers[end].fd, &message, 0) : -1;

	if (received < MIN_FRAME)
		return NULL;
	if (message.msg_controllen > 0)
		memcpy(&about, CMSG_DATA(&control.header), sizeof(about));
	if (about.tp_status & TP_STATUS_CSUMNOTREADY) {
		warn_of_offloads(end);
		return NULL;
	}
	if (message.msg_flags & MSG_TRUNC)
		return NULL;
	*length = received;
	if (about.tp_status & TP_STATUS_VLAN_VALID) {
		frame = restore_tag(frame, &about);
		*length += VLAN_TAG_SIZE;
	}
	/* Pad a short frame, as the sender's adapter would. */
	if (*length < ETH_ZLEN) {
		memset(frame + *length, 0, ETH_ZLEN - *length);
		*length = ETH_ZLEN;
	}
	return frame;
}

void
peer_disconnect_all(void)
{
	for (unsigned int end = 0; end < MAX_PORTS; end++) {
		if (peers[end].connected)
			close(peers[end].fd);
		peers[end].connected = false;
	}
}
