/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Hairpin queues: an RQ that keeps its frames in the adapter, and an SQ that sends them from there.
 * Neither has a CQ or a doorbell. The two can belong to different functions of one card, and name
 * each other by number and vhca id as they go from RST to RDY: first the SQ, and then the RQ.
 * Either may be reset or destroyed at any time, which ends the pair and discards its frames.
 *
 * The buffer is cut into as many strides as it can hold packets. A frame takes whole strides until
 * the SQ's next turn, and then passes the transmit tables of the SQ's function. Its register B has
 * become register A by then. A frame for an RQ without a pair counts as rx_no_rule, and one that
 * finds no room as rx_no_buffer.
 *
 * The sizes are those of net_mlx5's guide: buffers of 2 KiB to 512 KiB, for frames of up to a
 * quarter of that. The guide also says that only ConnectX-7 counts drops in the RQ's counter set.
 *
 * ASSUMED: firmware demands what Linux and net_mlx5 both do. That is the order above, the same
 * sizes for both queues, strides of at least 64 bytes, and no RQT with both kinds of RQ. The vsd
 * bit has no effect, since both leave it 0. Locked buffers and rings in host memory begin with
 * ConnectX-6 Dx, and a function can lock 1 MiB.
 */

#ifndef MLXSIM_DEVICE_MLX5_HAIRPIN_H
#define MLXSIM_DEVICE_MLX5_HAIRPIN_H

#include "queues.h"

/* The offsets of locked and host memory are from DPDK's mlx5_prm.h. */
enum {
	QC_HAIRPIN_MEMORY =
		FIELD(0x15, 3), /* 1: an RQ's locked buffer, or an SQ's ring in a umem */
	SQC_PEER_RQ = FIELD(0x68, 24),
	SQC_PEER_VHCA = FIELD(0x90, 16),
	RQC_PEER_SQ = FIELD(0xa8, 24),
	RQC_PEER_VHCA = FIELD(0xd0, 16),
	WQ_LOG_HAIRPIN_PACKETS = FIELD(0x123, 5),
	WQ_LOG_HAIRPIN_BYTES = FIELD(0x12b, 5),
};

/* hairpin_caps() fills in the first page of general capabilities, and the other the second. */
void hairpin_caps(uint8_t *page, const struct nic_config *config);
void hairpin_memory_caps(uint8_t *page, const struct nic_config *config);

/* These take the places of queue_create() with its ring, and of queue_modify(). */
bool hairpin_create(struct mailbox *mailbox, enum side side);
bool hairpin_modify(struct mailbox *mailbox, uint64_t allowed_mask);
/* Accepts any queue. */
void hairpin_release(struct queue *queue);

/* The metadata is register B. */
void hairpin_receive(struct rq *rq, const struct packet *packet, uint32_t metadata);
void hairpin_send(struct sq *sq);

#endif
