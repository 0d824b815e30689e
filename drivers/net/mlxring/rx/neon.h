/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps of scalar.h in NEON: one table look-up and one pair of stores per mbuf. */

#ifndef MX_RX_NEON_H
#define MX_RX_NEON_H

#include <arm_neon.h>

#include "mbuf_layout.h"

static_assert(RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN, "the look-ups swap bytes");

#define MX_ISA_NAME(name) name##_neon

struct mx_run {
	uint64x2_t rearm; /* rearm_data and ol_flags */
	uint16x8_t descriptor; /* type, lengths, tag and hash */
	uint16x8_t longest; /* all ones but for the lengths */
	uint32x4_t bytes;
	uint64_t wanted_flags;
};

static __rte_always_inline struct mx_run
mx_run(const struct mx_rearm *rearm, uint16_t longest)
{
	const uint16x8_t others = {UINT16_MAX, UINT16_MAX, 0,	       0,
				   0,	       UINT16_MAX, UINT16_MAX, UINT16_MAX};

	return (struct mx_run){.rearm = vld1q_u64((const uint64_t *)rearm),
			       .longest = vorrq_u16(vdupq_n_u16(longest), others)};
}

static __rte_always_inline void
mx_run_want(struct mx_run *run, uint64_t flags, const struct mx_cqe_format *format __rte_unused)
{
	run->wanted_flags = flags;
}

static __rte_always_inline void
mx_run_add_type(struct mx_run *run, const struct mx_type_fields *type)
{
	run->rearm = vorrq_u64(run->rearm, vld1q_u64((const uint64_t *)type));
	run->descriptor = vld1q_u16(RTE_PTR_ADD(type, MX_MBUF_FIELD(packet_type)));
}

static __rte_always_inline void
mx_run_add_results(struct mx_run *run, uint64_t flags, uint16_t tag)
{
	run->rearm = vorrq_u64(run->rearm, (uint64x2_t){0, flags});
	run->descriptor[(MX_MBUF_FIELD(vlan_tci) - MX_MBUF_FIELD(packet_type)) / sizeof(tag)] = tag;
}

/* words holds the big-endian hash and byte count. Returns the descriptor that it stored. */
static __rte_always_inline uint32x4_t
mx_store_words(const struct mx_run *run, struct rte_mbuf *mbuf, uint32x2_t words)
{
	/* An index beyond the table keeps the byte that is there. */
	const uint8x16_t shuffle = {255, 255, 255, 255, 7, 6, 255, 255, 7, 6, 255, 255, 3, 2, 1, 0};
	const uint8x16_t table = vreinterpretq_u8_u32(vcombine_u32(words, vdup_n_u32(0)));
	const uint8x16_t merged = vqtbx1q_u8(vreinterpretq_u8_u16(run->descriptor), table, shuffle);
	const uint16x8_t descriptor = vminq_u16(vreinterpretq_u16_u8(merged), run->longest);

	vst1q_u64(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), run->rearm);
	vst1q_u16(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, packet_type)), descriptor);
	return vreinterpretq_u32_u16(descriptor);
}

static __rte_always_inline uint32x4_t
mx_store(const struct mx_run *run, struct rte_mbuf *mbuf, const rte_be32_t *hash,
	 const rte_be32_t *byte_count)
{
	return mx_store_words(run, mbuf, (uint32x2_t){*hash, *byte_count});
}

static __rte_always_inline void
mx_fill_from_pair(struct mx_run *run, struct rte_mbuf *mbuf, const rte_be32_t *pair)
{
	run->bytes += mx_store_words(run, mbuf, vld1_u32(pair));
}

static __rte_always_inline uint32_t
mx_run_bytes(const struct mx_run *run)
{
	return run->bytes[(MX_MBUF_FIELD(pkt_len) - MX_MBUF_FIELD(packet_type)) / sizeof(uint32_t)];
}

static __rte_always_inline void
mx_copy_line(void *to, const void *from)
{
	vst1q_u8_x4(to, vld1q_u8_x4(from));
}

static __rte_always_inline void
mx_post_two(struct mx_data_seg *wqes, uint64x2_t front, uint64x2_t addrs)
{
	addrs = vreinterpretq_u64_u8(vrev64q_u8(vreinterpretq_u8_u64(addrs)));
	vst1q_u64((uint64_t *)&wqes[0], vzip1q_u64(front, addrs));
	vst1q_u64((uint64_t *)&wqes[1], vzip2q_u64(front, addrs));
}

static __rte_always_inline void
mx_post(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n, uint64_t offset)
{
	/* Length and key are the same in every WQE. */
	const uint64x2_t front = vld1q_dup_u64((const uint64_t *)wqes);
	const uint64x2_t offsets = vdupq_n_u64(offset);

	for (struct rte_mbuf *const *end = &mbufs[n - n % 4]; mbufs != end; mbufs += 4, wqes += 4) {
		const uint64x2_t low = vld1q_u64((const uint64_t *)&mbufs[0]);
		const uint64x2_t high = vld1q_u64((const uint64_t *)&mbufs[2]);

		mx_post_two(&wqes[0], front, vaddq_u64(low, offsets));
		mx_post_two(&wqes[2], front, vaddq_u64(high, offsets));
	}
	mx_post_scalar(wqes, mbufs, n % 4, offset);
}

#endif
