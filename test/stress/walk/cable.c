/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The cable leads to a second adapter that nobody has opened, and the model's capture shows what is
 * on it. Each frame must be the next one of its Tx queue, byte for byte.
 */

#include <fcntl.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "walk.h"

#define PCAP_HEADER_LEN 24

struct pcap_record {
	uint32_t seconds, fraction, length, original_length;
};

static FILE *capture;
static int control;

void
cable_open(void)
{
	struct ifreq far_end = {.ifr_name = "sim1", .ifr_flags = IFF_UP};
	const char *path = getenv("MLXRING_CAPTURE");

	EXPECT(path != NULL, "set MLXRING_CAPTURE to the file of mlxsim's --pcap");
	capture = fopen(path, "r+e");
	control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	CHECK(capture != NULL && control >= 0);
	CHECK_EQ(fseek(capture, PCAP_HEADER_LEN, SEEK_SET), 0);
	CHECK_EQ(ioctl(control, SIOCSIFFLAGS, &far_end), 0);
	cable_read_mtu();
}

void
cable_read_mtu(void)
{
	struct ifreq request = {.ifr_name = "sim0"};

	CHECK_EQ(ioctl(control, SIOCGIFMTU, &request), 0);
	walk.interface_mtu = request.ifr_mtu;
}

uint8_t
txq_sender(const struct port *port, uint16_t queue)
{
	return 1 + (port - walk.ports) * QUEUES + queue;
}

/* The oldest packet of the queue will never leave. */
static void
lose_first(struct port *port, struct txq *txq, bool excused)
{
	const struct departure *lost = &txq->departures[txq->tail++ % BACKLOG];

	EXPECT(lost->frames_seen == 0 && (lost->may_be_dropped || excused),
	       "%s never left port %c's Tx queue %td", packet_text(&lost->packet), port->name,
	       txq - port->txqs);
	note("    #%u is lost", lost->packet.frame.seq);
	txq->unnoticed.packets++;
	txq->unnoticed.frames += packet_frames(&lost->packet);
	txq->unnoticed.bytes += packet_cable_bytes(&lost->packet);
	if (!lost->may_be_dropped)
		tally("packets lost in a Tx queue");
}

static void
expect_losses_counted(struct port *port, struct txq *txq)
{
	port->counts[OERRORS] += txq->unnoticed.packets;
	txq->unnoticed = (struct losses){0};
}

static void
judge(const uint8_t *bytes, unsigned int length)
{
	const unsigned int sender = bytes[SENDER_OFFSET] - 1u;
	uint8_t expected[PACKET_MAX_LEN];
	struct departure *next;
	struct port *port;
	struct txq *txq;

	EXPECT(sender < PORTS * QUEUES, "a frame of %u unknown bytes has left", length);
	port = &walk.ports[sender / QUEUES];
	txq = &port->txqs[sender % QUEUES];
	for (;; lose_first(port, txq, txq->suspect)) {
		EXPECT(txq->head != txq->tail, "#%u has left, but was not due",
		       packet_number(bytes));
		next = &txq->departures[txq->tail % BACKLOG];
		if (next->packet.frame.seq == packet_number(bytes) && next->may_leave)
			break;
	}
	EXPECT(packet_frame(&next->packet, next->frames_seen, expected) == length &&
		       memcmp(bytes, expected, length) == 0,
	       "frame %u of %s has left with wrong bytes, %u of them", next->frames_seen,
	       packet_text(&next->packet), length);
	pacing_check(port, next);
	if (++next->frames_seen < packet_frames(&next->packet))
		return;
	port->counts[OPACKETS] += next->frames_seen;
	port->counts[OBYTES] += packet_cable_bytes(&next->packet);
	txq->tail++;
	txq->suspect &= walk.tx_fault_is_set;
	tally(next->frames_seen > 1 ? "large sends segmented" : "packets sent whole");
}

void
cable_watch(void)
{
	uint8_t bytes[PACKET_MAX_LEN];
	struct pcap_record record;

	clearerr(capture);
	while (fread(&record, sizeof(record), 1, capture) == 1) {
		EXPECT(record.length <= sizeof(bytes), "a frame of %u bytes has left",
		       record.length);
		CHECK_EQ(fread(bytes, record.length, 1, capture), 1);
		if (bytes[SENDER_OFFSET] != 0)
			judge(bytes, record.length);
		else
			walk.foreign_frames++;
	}
	/* The model appends, so the file can be kept small. */
	if (ftell(capture) > 1 << 20) {
		CHECK_EQ(ftruncate(fileno(capture), PCAP_HEADER_LEN), 0);
		CHECK_EQ(fseek(capture, PCAP_HEADER_LEN, SEEK_SET), 0);
	}
}

void
cable_step(void)
{
	model_step();
	cable_watch();
	pacing_let_time_pass();
	cable_watch();
	FOR_EACH_PORT(port) {
		for (struct txq *txq = port->txqs; txq < port->txqs + QUEUES; txq++) {
			while (txq->head != txq->tail)
				lose_first(port, txq, txq->suspect);
			if (!txq->suspect)
				expect_losses_counted(port, txq);
		}
	}
}

void
txq_started(struct txq *txq)
{
	txq->running = true;
	txq->user = EITHER_PROCESS;
	txq->sole_pool = POOLS;
}

/* A stop waits for the queue to drain, so only a fault excuses a loss. */
void
txq_stopped(struct port *port, struct txq *txq)
{
	cable_watch();
	while (txq->head != txq->tail)
		lose_first(port, txq, txq->suspect || walk.stalled);
	expect_losses_counted(port, txq);
	txq->running = txq->suspect = false;
	txq->user = EITHER_PROCESS;
}
