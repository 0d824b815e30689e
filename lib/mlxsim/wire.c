/* SPDX-License-Identifier: BSD-3-Clause */

#include "wire.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "packet.h"

#define MAX_INJECTED 65536

/* Linux's Ethernet driver leaves room for one VLAN tag when it sets the port's MTU. */
#define MTU_OVERHEAD (ETH_HLEN + 4)

struct netdev {
	bool known; /* Read at most once a pass, and only when a frame depends on it. */
	bool up;
	size_t mtu;
	bool mac_known;
	uint8_t mac[ETH_ALEN];
};

struct injected {
	STAILQ_ENTRY(injected) link;
	unsigned int end;
	size_t length;
	uint8_t data[];
};

/* An end of a cable is an index into this, and into the table of all ports. */
static struct netdev netdevs[MAX_PORTS];
static int netdev_socket = -1;
static STAILQ_HEAD(, injected) injected = STAILQ_HEAD_INITIALIZER(injected);
static unsigned int injected_count;
static unsigned int moved;

static unsigned int
end_of(const struct nic *nic, unsigned int port)
{
	return nic->config->first_port + port - 1;
}

static unsigned int
far_end(unsigned int end)
{
	return sim.config.wire == WIRE_PAIR ? end ^ 1 : end;
}

static struct nic *
nic_at(unsigned int end)
{
	return &sim.nics[sim.config.ports[end].nic];
}

static bool
ask_netdev(unsigned int end, unsigned long question, struct ifreq *request)
{
	if (netdev_socket < 0)
		netdev_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	port_netdev(sim.config.ports[end], NIC_NETDEV_PREFIX, request->ifr_name);
	return ioctl(netdev_socket, question, request) == 0;
}

static const struct netdev *
netdev_at(unsigned int end)
{
	struct netdev *netdev = &netdevs[end];
	struct ifreq request = {0};

	if (netdev->known)
		return netdev;
	netdev->known = true;
	netdev->up = ask_netdev(end, SIOCGIFFLAGS, &request) && (request.ifr_flags & IFF_UP);
	netdev->mtu = ask_netdev(end, SIOCGIFMTU, &request) ? request.ifr_mtu : 0;
	return netdev;
}

static bool
both_ends_up(unsigned int end)
{
	return netdev_at(end)->up && netdev_at(far_end(end))->up;
}

bool
wire_has_link(const struct nic *nic, unsigned int port)
{
	memset(netdevs, 0, sizeof(netdevs));
	return both_ends_up(end_of(nic, port));
}

bool
wire_is_for_netdev(const struct nic *nic, const struct packet *packet)
{
	const unsigned int end = end_of(nic, packet->port);
	struct netdev *netdev = &netdevs[end];
	struct ifreq request = {0};

	if (!netdev->mac_known && ask_netdev(end, SIOCGIFHWADDR, &request))
		memcpy(netdev->mac, request.ifr_hwaddr.sa_data, ETH_ALEN);
	netdev->mac_known = true;
	return memcmp(packet->data, netdev->mac, ETH_ALEN) == 0;
}

static void
arrive(unsigned int end, const uint8_t *frame, size_t length)
{
	struct nic *nic = nic_at(end);
	struct packet packet;

	if (length > netdev_at(end)->mtu + MTU_OVERHEAD) {
		nic->counters.rx_over_mtu++;
		return;
	}
	packet_parse(&packet, frame, length);
	packet.port = sim.config.ports[end].number;
	nic->family->receive(nic, &packet);
}

void
wire_send(struct nic *nic, unsigned int port, const uint8_t *frame, size_t length)
{
	const unsigned int end = end_of(nic, port);

	moved++;
	if (!both_ends_up(end)) {
		nic->counters.tx_link_down++;
		return;
	}
	nic->counters.tx_frames++;
	nic->counters.tx_bytes += length;
	arrive(far_end(end), frame, length);
}

int
wire_inject(struct nic *nic, unsigned int port, const void *frame, size_t length)
{
	struct injected *entry;

	if (length < MIN_FRAME || length > MAX_FRAME)
		return -EMSGSIZE;
	if (injected_count == MAX_INJECTED)
		return -ENOBUFS;
	entry = malloc(sizeof(*entry) + length);
	if (entry == NULL)
		return -ENOMEM;
	entry->end = end_of(nic, port);
	entry->length = length;
	memcpy(entry->data, frame, length);
	STAILQ_INSERT_TAIL(&injected, entry, link);
	injected_count++;
	return 0;
}

static void
deliver_injected(void)
{
	struct injected *entry = STAILQ_FIRST(&injected);

	STAILQ_INIT(&injected);
	moved += injected_count;
	injected_count = 0;
	while (entry != NULL) {
		struct injected *next = STAILQ_NEXT(entry, link);

		if (netdev_at(entry->end)->up)
			arrive(entry->end, entry->data, entry->length);
		else
			nic_at(entry->end)->counters.rx_no_rule++;
		free(entry);
		entry = next;
	}
}

unsigned int
wire_pass(void)
{
	struct nic *const end = sim.nics + sim.config.nic_count;

	moved = 0;
	memset(netdevs, 0, sizeof(netdevs));
	deliver_injected();
	for (struct nic *nic = sim.nics; nic < end; nic++)
		nic->family->transmit(nic);
	for (struct nic *nic = sim.nics; nic < end; nic++)
		nic->family->complete(nic);
	return moved;
}

void
wire_close(void)
{
	if (netdev_socket >= 0)
		close(netdev_socket);
	netdev_socket = -1;
}
