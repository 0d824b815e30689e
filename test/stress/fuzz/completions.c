/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Whatever a device writes into a CQ, the driver stays within its rings, returns only mbufs that
 * fit their buffers, and accounts for each once. The model creates the queues but is never stepped:
 * the input writes the completions. It needs mlxsim --step with the adapters cx5, cx3, cx3,cqe32
 * and cx6dx.
 */

#include <stdio.h>

#include <rte_cycles.h>
#include <rte_ip.h>

#include "base/vector.h"
#include "ethdev/ethdev.h"
#include "input.h"
#include "mlx4/desc.h"
#include "mlx5/desc.h"
#include "rx/strides.h"
#include "support/frame.h"
#include "support/leak.h"
#include "support/port.h"

#define DESCS 64
#define POOL_SIZE 320
#define MAX_BURST 80
#define HEADERS_SIZE 192
#define STRIDING ",mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=4"

static const struct {
	unsigned int nic;
	const char *devargs;
	bool shares;
} kinds[] = {
	{0, "", false},
	{0, ",txqs_min_inline=0", false},
	{0, ",srq=cyclic", true},
	{0, ",srq=list", true},
	{1, "", false},
	{1, ",srq=list", true},
	{2, "", false},
	{0, STRIDING, false},
	{0, ",rx_mbuf_strides=1", false},
	{0, ",rxq_cqe_comp_en=4", false},
	{3, "", false},
	{3, ",rxq_cqe_comp_en=0x84,srq=cyclic", true},
	{3, ",rxq_cqe_comp_en=0x82" STRIDING, false},
	{3, ",rx_mbuf_strides=1", false},
};

static uint16_t ports[RTE_DIM(kinds)];
static struct rte_mempool *pools[3]; /* for whole frames, for scatter, and for mbufs as strides */

struct run {
	struct input input;
	uint16_t port;
	struct rte_mempool *pool;
	const struct mx_family *family;
	struct mx_rxq *rxq;
	struct mx_txq *txq;
	bool vectors;
	uint32_t rx_written, tx_written;
	unsigned int held;
	struct rte_mbuf *hoard[POOL_SIZE];
};

/* Takes the place of DPDK's: with a device that stands still, a stop has nothing to wait for. */
void
rte_delay_us_sleep(unsigned int us __rte_unused)
{
}

int
LLVMFuzzerInitialize(int *argc __rte_unused, char ***argv)
{
	const char *eal[] = {(*argv)[0],
			     "--no-pci",
			     "--no-huge",
			     "--no-shconf",
			     "--no-telemetry",
			     "-m64",
			     "--log-level=pmd.net.mlxring:critical"};

	RTE_VERIFY(rte_eal_init(RTE_DIM(eal), (char **)eal) >= 0);
	pools[0] = rte_pktmbuf_pool_create("whole", POOL_SIZE, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);
	pools[1] = rte_pktmbuf_pool_create("parts", POOL_SIZE, 0, 0, 640, 0);
	pools[2] =
		rte_pktmbuf_pool_create("strides", POOL_SIZE, 0, 0, RTE_PKTMBUF_HEADROOM + 1024, 0);
	for (unsigned int i = 0; i < RTE_DIM(kinds); i++) {
		char device[160];

		snprintf(device, sizeof(device),
			 "net_mlxring%u,pci=0000:5e:00.%u,mac=02:00:00:00:01:%02x%s", i,
			 kinds[i].nic, i, kinds[i].devargs);
		RTE_VERIFY(port_probe(device, &ports[i]) == 0);
	}
	return 0;
}

/* A good completion but for what the input spoils. A block's mini CQEs come from raw entries. */
static void
complete(struct run *run, const struct mx_cq *cq, uint32_t index, bool is_rx, uint8_t variant)
{
	const struct mx_rx_ring *ring = run->rxq->ring;
	const bool strides = mx_rx_is_striding(&ring->settings);
	const rte_be32_t member_id =
		ring->group != NULL ? ring->group->shares[run->port].member_id : 0;
	const rte_be16_t wqe = rte_cpu_to_be_16(index % (strides ? 16 : ring->settings.size));
	const uint32_t bytes = 60 + variant % 8 * 200;
	const uint32_t count = strides ? (bytes >> ring->settings.log_stride_size) + 1 : 0;
	const rte_be32_t length = rte_cpu_to_be_32(count << 16 | bytes);
	const bool owner = (index & cq->size) != 0, failed = variant >= 0xf0;
	uint8_t *entry = mx_cq_entry(cq, index);

	if (run->family->device->id == MLXRING_MLX4) {
		*(struct mlx4_cqe *)entry =
			(struct mlx4_cqe){.vlan_my_qpn = member_id,
					  .byte_cnt = length,
					  .wqe_index = wqe,
					  .owner_sr_opcode = (owner ? MLX4_CQE_OWNER_MASK : 0) |
							     (failed ? MLX4_CQE_OPCODE_ERROR
								     : MLX4_RECV_OPCODE_SEND)};
		((struct mlx4_err_cqe *)entry)->syndrome = variant % 8;
	} else {
		const bool title = is_rx && (variant & 0x18) == 0x18;
		const uint8_t good = is_rx ? MLX5_CQE_RESP_SEND : MLX5_CQE_REQ;
		const uint8_t bad = is_rx ? MLX5_CQE_RESP_ERR : MLX5_CQE_REQ_ERR;
		const uint32_t segments = ring->extras.has_lro ? index % 4 : 0;

		*(struct mx5_cqe *)entry = (struct mx5_cqe){
			/* Its top byte counts the segments that LRO has merged. */
			.user_index = member_id | rte_cpu_to_be_32(segments << 24),
			.wqe_counter = wqe,
			.syndrome = variant % 8,
			.lap = mx5_lap(cq, index),
			.byte_count =
				title ? rte_cpu_to_be_32(input_byte(&run->input) % 80) : length,
			.op_own = (failed ? bad : good) << 4 | (title ? MX5_CQE_COMPRESSED : 0) |
				  owner};
	}
}

static void
write_completions(struct run *run, const struct mx_cq *cq, uint32_t *written, bool is_rx)
{
	const size_t size = run->family->device->id == MLXRING_MLX4 ? sizeof(struct mlx4_cqe)
								    : sizeof(struct mx5_cqe);
	const uint8_t variant = input_byte(&run->input);

	for (unsigned int n = 1 + input_byte(&run->input) % 32; n > 1; n--)
		complete(run, cq, (*written)++, is_rx, variant % 8);
	complete(run, cq, *written, is_rx, variant);
	input_spoil(&run->input, mx_cq_entry(cq, (*written)++), size);
}

/* In the enhanced layout an array counts its own mini CQEs, at times more than it can hold. */
static void
write_minis(struct run *run, const struct mx_rx_ring *ring)
{
	const uint8_t shape = input_byte(&run->input);
	const uint32_t count =
		shape < 0xf0 ? RTE_MIN(1u + shape % 16, MX5_ENHANCED_MINI_CQES) : 1u + shape % 16;
	const uint32_t strides = mx_rx_is_striding(&ring->settings);
	struct mx5_cqe *slot = mx5_cqe_at(&ring->cq, run->rx_written);
	struct mx5_mini_cqe *minis = (void *)slot;

	for (unsigned int i = 0; i < MX5_MINI_CQES; i++)
		minis[i] =
			(struct mx5_mini_cqe){.byte_count = rte_cpu_to_be_32(strides << 16 | 64)};
	if (ring->settings.enhanced) {
		slot->lap = mx5_lap(&ring->cq, run->rx_written);
		slot->op_own = (count - 1) << 4 | MX5_CQE_COMPRESSED;
	}
	run->rx_written += ring->settings.enhanced ? count : 1;
	input_spoil(&run->input, slot, sizeof(*slot));
}

/* TCP behind any number of tags or labels, but for what the input spoils. */
static void
make_headers(struct input *input, uint8_t *headers)
{
	static const rte_be16_t shims[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
					   RTE_BE16(RTE_ETHER_TYPE_MPLS)};
	const uint8_t shape = input_byte(input);
	const enum frame_kind kind = (shape & 1) != 0 ? FRAME_IPV6_TCP : FRAME_IPV4_TCP;
	const size_t shift = (size_t)(shape >> 3) * RTE_VLAN_HLEN;
	const size_t type = offsetof(struct rte_ether_hdr, ether_type);

	frame_build(&(struct frame){.length = HEADERS_SIZE, .kind = kind}, &headers[shift]);
	for (size_t at = type; at < type + shift; at += RTE_VLAN_HLEN)
		memcpy(&headers[at], &shims[shape >> 1 & 1], sizeof(shims[0]));
	if (shift > 0 && (shape & 2) != 0)
		headers[type + shift] = 1; /* the last label */
	input_spoil(input, headers, HEADERS_SIZE);
}

/* LRO reads the frames too, so each place where the next ones may start gets headers. */
static void
write_frames(struct run *run, const struct mx_rx_ring *ring)
{
	const struct mx_rx_settings *settings = &ring->settings;
	uint8_t headers[2 * HEADERS_SIZE] = {0};

	make_headers(&run->input, headers);
	if (mx_rx_has_stride_buffers(settings)) {
		for (size_t i = 0; !mx_ring_has_failed(ring) && i < mx_strides_left(ring); i++)
			memcpy(mx_strides_next(ring) + (i << settings->log_stride_size), headers,
			       HEADERS_SIZE);
		return;
	}
	for (size_t i = 0; i < settings->size; i++)
		if (ring->mbufs[i] != NULL)
			memcpy(RTE_PTR_ADD(ring->mbufs[i]->buf_addr, RTE_PKTMBUF_HEADROOM), headers,
			       HEADERS_SIZE);
}

/* The headers that the driver has mended lie in the first segment, and give the packet's length. */
static void
check_merged(const struct rte_mbuf *packet)
{
	const uint8_t *ip = rte_pktmbuf_mtod_offset(packet, const uint8_t *, packet->l2_len);
	const bool ipv4 = packet->l3_len == sizeof(struct rte_ipv4_hdr);
	rte_be16_t length;

	RTE_VERIFY(packet->l2_len + packet->l3_len + packet->l4_len <= packet->data_len);
	memcpy(&length,
	       ip + (ipv4 ? offsetof(struct rte_ipv4_hdr, total_length)
			  : offsetof(struct rte_ipv6_hdr, payload_len)),
	       sizeof(length));
	RTE_VERIFY(rte_be_to_cpu_16(length) ==
		   packet->pkt_len - packet->l2_len - (ipv4 ? 0 : packet->l3_len));
}

static void
receive(struct run *run, bool keep)
{
	const uint16_t wanted = input_byte(&run->input) % MAX_BURST;
	struct rte_mbuf *pkts[MAX_BURST];
	uint16_t n;

	if (run->rxq->ring->extras.has_lro)
		write_frames(run, run->rxq->ring);
	n = (run->vectors ? run->family->rx->vector : run->family->rx->scalar)(run->rxq, pkts,
									       wanted);
	RTE_VERIFY(n <= wanted);
	for (uint16_t i = 0; i < n; i++) {
		rte_mbuf_sanity_check(pkts[i], 1);
		RTE_VERIFY(pkts[i]->pool == run->pool && pkts[i]->port == run->port);
		for (const struct rte_mbuf *part = pkts[i]; part != NULL; part = part->next)
			RTE_VERIFY(part->data_off + part->data_len <= part->buf_len);
		if ((pkts[i]->ol_flags & RTE_MBUF_F_RX_LRO) != 0)
			check_merged(pkts[i]);
		if (keep && run->held < POOL_SIZE)
			run->hoard[run->held++] = pkts[i];
		else
			rte_pktmbuf_free(pkts[i]);
	}
}

static void
transmit(struct run *run)
{
	const uint8_t shape = input_byte(&run->input);
	const uint16_t n = input_byte(&run->input) % MAX_BURST;
	struct rte_mbuf *pkts[MAX_BURST], *last;
	uint16_t sent;

	if (n == 0 || rte_pktmbuf_alloc_bulk(run->pool, pkts, n) != 0)
		return;
	for (uint16_t i = 0; i < n; i++)
		rte_pktmbuf_append(pkts[i], 60 + shape % 16 * 20);
	for (int i = shape / 16; i > 0 && (last = rte_pktmbuf_alloc(run->pool)) != NULL; i--) {
		rte_pktmbuf_append(last, 60);
		rte_pktmbuf_chain(pkts[0], last);
	}
	sent = (run->vectors ? run->family->tx->vector : run->family->tx->scalar)(run->txq, pkts,
										  n);
	RTE_VERIFY(sent <= n);
	rte_pktmbuf_free_bulk(&pkts[sent], n - sent);
}

static void
ask_status(struct run *run)
{
	const uint8_t offset = input_byte(&run->input);

	RTE_VERIFY(rte_eth_rx_queue_count(run->port, 0) <= 2 * DESCS);
	rte_eth_rx_descriptor_status(run->port, 0, offset);
	rte_eth_tx_descriptor_status(run->port, 0, offset);
	RTE_VERIFY(rte_eth_tx_done_cleanup(run->port, 0, offset) <= DESCS);
}

static void
act(struct run *run)
{
	const struct mx_rx_ring *ring = run->rxq->ring;
	const uint8_t action = input_byte(&run->input) % 12;

	if (action < 3) {
		write_completions(run, &ring->cq, &run->rx_written, true);
	} else if (action < 6) {
		receive(run, action == 5);
	} else if (action == 6 && run->family->device->id == MLXRING_MLX5) {
		for (int n = ring->settings.enhanced ? input_byte(&run->input) % 4 : 0; n >= 0; n--)
			write_minis(run, ring);
	} else if (action == 7) {
		transmit(run);
	} else if (action == 8 && run->txq->created) {
		write_completions(run, &run->txq->cq, &run->tx_written, false);
	} else if (action == 9) {
		ask_status(run);
	} else if (action == 10) {
		for (int left = input_byte(&run->input);
		     (int)rte_mempool_avail_count(run->pool) > left && run->held < POOL_SIZE;)
			run->hoard[run->held++] = rte_pktmbuf_alloc(run->pool);
	} else if (action == 11) {
		rte_pktmbuf_free_bulk(run->hoard, run->held);
		run->held = 0;
		/* Back in step with the driver, which may have made new rings. */
		run->rx_written = ring->tail;
		run->tx_written = run->txq->cq_tail;
	}
}

static void
start(struct run *run)
{
	const unsigned int kind = input_byte(&run->input) % RTE_DIM(kinds);
	const uint8_t mode = input_byte(&run->input);
	const struct rte_eth_dev *dev = &rte_eth_devices[ports[kind]];
	const uint64_t offloads = ((mode & 1) != 0 ? RTE_ETH_RX_OFFLOAD_SCATTER : 0) |
				  ((mode & 2) != 0 ? RTE_ETH_RX_OFFLOAD_CHECKSUM : 0) |
				  ((mode & 4) != 0 ? RTE_ETH_RX_OFFLOAD_KEEP_CRC : 0) |
				  ((mode & 0x14) == 0x10 ? RTE_ETH_RX_OFFLOAD_TCP_LRO : 0);
	struct port_config config = {
		.pool = pools[(mode & 1)
			      << (strstr(kinds[kind].devargs, "rx_mbuf_strides") != NULL)],
		.queues = 1,
		.rx_descriptors = DESCS,
		.tx_descriptors = DESCS,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
		.share_group = kinds[kind].shares ? kind : 0};
	struct rte_eth_dev_info info;

	run->port = ports[kind];
	run->pool = config.pool;
	run->family = &mx_families[mx_port_of(dev)->family];
	run->vectors = (mode & 8) != 0 && mx_vector_usable();
	RTE_VERIFY(rte_eth_dev_info_get(run->port, &info) == 0);
	config.rx_offloads = offloads & info.rx_offload_capa;
	RTE_VERIFY(port_configure(run->port, &config) == 0 && rte_eth_dev_start(run->port) == 0);
	run->rxq = dev->data->rx_queues[0];
	run->txq = dev->data->tx_queues[0];
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct run run = {.input = {data, size}};
	struct pool_audit audit;

	start(&run);
	while (run.input.left > 0)
		act(&run);
	rte_pktmbuf_free_bulk(run.hoard, run.held);
	RTE_VERIFY(port_stop(run.port) == 0);
	audit = leak_audit_pool(run.pool);
	RTE_VERIFY(audit.missing == 0 && audit.duplicated == 0 && audit.dirty == 0);
	return 0;
}
