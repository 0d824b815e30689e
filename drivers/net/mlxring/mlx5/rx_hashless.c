/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Fills mbufs from mini CQEs that have a flow tag or header types in place of the hash. Compiled
 * once for each instruction set.
 */

#include "rx_minis.h"

#define VLAN_FLAGS (RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED)

/* What the packets of a block have in common. */
struct common {
	uint64_t flags; /* all but those that a mini CQE decides */
	const struct mx_type_fields *types; /* by the part of a header code that a mini CQE has */
};

static __rte_always_inline void
amend_with_mark(const void *context, struct rte_mbuf *mbuf, const struct mx5_mini_cqe *mini)
{
	const struct common *common = context;

	mbuf->ol_flags = common->flags | mx_add_mark(mbuf, mx5_mini_flow_tag(mini));
	mbuf->hash.rss = 0;
}

/* The title has the tag of every packet that had one stripped. */
static __rte_always_inline void
amend_with_type(const void *context, struct rte_mbuf *mbuf, const struct mx5_mini_cqe *mini)
{
	const struct common *common = context;
	const size_t header_types = mini->header_types;

	mbuf->ol_flags = common->flags | (header_types & MX5_CQE_VLAN_STRIPPED) * VLAN_FLAGS;
	mbuf->packet_type = common->types[header_types >> 2].packet_type;
	mbuf->hash.rss = 0;
}

/* Consumes n packets of the block, and returns their bytes. */
static __rte_always_inline uint32_t
fill(struct mx5_rx_ring *ring, const struct mx_rearm *rearm, struct rte_mbuf *const *mbufs,
     struct rte_mbuf **pkts, size_t n, const bool enhanced)
{
	struct mx_rx_ring *base = &ring->base;
	const struct mx5_cqe *title = &ring->block.title;
	struct mx5_cqe *slots = mx5_cqe_at(&base->cq, base->tail);
	struct mx_run run = mx_run_like(base, rearm, title, &mx5_format, true);
	struct common common = {
		.flags = rearm->ol_flags |
			 (mx_cqe_flags(title, &mx5_format) & base->extras.result_flags),
		.types = &base->types[(size_t)(title->tunnel_info & 3) * MX5_CODE_TUNNEL],
	};

	if (base->settings.mini_format == MX_MINI_MARK) {
		mx5_fill_from_minis(&ring->block, &run, slots, mbufs, pkts, n, enhanced,
				    (struct mx5_amender){amend_with_mark, &common});
	} else {
		const uint32_t flow_tag = mx5_cqe_rarer(title).flow_tag;

		common.flags &= ~VLAN_FLAGS;
		for (size_t i = 0; flow_tag != 0 && i < n; i++)
			common.flags |= mx_add_mark(mbufs[i], flow_tag);
		mx5_fill_from_minis(&ring->block, &run, slots, mbufs, pkts, n, enhanced,
				    (struct mx5_amender){amend_with_type, &common});
	}
	mx5_block_advance(ring, n, enhanced);
	return mx_run_bytes(&run);
}

void
MX_ISA_NAME(mx5_rx_hashless)(struct mx5_rx_ring *ring, const struct mx_rearm *rearm,
			     struct mx_counters *counters, struct rte_mbuf *const *mbufs,
			     struct rte_mbuf **pkts, uint32_t n, uint32_t first_wqe)
{
	struct mx_rx_ring *base = &ring->base;
	const uint32_t bytes = base->settings.enhanced ? fill(ring, rearm, mbufs, pkts, n, true)
						       : fill(ring, rearm, mbufs, pkts, n, false);

	mx_count(base, counters, n, bytes, true);
	/* The marks are done, so only the FCS and further segments are left for a second pass. */
	if (unlikely(base->extras.crc_size != 0 || mx_rx_has_chains(&base->settings))) {
		struct mx5_cqe unmarked = ring->block.title;

		unmarked.flow_tag = 0;
		mx_second_pass(base, pkts, n, (const uint8_t *)&unmarked, 0, first_wqe,
			       &mx5_format);
	}
}
