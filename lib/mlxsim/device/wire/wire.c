/* SPDX-License-Identifier: BSD-3-Clause */

#include "wire.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "device/fault/fault.h"
#include "device/frame/packet.h"
#include "peer.h"
#include "setup/capture.h"
#include "setup/shared.h"

#define MAX_INJECTED 65536
#define PEER_BURST 32
#define VLAN_ID_MASK 0xfff

/* Linux's Ethernet driver leaves room for one VLAN tag when it sets the port's MTU. */
#define MTU_OVERHEAD (ETH_HLEN + VLAN_TAG_SIZE)

/*
 * The front end's answers about a port. Each is asked at most once a pass, when a frame needs it.
 */
struct port_cache {
	bool known;
	struct port_state state;
	bool mac_known;
	uint8_t mac[ETH_ALEN];
	uint8_t last_address[ETH_ALEN]; /* the one that was looked up last */
	bool has_last_address;
};

struct injected {
	STAILQ_ENTRY(injected) link;
	unsigned int end;
	bool bad_fcs;
	size_t length;
	uint8_t data[];
};

static struct port_cache caches[MAX_PORTS];
static STAILQ_HEAD(, injected) injected = STAILQ_HEAD_INITIALIZER(injected);
static unsigned int injected_count;
static unsigned int moved;
static bool delivering_bad_fcs;
static bool delivering_turned;

static struct nic *
nic_at(unsigned int end)
{
	return &sim.nics[sim.config.ports[end].nic];
}

static const struct port_state *
state_at(unsigned int end)
{
	struct port_cache *cache = &caches[end];

	if (cache->known)
		return &cache->state;
	cache->known = true;
	cache->state = sim.front_end->read_port(end);
	if (shared->ports[end].pulled)
		cache->state.up = cache->state.link = false;
	return &cache->state;
}

bool
wire_has_link(const struct nic *nic, unsigned int port)
{
	memset(caches, 0, sizeof(caches));
	if (nic_bonds_own_ports(nic->config))
		return state_at(wire_end(nic, 1))->link || state_at(wire_end(nic, 2))->link;
	return state_at(wire_end(nic, port))->link;
}

bool
wire_is_for_netdev(const struct nic *nic, const struct packet *packet)
{
	const unsigned int end = wire_end(nic, packet->port);
	struct port_cache *cache = &caches[end];

	if (!cache->mac_known)
		sim.front_end->read_address(end, cache->mac);
	cache->mac_known = true;
	return memcmp(packet->data, cache->mac, ETH_ALEN) == 0;
}

static bool
has_address(unsigned int end, const uint8_t *mac)
{
	struct port_cache *cache = &caches[end];

	if (memcmp(mac, cache->last_address, ETH_ALEN) != 0) {
		memcpy(cache->last_address, mac, ETH_ALEN);
		cache->has_last_address = sim.front_end->has_address(end, mac);
	}
	return cache->has_last_address;
}

bool
wire_is_for_netdev_group(const struct nic *nic, const struct packet *packet)
{
	return (packet->data[0] & 1) && has_address(wire_end(nic, packet->port), packet->data);
}

bool
wire_frame_has_turned(void)
{
	return delivering_turned;
}

bool
wire_fcs_is_bad(void)
{
	return delivering_bad_fcs;
}

static void
count_frame(struct traffic *traffic, const uint8_t *frame, size_t length)
{
	enum cast cast = frame[0] & 1 ? MULTICAST : UNICAST;

	if (memcmp(frame, "\xff\xff\xff\xff\xff\xff", ETH_ALEN) == 0)
		cast = BROADCAST;
	traffic->frames[cast]++;
	traffic->bytes[cast] += length;
}

/* ESXi's filter, as DPDK's commit dfedf3e3f9 describes it. */
static bool
is_kept_by_host(unsigned int end, const struct packet *packet)
{
	const unsigned int id = packet->vlan_tci & VLAN_ID_MASK;

	return nic_at(end)->config->esxi && packet->vlan_type != 0 && id != 0 &&
	       !sim.front_end->has_vlan(end, id);
}

/* Gives the function a frame from its physical port, or one that has turned around before that. */
static void
hand_over(unsigned int end, const uint8_t *frame, size_t length, bool turned)
{
	struct nic *nic = nic_at(end);
	struct shared_port *port = &shared->ports[end];
	const uint64_t overflows = nic->counters.rx_no_buffer;
	const uint64_t unwanted = nic->counters.rx_no_rule;
	const bool outer_turned = delivering_turned;
	struct packet packet;

	packet_parse(&packet, frame, length);
	packet.port = sim.config.ports[end].number;
	if (!turned && is_kept_by_host(end, &packet)) {
		nic->counters.rx_no_rule++;
		return;
	}
	delivering_turned = turned;
	nic->family->receive(nic, &packet);
	delivering_turned = outer_turned;
	if (nic->counters.rx_no_buffer != overflows)
		port->no_buffer++;
	if (nic->counters.rx_no_rule == unwanted || (frame[0] & 1) ||
	    wire_is_for_netdev(nic, &packet))
		count_frame(&port->accepted, frame, length);
}

static void
arrive(unsigned int end, const uint8_t *frame, size_t length)
{
	struct nic *nic = nic_at(end);
	struct shared_port *port = &shared->ports[end];

	if ((faults_are_set(nic) && faults_cut_frame(nic, sim.config.ports[end].number)) ||
	    nic->faults.stall.active) {
		nic->faults.counters.rx_lost++;
		return;
	}
	if (length > state_at(end)->mtu + MTU_OVERHEAD) {
		nic->counters.rx_over_mtu++;
		port->over_mtu++;
		return;
	}
	port->bad_fcs += delivering_bad_fcs;
	if (delivering_bad_fcs && !nic->config->rx_all) {
		nic->counters.rx_bad_fcs++;
		return;
	}
	count_frame(&port->arrived, frame, length);
	hand_over(end, frame, length, false);
}

static void
capture(const uint8_t *frame, size_t length)
{
	if (sim.config.pcap[0] != '\0')
		capture_frame(sim.config.pcap, frame, length);
}

void
wire_send(struct nic *nic, unsigned int port, const uint8_t *frame, size_t length)
{
	const unsigned int end = wire_end(nic, port);

	moved++;
	if (port == WIRE_NO_PORT) {
		nic->counters.tx_no_rule++;
		return;
	}
	if (nic->loopback_users > 0 && !(frame[0] & 1) && has_address(end, frame)) {
		hand_over(end, frame, length, true);
		return;
	}
	if (!state_at(end)->link || (faults_are_set(nic) && faults_cut_frame(nic, port))) {
		nic->counters.tx_link_down++;
		return;
	}
	nic->counters.tx_frames++;
	nic->counters.tx_bytes += length;
	count_frame(&shared->ports[end].sent, frame, length);
	capture(frame, length);
	if (sim.config.wire == WIRE_NETDEV)
		peer_send(end, frame, length);
	else
		arrive(wire_far_end(end), frame, length);
}

int
wire_inject(struct nic *nic, unsigned int port, const void *frame, size_t length, bool bad_fcs)
{
	struct injected *entry;

	if (length < MIN_FRAME || length > MAX_FRAME)
		return -EMSGSIZE;
	if (injected_count == MAX_INJECTED)
		return -ENOBUFS;
	entry = malloc(sizeof(*entry) + length);
	if (entry == NULL)
		return -ENOMEM;
	entry->end = wire_end(nic, port);
	entry->bad_fcs = bad_fcs;
	entry->length = length;
	memcpy(entry->data, frame, length);
	STAILQ_INSERT_TAIL(&injected, entry, link);
	injected_count++;
	return 0;
}

/* Receives a frame from outside the model: an injected one, or one from the kernel. */
static void
enter(unsigned int end, const uint8_t *frame, size_t length)
{
	moved++;
	if (!state_at(end)->up) {
		nic_at(end)->counters.rx_no_rule++;
		return;
	}
	capture(frame, length);
	arrive(end, frame, length);
}

static void
deliver_from_peer(unsigned int end)
{
	const uint8_t *frame;
	size_t length;

	for (unsigned int i = 0; i < PEER_BURST && (frame = peer_receive(end, &length)) != NULL;
	     i++)
		enter(end, frame, length);
}

static void
deliver_injected(void)
{
	struct injected *entry = STAILQ_FIRST(&injected);

	STAILQ_INIT(&injected);
	injected_count = 0;
	while (entry != NULL) {
		struct injected *next = STAILQ_NEXT(entry, link);

		delivering_bad_fcs = entry->bad_fcs;
		enter(entry->end, entry->data, entry->length);
		delivering_bad_fcs = false;
		free(entry);
		entry = next;
	}
}

void
wire_begin_pass(void)
{
	moved = 0;
	memset(caches, 0, sizeof(caches));
	deliver_injected();
	for (unsigned int i = 0; i < sim.config.port_count; i++)
		deliver_from_peer(i);
}

unsigned int
wire_frames_moved(void)
{
	return moved;
}

int
wire_set_cable(const struct nic *nic, unsigned int port, bool plugged)
{
	const unsigned int ends[] = {wire_end(nic, port), wire_far_end(wire_end(nic, port))};

	if (shared->removed[nic->index])
		return -ENODEV;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		int ret = 0;

		if (!shared->removed[nic_at(ends[i])->index])
			ret = sim.front_end->set_plugged(ends[i], plugged);
		if (ret < 0)
			return ret;
		shared->ports[ends[i]].pulled = !plugged;
	}
	sim.front_end->poll();
	return 0;
}

void
wire_close(void)
{
	capture_close();
	peer_disconnect_all();
}
