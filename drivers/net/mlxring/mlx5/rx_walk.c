/* SPDX-License-Identifier: BSD-3-Clause */

/* Steps through an Rx CQ one completion at a time, for whatever lies off the usual path. */

#include "mlx5.h"

void
mx5_consume_one(struct mx5_rx_ring *ring)
{
	struct mx_rx_ring *base = &ring->base;

	if (ring->block.left == 0) {
		mx5_keep_title(&ring->block, mx5_cqe_at(&base->cq, base->tail++));
		return;
	}
	ring->block.wqe_index++;
	if (!base->settings.enhanced)
		mx5_clear_slots(base, 1, false);
	mx5_block_advance(ring, 1, base->settings.enhanced);
}

struct mx5_cqe
mx5_whole_cqe(const struct mx5_rx_ring *ring)
{
	const struct mx_rx_settings *settings = &ring->base.settings;
	const struct mx5_mini_cqe *mini = &ring->block.minis[ring->block.next];
	struct mx5_cqe cqe = ring->block.title;

	if (ring->block.left == 0)
		return *mx5_cqe_at(&ring->base.cq, ring->base.tail);
	cqe.wqe_counter = rte_cpu_to_be_16(ring->block.wqe_index);
	cqe.byte_count = rte_cpu_to_be_32(mx5_mini_byte_count(settings, mini->byte_count));
	cqe.hash = mx_rx_minis_lack_hash(settings) ? 0 : mini->hash;
	if (settings->mini_format == MX_MINI_MARK)
		cqe.flow_tag = rte_cpu_to_be_32(mx5_mini_flow_tag(mini));
	if (settings->mini_format == MX_MINI_TYPE)
		cqe.header_types = mini->header_types;
	return cqe;
}

/* Whether a completion, or each packet of the block that it heads, is a frame for this member. */
static bool
is_frame(const struct mx5_cqe *cqe, rte_be32_t member_id)
{
	return mx5_cqe_syndrome(cqe) != MX_SYNDROME_FLUSH &&
	       (member_id == MX_NO_MEMBER || (cqe->user_index & RTE_BE32(0xffffff)) == member_id);
}

static bool
is_filler(const struct mx_rx_ring *ring, uint32_t byte_count)
{
	return mx_rx_is_striding(&ring->settings) && (byte_count & MX5_FILLER) != 0;
}

/* Adds n packets of a compressed block to *waiting, starting at minis[next]. */
static void
add_block(const struct mx_rx_ring *ring, const struct mx5_mini_cqe *minis, uint32_t next,
	  uint32_t n, bool wanted, struct mx_waiting *waiting)
{
	for (; n > 0; n--, next++, waiting->completions++) {
		if (next == mx5_array_size(ring->settings.enhanced)) {
			minis = (const void *)mx5_cqe_at(&ring->cq,
							 ring->tail + waiting->completions);
			next = 0;
		}
		waiting->frames +=
			wanted && !is_filler(ring, mx5_mini_byte_count(&ring->settings,
								       minis[next].byte_count));
	}
}

struct mx_waiting
mx5_rx_waiting(const struct mx_rx_ring *ring, rte_be32_t member_id)
{
	const struct mx5_block *block = &((const struct mx5_rx_ring *)ring)->block;
	const uint32_t most = mx_ring_posted(ring, ring->settings.kind);
	const bool enhanced = ring->settings.enhanced;
	bool wanted = is_frame(&block->title, member_id);
	struct mx_waiting waiting = {0};

	add_block(ring, block->minis, block->next, RTE_MIN(block->left, most), wanted, &waiting);
	while (waiting.completions < most) {
		const uint32_t index = ring->tail + waiting.completions;
		const uint32_t room = most - waiting.completions;
		const struct mx5_cqe *cqe = mx5_cqe_at(&ring->cq, index);
		uint8_t validity, op_own;

		if (!mx5_look_at(&ring->cq, index, &validity, &op_own, enhanced))
			break;
		rte_io_rmb(); /* The other fields are valid only once op_own or the lap says so. */
		if (!mx5_is_compressed(op_own)) {
			wanted = is_frame(cqe, member_id);
			waiting.frames +=
				wanted && !is_filler(ring, rte_be_to_cpu_32(cqe->byte_count));
			waiting.completions++;
		} else if (enhanced) {
			add_block(ring, (const void *)cqe, 0,
				  RTE_MIN(MX5_ARRAY_MINIS(op_own), room), wanted, &waiting);
		} else {
			const uint32_t packets = RTE_MAX(rte_be_to_cpu_32(cqe->byte_count), 1u);

			add_block(ring, (const void *)mx5_cqe_at(&ring->cq, index + 1), 0,
				  RTE_MIN(packets, room), is_frame(cqe, member_id), &waiting);
		}
	}
	return waiting;
}

/* A block of the enhanced layout may go on after a reset, so its title must survive. */
void
mx5_rx_discard(struct mx_rx_ring *ring, uint32_t n)
{
	struct mx5_block *block = &((struct mx5_rx_ring *)ring)->block;

	for (uint32_t i = 0; ring->settings.enhanced && i < n; i++) {
		uint8_t validity, op_own;

		if (mx5_look_at(&ring->cq, ring->tail + i, &validity, &op_own, true) &&
		    !mx5_is_compressed(op_own))
			mx5_keep_title(block, mx5_cqe_at(&ring->cq, ring->tail + i));
		else
			block->wqe_index++;
	}
	mx5_clear_slots(ring, n, ring->settings.enhanced);
	block->left = 0;
}
