/* SPDX-License-Identifier: BSD-3-Clause */

/* The rig's traffic, and its accounts. */

#include <string.h>

#include <rte_cycles.h>

#include "rig.h"

#define SHORT_LENGTH 300
#define MLX4_SHORTEST 17 /* it pads what it sends */
#define AWAIT_MS 60000

/* What the rig, the driver and the device have counted. */
struct totals {
	uint64_t injected, accepted, delivered;
	uint64_t ipackets, opackets, ierrors, oerrors, dropped_at_stop;
	uint64_t sent, sent_without_link, discarded, completed, rx_errors, dropped_by_device;
};

static struct totals now, start;
static uint32_t next_seq;
/* By sequence number: the length of a frame that has yet to arrive, or 0. */
static uint16_t awaited[1 << 16];

static struct frame
frame_for(uint32_t seq, uint16_t length)
{
	/* Runs for one port, so that completions can be compressed. */
	struct frame frame = fixture_frame(&rig.ports[seq / 11 % rig.count], seq, length);

	if (length < frame_min_length(frame.kind))
		frame.kind = FRAME_NON_IP;
	return frame;
}

static struct frame
new_frame(uint16_t length)
{
	awaited[next_seq % RTE_DIM(awaited)] = length;
	return frame_for(next_seq++, length);
}

static uint16_t
random_length(void)
{
	return rig_random(RTE_ETHER_MIN_LEN,
			  rig.scatters || rig_random(0, 15) == 0 ? RIG_MAX_LENGTH : SHORT_LENGTH);
}

struct rte_mbuf *
rig_packet(uint16_t length, unsigned int segments)
{
	const struct frame frame = new_frame(RTE_MAX(length, FRAME_MIN_LEN));
	struct rte_mbuf *packet = segments > 1 && length >= FRAME_MIN_LEN
					  ? frame_to_chain(&frame, rig.tx_pool, segments, &rig.rng)
					  : frame_to_mbuf(&frame, rig.tx_pool);

	CHECK(packet != NULL);
	CHECK_EQ(rte_pktmbuf_trim(packet, frame.length - length), 0);
	return packet;
}

unsigned int
rig_transmit(struct rte_mbuf **pkts, unsigned int n)
{
	const struct fixture *port = &rig.ports[0];
	const uint16_t taken =
		rte_eth_tx_burst(port->port, rig_random(0, port->config.queues - 1), pkts, n);

	rte_pktmbuf_free_bulk(&pkts[taken], n - taken);
	now.accepted += taken;
	return taken;
}

unsigned int
rig_send(unsigned int n)
{
	struct rte_mbuf *pkts[RIG_MAX_BURST];

	for (unsigned int i = 0; i < n; i++)
		pkts[i] = rig_packet(random_length(), 1);
	return rig_transmit(pkts, n);
}

static struct rte_mbuf *
awkward_packet(void)
{
	static uint8_t unregistered[RIG_MAX_LENGTH];
	static struct rte_mbuf_ext_shared_info forever = {.refcnt = 1};
	const unsigned int kind = rig_random(0, 15);
	struct rte_mbuf *packet, *other;

	if (kind == 0)
		return rig_packet(rig_random(0, 20), 1);
	if (kind == 1)
		return rig_packet(random_length(), rig_random(2, 64));
	packet = rig_packet(random_length(), kind < 8 ? rig_random(1, 4) : 1);
	if (kind == 2) {
		other = rte_pktmbuf_clone(packet, rig.tx_pool);
		rte_pktmbuf_free(packet);
		return other;
	}
	if (kind != 3 && kind != 4)
		return packet;
	other = rte_pktmbuf_alloc(rig.tx_pool);
	if (kind == 3) {
		CHECK_EQ(rte_pktmbuf_chain(other, packet), 0);
		return other;
	}
	rte_mbuf_ext_refcnt_update(&forever, 1);
	rte_pktmbuf_attach_extbuf(other, unregistered, 0, sizeof(unregistered), &forever);
	/* Too long to be inlined, which would need no registration. */
	rte_pktmbuf_append(other, sizeof(unregistered));
	rte_pktmbuf_free(packet);
	return other;
}

void
rig_send_awkward(unsigned int n)
{
	struct rte_mbuf *pkts[RIG_MAX_BURST];

	for (unsigned int i = 0; i < n; i++)
		pkts[i] = awkward_packet();
	rig_transmit(pkts, n);
}

void
rig_inject_one(uint16_t length)
{
	const struct frame frame = new_frame(length);
	uint8_t bytes[FRAME_MAX_LEN];

	frame_build(&frame, bytes);
	CHECK_EQ(model_get()->inject(rig.nic, bytes, length), 0);
	now.injected++;
}

void
rig_inject(unsigned int n)
{
	while (n-- > 0)
		rig_inject_one(random_length());
}

static unsigned int
step(void)
{
	if (rig.before_step != NULL)
		rig.before_step();
	return model_step();
}

void
rig_step(void)
{
	step();
}

static void
take(struct rte_mbuf *packet)
{
	struct frame frame;
	uint8_t sender;
	uint32_t seq;

	rte_mbuf_sanity_check(packet, 1);
	CHECK(frame_identify(packet, &sender, &seq));
	frame = frame_for(seq, awaited[seq % RTE_DIM(awaited)]);
	awaited[seq % RTE_DIM(awaited)] = 0;
	CHECK(frame.length != 0); /* or it has come twice */
	CHECK_EQ(packet->pkt_len, frame.length < MLX4_SHORTEST && is_mlx4(&rig.ports[0])
					  ? MLX4_SHORTEST
					  : frame.length);
	CHECK_EQ(frame_compare(&frame, packet), -1);
	CHECK_EQ(packet->port, rig.ports[seq / 11 % rig.count].port);
	now.delivered++;
	if (rig.starving)
		rig.hoard[rig.hoarded++] = packet;
	else
		rte_pktmbuf_free(packet);
}

unsigned int
rig_poll(unsigned int burst)
{
	const struct fixture *port = &rig.ports[rig_random(0, rig.count - 1)];
	const uint64_t before = now.delivered;
	struct rte_mbuf *pkts[RIG_MAX_BURST];

	for (uint16_t queue = 0; queue < port->config.queues; queue++) {
		const uint16_t n = rte_eth_rx_burst(port->port, queue, pkts, burst);

		CHECK(n <= burst);
		for (uint16_t i = 0; i < n; i++)
			take(pkts[i]);
	}
	return now.delivered - before;
}

unsigned int
rig_drain(void)
{
	const uint64_t before = now.delivered;

	while (step() + rig_poll(RIG_MAX_BURST) > 0)
		continue;
	return now.delivered - before;
}

void
rig_pass(unsigned int n)
{
	while (n > 0) {
		/* The smallest ring has four WQEs. */
		const unsigned int burst =
			RTE_MIN(n, rig.ports[0].config.rx_descriptors < DESCS ? 1u : 8u);

		CHECK_EQ(rig_send(burst), burst);
		CHECK_EQ(rig_drain(), burst);
		n -= burst;
	}
}

void
rig_await_service(void)
{
	/* More than a failed queue could still take and deliver, so the failure has been seen. */
	const unsigned int enough =
		4u * rig.count * rig.ports[0].config.queues + 11 * (rig.count - 1);

	for (unsigned int passed = 0, failures = 0; passed < enough;) {
		rig_drain();
		if (rig_send(1) == 1 && rig_drain() == 1) {
			passed++;
			continue;
		}
		passed = 0;
		CHECK(++failures < AWAIT_MS);
		if (failures > DESCS)
			rte_delay_us_sleep(1000);
	}
}

static void
read_counters(void)
{
	const struct mlxsim_fault_counters faults = rig_fault_counters();
	struct mlxsim_counters device;

	CHECK_EQ(model_get()->counters(rig.nic, &device), 0);
	now.sent = device.tx_frames;
	now.sent_without_link = device.tx_link_down;
	now.discarded = faults.tx_discarded;
	now.completed = device.rx_frames;
	now.rx_errors = faults.rx_failed;
	now.dropped_by_device =
		device.rx_no_buffer + device.rx_no_rule + device.rx_over_mtu + faults.rx_lost;
	now.ipackets = now.opackets = now.ierrors = now.oerrors = 0;
	for (unsigned int i = 0; i < rig.count; i++) {
		const struct rte_eth_stats stats = stats_of(&rig.ports[i]);

		now.ipackets += stats.ipackets;
		now.opackets += stats.opackets;
		now.ierrors += stats.ierrors;
		now.oerrors += stats.oerrors;
	}
}

#define COUNTED(field) (now.field - start.field)

static void
balance(bool exact)
{
	rig_drain();
	read_counters();
	CHECK_EQ(COUNTED(ipackets), COUNTED(delivered));
	CHECK_EQ(COUNTED(injected) + COUNTED(sent),
		 COUNTED(completed) + COUNTED(rx_errors) + COUNTED(dropped_by_device));
	if (exact) {
		CHECK_EQ(COUNTED(accepted), COUNTED(sent) + COUNTED(discarded) + COUNTED(oerrors));
		CHECK_EQ(COUNTED(opackets), COUNTED(sent) + COUNTED(discarded));
		CHECK_EQ(COUNTED(completed), COUNTED(delivered) + COUNTED(dropped_at_stop));
		CHECK_EQ(COUNTED(ierrors), COUNTED(rx_errors));
	} else {
		const uint64_t lost =
			COUNTED(accepted) - COUNTED(sent) - COUNTED(sent_without_link);

		CHECK_EQ(RTE_MIN(COUNTED(oerrors), lost), lost);
		CHECK(COUNTED(completed) <= COUNTED(delivered) + COUNTED(ierrors));
	}
	start = now;
}

void
rig_balance(void)
{
	balance(true);
}

void
rig_balance_after_faults(void)
{
	balance(false);
}

void
rig_balance_after_a_stop(void)
{
	for (unsigned int i = 0; i < rig.count; i++)
		now.dropped_at_stop += port_xstat(rig.ports[i].port, "rx_stop_dropped_packets");
	balance(true);
	/* A queue that is set up again starts from 0. */
	for (unsigned int i = 0; i < rig.count; i++)
		CHECK_EQ(rte_eth_xstats_reset(rig.ports[i].port), 0);
	rig_open_ledger();
}

void
rig_open_ledger(void)
{
	read_counters();
	start = now;
}
