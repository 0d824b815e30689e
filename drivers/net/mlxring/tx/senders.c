/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An external buffer's free callback is valid only in the process that sent the packet. Yet another
 * process can be the one to free the packet: by stopping the port, or by sending on the same queue.
 * So a secondary notes which packets are its own, and a process that frees another's packet sends
 * its external buffers back to the sender.
 */

#include <rte_malloc.h>

#include "base/ipc.h"
#include "senders.h"

uint32_t mx_sender;
eth_tx_burst_t mx_secondary_bursts[RTE_MAX_ETHPORTS];

static bool
has_callback(const struct rte_mbuf *mbuf)
{
	return RTE_MBUF_HAS_EXTBUF(mbuf) && !RTE_MBUF_HAS_PINNED_EXTBUF(mbuf);
}

static void
note_sender(struct mx_txq *txq, size_t slot, size_t n)
{
	const size_t before_wrap = RTE_MIN(n, txq->size - slot);
	uint32_t *const senders = txq->senders;
	const uint32_t sender = mx_sender;

	for (size_t i = 0; i < before_wrap; i++)
		senders[slot + i] = sender;
	for (size_t i = 0; i < n - before_wrap; i++)
		senders[i] = sender;
}

uint16_t
mx_secondary_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;
	const uint32_t first = txq->head.packets;

	if (unlikely(txq->senders == NULL)) {
		txq->senders = rte_calloc("mlxring_senders", txq->size, sizeof(*txq->senders), 0);
		if (txq->senders == NULL) {
			mx_report(&txq->drop_log,
				  "%s cannot send from a secondary process, since EAL is out of "
				  "memory; raise -m, --socket-mem or --socket-limit",
				  txq->placement.owner);
			return 0;
		}
	}
	n = mx_secondary_bursts[txq->port_id](queue, pkts, n);
	/* With fast free, packets have no external buffers, and nothing would erase the notes. */
	if (!txq->fast_free)
		note_sender(txq, first & (txq->size - 1), txq->head.packets - first);
	return n;
}

/* Detaches the buffer without touching its reference count, which may not be mapped here. */
static struct mx_buffer
take_buffer(struct rte_mbuf *mbuf)
{
	const struct mx_buffer buffer = {mbuf->buf_addr, mbuf->shinfo};
	struct rte_mbuf_ext_shared_info unowned = {.refcnt = 2};

	mbuf->shinfo = &unowned;
	rte_pktmbuf_detach(mbuf);
	mbuf->shinfo = NULL;
	return buffer;
}

static void
send_back(struct mx_buffers *buffers)
{
	struct mx_message message = {.topic = MX_RETURN_BUFFERS};

	if (buffers->count == 0)
		return;
	*MX_PAYLOAD(&message, struct mx_buffers) = *buffers;
	mx_ipc_post(&message);
	buffers->count = 0;
}

static __rte_noinline void
return_foreign(struct mx_txq *txq, uint32_t slot, uint32_t n)
{
	struct mx_buffers buffers = {0};

	for (; n > 0; n--, slot++) {
		const uint32_t sender = txq->senders[slot];

		for (struct rte_mbuf *mbuf = txq->mbufs[slot]; sender != mx_sender && mbuf != NULL;
		     mbuf = mbuf->next) {
			if (!has_callback(mbuf) || rte_mbuf_refcnt_read(mbuf) != 1)
				continue;
			if (buffers.sender != sender || buffers.count == RTE_DIM(buffers.at))
				send_back(&buffers);
			buffers.sender = sender;
			buffers.at[buffers.count++] = take_buffer(mbuf);
		}
	}
	send_back(&buffers);
}

void
mx_txq_return_buffers(struct mx_txq *txq, uint32_t slot, uint32_t n)
{
	uint32_t *const senders = &txq->senders[slot], differences = 0;

	for (size_t i = 0; i < n; i++)
		differences |= senders[i] ^ mx_sender;
	if (unlikely(differences != 0))
		return_foreign(txq, slot, n);
	memset(senders, 0, n * sizeof(*senders));
}

void
mx_buffers_release(const struct mx_buffers *buffers)
{
	for (const struct mx_buffer *at = buffers->at; at < buffers->at + buffers->count; at++)
		if (rte_mbuf_ext_refcnt_update(at->info, -1) == 0)
			at->info->free_cb(at->addr, at->info->fcb_opaque);
}
