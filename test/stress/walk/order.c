/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes the mbufs of a packet to send, in either process. */

#include <string.h>

#include <rte_malloc.h>
#include <rte_mbuf_dyn.h>

#include "errand.h"
#include "history.h"
#include "support/check.h"
#include "support/model.h"

struct external {
	struct rte_mbuf_ext_shared_info info;
	enum process sender;
	uint8_t bytes[];
};

static enum process
this_process(void)
{
	return rte_eal_process_type() == RTE_PROC_PRIMARY ? PRIMARY : SECONDARY;
}

static void
free_external(void *addr __rte_unused, void *opaque)
{
	struct external *external = opaque;

	EXPECT(external->sender == this_process(), "another process's external buffer was freed");
	rte_free(external);
	__atomic_fetch_sub(&errand->external_buffers[this_process()], 1, __ATOMIC_RELEASE);
}

static void
attach_external(struct rte_mbuf *mbuf, enum buffer buffer, uint16_t length)
{
	struct external *external = rte_malloc(NULL, sizeof(*external) + length, 0);

	EXPECT(external != NULL, "EAL's heap is full");
	*external = (struct external){{free_external, external, 1}, this_process()};
	__atomic_fetch_add(&errand->external_buffers[this_process()], 1, __ATOMIC_RELAXED);
	rte_pktmbuf_attach_extbuf(mbuf, buffer == HEAP_BUFFER ? external->bytes : mapped_piece(),
				  RTE_BAD_IOVA, length, &external->info);
}

void *
data_of(const struct rte_mbuf *mbuf)
{
	void *data = rte_pktmbuf_mtod(mbuf, void *);

	return this_process() == PRIMARY ? model_get()->gpu_view(data) : data;
}

static struct rte_mbuf *
build_segment(const struct order *order, const uint8_t *bytes, uint16_t length, bool is_first)
{
	const bool is_payload = order->payload_pool != NULL && (!is_first || order->first_cut == 0);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(is_payload ? order->payload_pool : order->pool);
	struct rte_mbuf *clone;

	EXPECT(mbuf != NULL, "pool %s has run dry", order->pool->name);
	if (order->buffer == HEAP_BUFFER || order->buffer == MAPPED_BUFFER)
		attach_external(mbuf, order->buffer, length);
	EXPECT(rte_pktmbuf_append(mbuf, length) != NULL, "an mbuf of pool %s has lost its buffer",
	       order->pool->name);
	memcpy(data_of(mbuf), bytes, length);
	if (order->buffer != CLONED_BUFFER)
		return mbuf;
	clone = rte_pktmbuf_clone(mbuf, errand->clone_pool);
	EXPECT(clone != NULL, "the pool of clones has run dry");
	rte_pktmbuf_free(mbuf);
	return clone;
}

static void
set_time(struct rte_mbuf *packet, uint64_t time)
{
	const int bit = rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_TX_TIMESTAMP_NAME, NULL);
	const int offset = rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL);

	/* The driver trusts a reading for a millisecond, which would make a replay differ. */
	CHECK_EQ(rte_eth_read_clock(errand->port, &(uint64_t){0}), 0);
	packet->ol_flags |= RTE_BIT64(bit);
	*RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *) = time;
}

struct rte_mbuf *
order_build(const struct order *order)
{
	struct rte_mbuf request = {.ol_flags = 0}, *head = NULL;
	uint8_t bytes[PACKET_MAX_LEN];
	unsigned int length;

	if (order->ready != NULL)
		return order->ready;
	length = packet_bytes(&order->packet, bytes);
	length = order->cut_to != 0 ? order->cut_to : length;
	if (order->leaves_checksums)
		packet_leave_checksums(&order->packet, bytes, &request);
	for (unsigned int done = 0, piece; done < length; done += piece) {
		struct rte_mbuf *segment;

		piece = done == 0 && order->first_cut != 0 ? order->first_cut : PIECE;
		piece = RTE_MIN(piece, length - done);
		segment = build_segment(order, bytes + done, piece, done == 0);
		if (head == NULL)
			head = segment;
		else
			expect_equal(rte_pktmbuf_chain(head, segment), 0, "rte_pktmbuf_chain()");
	}
	EXPECT(head != NULL, "an empty packet was ordered");
	head->tx_offload = request.tx_offload;
	head->ol_flags |= request.ol_flags;
	if (order->time != 0)
		set_time(head, order->time);
	if (order->packet.vlan != NO_VLAN) {
		head->ol_flags |= RTE_MBUF_F_TX_VLAN;
		head->vlan_tci = order->packet.vlan;
	}
	return head;
}
