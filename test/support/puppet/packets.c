/* SPDX-License-Identifier: BSD-3-Clause */

/* Frames on the cable, and mbufs on their way to and from a port. */

#include <stdalign.h>

#include <string.h>

#include <rte_malloc.h>
#include <rte_mbuf_dyn.h>

#include "puppet.h"

#define MAX_BURST 1024
#define EXTERNAL_SIZE 2048

COMMAND(inject)
{
	const json_t *frames = json_object_get(request, "frames");
	static uint8_t frame[UINT16_MAX];
	int ret = 0;

	for (size_t i = 0; ret == 0 && i < json_array_size(frames); i++)
		ret = (get_number(request, "bad_fcs", 0) ? model_get()->inject_bad_fcs
							 : model_get()->inject_port)(
			get_number(request, "nic", 0), get_number(request, "nic_port", 1), frame,
			from_hex(json_array_get(frames, i), frame, sizeof(frame)));
	model_step();
	return json_integer(ret);
}

CALL(step, model_step())

COMMAND(model_counters)
{
	struct mlxsim_counters count;
	int ret = model_get()->counters(get_number(request, "nic", 0), &count);

	if (ret < 0)
		return json_integer(ret);
	return json_pack("{sI sI sI sI sI sI sI sI sI sI sI sI}", "tx_frames", count.tx_frames,
			 "tx_inlined", count.tx_inlined, "tx_send_wqes", count.tx_send_wqes,
			 "tx_empw_wqes", count.tx_empw_wqes, "tx_errors", count.tx_errors,
			 "rx_frames", count.rx_frames, "rx_compressed", count.rx_compressed,
			 "rx_errors", count.rx_errors, "rx_no_buffer", count.rx_no_buffer,
			 "rx_no_rule", count.rx_no_rule, "dma_reads", count.dma_reads,
			 "dma_write_bytes", count.dma_write_bytes);
}

CALL(model_objects, model_get()->objects())

static uint64_t
tx_flag(const char *name)
{
	/* Some flags are values of a field of up to four bits. */
	for (unsigned int shift = 0; shift < 64; shift++) {
		for (uint64_t value = 1; value < 16; value++) {
			const char *known = rte_get_tx_ol_flag_name(value << shift);

			if (known != NULL && strcmp(known + strlen("RTE_MBUF_F_TX_"), name) == 0)
				return value << shift;
		}
	}
	rte_exit(EXIT_FAILURE, "no Tx flag is called %s\n", name);
}

/* "places" has an object for each of the first segments, with its "pool" and "no_inline". */
static struct rte_mbuf *
make_packet(const json_t *packet, struct rte_mempool *pool)
{
	const json_t *segments = json_object_get(packet, "segments");
	const json_t *flags = json_object_get(packet, "flags");
	struct rte_mbuf *first = NULL;

	for (size_t i = 0; i < json_array_size(segments); i++) {
		const json_t *place = json_array_get(json_object_get(packet, "places"), i);
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(place != NULL ? get_pool(place) : pool);

		RTE_VERIFY(mbuf != NULL);
		mbuf->ol_flags |= get_number(place, "no_inline", 0) ? no_inline_flag() : 0;
		rte_pktmbuf_append(mbuf, from_hex(json_array_get(segments, i),
						  reachable(rte_pktmbuf_mtod(mbuf, void *)),
						  rte_pktmbuf_tailroom(mbuf)));
		if (first == NULL)
			first = mbuf;
		else
			rte_pktmbuf_chain(first, mbuf);
	}
	RTE_VERIFY(first != NULL);
	for (size_t i = 0; i < json_array_size(flags); i++)
		first->ol_flags |= tx_flag(json_string_value(json_array_get(flags, i)));
	first->packet_type = get_number(packet, "packet_type", 0);
	if (json_object_get(packet, "send_at") != NULL)
		set_send_time(first, get_number(packet, "send_at", 0));
	first->vlan_tci = get_number(packet, "vlan_tci", 0);
	first->l2_len = get_number(packet, "l2_len", 0);
	first->l3_len = get_number(packet, "l3_len", 0);
	first->l4_len = get_number(packet, "l4_len", 0);
	first->tso_segsz = get_number(packet, "tso_segsz", 0);
	first->outer_l2_len = get_number(packet, "outer_l2_len", 0);
	first->outer_l3_len = get_number(packet, "outer_l3_len", 0);
	return first;
}

/* Answers how many packets the port took, or why rte_eth_tx_prepare() stopped before them all. */
COMMAND(send)
{
	const json_t *packets = json_object_get(request, "packets");
	const uint16_t n = RTE_MIN(json_array_size(packets), (size_t)MAX_BURST);
	struct rte_mbuf *mbufs[MAX_BURST];
	int ret = 0, sent = 0;

	for (uint16_t i = 0; i < n; i++)
		mbufs[i] = make_packet(json_array_get(packets, i), get_pool(request));
	if (get_number(request, "poison_stack", 0))
		poison_stack();
	if (get_number(request, "prepare", 0) && rte_eth_tx_prepare(port, queue, mbufs, n) < n)
		ret = -rte_errno;
	else
		ret = sent = rte_eth_tx_burst(port, queue, mbufs, n);
	rte_pktmbuf_free_bulk(&mbufs[sent], n - sent);
	if (get_number(request, "step", 1))
		model_step();
	return json_integer(ret);
}

static json_t *
timestamp_of(const struct rte_mbuf *mbuf)
{
	int bit = rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_RX_TIMESTAMP_NAME, NULL);
	int offset = rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL);

	if (bit < 0 || (mbuf->ol_flags & RTE_BIT64(bit)) == 0)
		return json_null();
	return json_integer(*RTE_MBUF_DYNFIELD(mbuf, offset, rte_mbuf_timestamp_t *));
}

static json_t *
describe(const struct rte_mbuf *packet)
{
	const struct rte_mbuf *last = rte_pktmbuf_lastseg((struct rte_mbuf *)packet);
	json_t *segments = json_array();
	char flags[1024], type[256];

	rte_mbuf_sanity_check(packet, 1);
	for (const struct rte_mbuf *mbuf = packet; json_array_size(segments) < packet->nb_segs;
	     mbuf = mbuf->next)
		json_array_append_new(
			segments,
			json_pack("{so ss si}", "data",
				  to_hex(reachable(rte_pktmbuf_mtod(mbuf, void *)), mbuf->data_len),
				  "pool", mbuf->pool->name, "offset", mbuf->data_off));
	rte_get_rx_ol_flag_list(packet->ol_flags, flags, sizeof(flags));
	rte_get_ptype_name(packet->packet_type, type, sizeof(type));
	return json_pack("{si so so ss ss si si sI sI so}", "tso_segsz", (int)packet->tso_segsz,
			 "segments", segments, "trailer",
			 to_hex(reachable(rte_pktmbuf_mtod_offset(last, void *, last->data_len)),
				RTE_MIN(RTE_ETHER_CRC_LEN, rte_pktmbuf_tailroom(last))),
			 "flags", flags, "type", type, "port", packet->port, "vlan_tci",
			 packet->vlan_tci, "hash", (json_int_t)packet->hash.rss, "mark",
			 (json_int_t)packet->hash.fdir.hi, "timestamp", timestamp_of(packet));
}

/* Polls in bursts until the queue is empty, or count packets have come. */
COMMAND(receive)
{
	const uint16_t burst = RTE_MIN(get_number(request, "burst", 32), MAX_BURST);
	size_t left = get_number(request, "count", UINT32_MAX);
	struct rte_mbuf *mbufs[MAX_BURST];
	json_t *packets = json_array();
	uint16_t n;

	do {
		n = rte_eth_rx_burst(port, queue, mbufs, RTE_MIN(left, burst));
		for (uint16_t i = 0; i < n; i++)
			json_array_append_new(packets, describe(mbufs[i]));
		rte_pktmbuf_free_bulk(mbufs, n);
		left -= n;
	} while (n > 0 && left > 0);
	return packets;
}

static alignas(RTE_PGSIZE_64K) char private[RTE_PGSIZE_64K];

/* Maps the static buffer for the port's device, or with "on" false unmaps it. */
COMMAND(map_private)
{
	struct rte_eth_dev_info info;
	int ret = rte_eth_dev_info_get(port, &info);

	/*
	 * EAL maps only memory that it knows. A second registration is refused, and does no harm.
	 */
	rte_extmem_register(private, sizeof(private), NULL, 0, RTE_PGSIZE_64K);
	if (ret == 0 && (get_number(request, "on", 1) ? rte_dev_dma_map : rte_dev_dma_unmap)(
				info.device, private, RTE_BAD_IOVA, sizeof(private)) < 0)
		ret = -rte_errno;
	return json_integer(ret);
}

/* Sends "frame" from a buffer in EAL's heap, or with "private" a static one. Neither is freed. */
COMMAND(send_external)
{
	struct rte_mbuf_ext_shared_info *info = rte_zmalloc(NULL, sizeof(*info), 0);
	void *buffer =
		get_number(request, "private", 0) ? private : rte_malloc(NULL, EXTERNAL_SIZE, 0);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(get_pool(request));

	rte_mbuf_ext_refcnt_set(info, 2);
	rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, EXTERNAL_SIZE, info);
	rte_pktmbuf_append(mbuf,
			   from_hex(json_object_get(request, "frame"), buffer, EXTERNAL_SIZE));
	return json_integer(rte_eth_tx_burst(port, queue, &mbuf, 1));
}
