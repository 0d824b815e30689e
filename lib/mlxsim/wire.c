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
};

struct injected {
	STAILQ_ENTRY(injected) link;
	struct nic *nic;
	size_t length;
	uint8_t data[];
};

static struct netdev netdevs[MAX_NICS];
static int netdev_socket = -1;
static STAILQ_HEAD(, injected) injected = STAILQ_HEAD_INITIALIZER(injected);
static unsigned int injected_count;
static unsigned int moved;

static const struct netdev *
netdev_of(const struct nic *nic)
{
	struct netdev *netdev = &netdevs[nic->index];
	struct ifreq request = {0};

	if (netdev->known)
		return netdev;
	if (netdev_socket < 0)
		netdev_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	snprintf(request.ifr_name, sizeof(request.ifr_name), NIC_NETDEV_FORMAT, nic->index);
	netdev->known = true;
	netdev->up =
		ioctl(netdev_socket, SIOCGIFFLAGS, &request) == 0 && (request.ifr_flags & IFF_UP);
	netdev->mtu = ioctl(netdev_socket, SIOCGIFMTU, &request) == 0 ? request.ifr_mtu : 0;
	return netdev;
}

static struct nic *
far_end(const struct nic *nic)
{
	return &sim.nics[sim.config.wire == WIRE_PAIR ? nic->index ^ 1 : nic->index];
}

static bool
both_ends_up(const struct nic *nic)
{
	return netdev_of(nic)->up && netdev_of(far_end(nic))->up;
}

bool
wire_has_link(const struct nic *nic)
{
	memset(netdevs, 0, sizeof(netdevs));
	return both_ends_up(nic);
}

static void
arrive(struct nic *nic, const uint8_t *frame, size_t length)
{
	struct packet packet;

	if (length > netdev_of(nic)->mtu + MTU_OVERHEAD) {
		nic->counters.rx_over_mtu++;
		return;
	}
	packet_parse(&packet, frame, length);
	nic->family->receive(nic, &packet);
}

void
wire_send(struct nic *nic, const uint8_t *frame, size_t length)
{
	moved++;
	if (!both_ends_up(nic)) {
		nic->counters.tx_link_down++;
		return;
	}
	nic->counters.tx_frames++;
	nic->counters.tx_bytes += length;
	arrive(far_end(nic), frame, length);
}

int
wire_inject(struct nic *nic, const void *frame, size_t length)
{
	struct injected *entry;

	if (length < MIN_FRAME || length > MAX_FRAME)
		return -EMSGSIZE;
	if (injected_count == MAX_INJECTED)
		return -ENOBUFS;
	entry = malloc(sizeof(*entry) + length);
	if (entry == NULL)
		return -ENOMEM;
	entry->nic = nic;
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

		if (netdev_of(entry->nic)->up)
			arrive(entry->nic, entry->data, entry->length);
		else
			entry->nic->counters.rx_no_rule++;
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
