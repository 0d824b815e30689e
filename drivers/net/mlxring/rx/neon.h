/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps of scalar.h in NEON: one table look-up and one pair of stores per mbuf. */

#ifndef MX_RX_NEON_H
#define MX_RX_NEON_H

#include <arm_neon.h>

#include "mbuf_layout.h"

static_assert(RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN, "the look-ups swap bytes");

#define MX_ISA_NAME(name) name##_neon

typedef struct {
	uint8x16_t rearm; /* rearm_data and ol_flags */
	uint8x16_t descriptor; /* type, lengths, tag and hash */
} mx_template_t;
typedef struct {
	uint32x4_t bytes;
	uint32x4_t longest;
} mx_sum_t;

static __rte_always_inline mx_sum_t
mx_sum(uint16_t longest)
{
	return (mx_sum_t){vdupq_n_u32(0), {UINT32_MAX, longest, longest, UINT32_MAX}};
}

static __rte_always_inline mx_template_t
mx_template(const struct mx_rearm *rearm)
{
	return (mx_template_t){vld1q_u8((const uint8_t *)rearm), vdupq_n_u8(0)};
}

static __rte_always_inline mx_template_t
mx_template_add(mx_template_t fields, const struct mx_type_fields *type)
{
	return (mx_template_t){vorrq_u8(fields.rearm, vld1q_u8((const uint8_t *)type)),
			       vld1q_u8(RTE_PTR_ADD(type, MX_MBUF_FIELD(packet_type)))};
}

/* words holds the big-endian hash and byte count. */
static __rte_always_inline void
mx_store(struct rte_mbuf *mbuf, mx_template_t fields, uint32x2_t words, mx_sum_t *sum)
{
	/* An index beyond the table keeps the byte that is there. */
	const uint8x16_t shuffle = {255, 255, 255, 255, 7, 6, 5, 4, 7, 6, 5, 4, 3, 2, 1, 0};
	const uint8x16_t table = vreinterpretq_u8_u32(vcombine_u32(words, vdup_n_u32(0)));
	/* Clamping the lengths also clears vlan_tci, which is the upper half of data_len's word. */
	const uint32x4_t descriptor = vminq_u32(
		vreinterpretq_u32_u8(vqtbx1q_u8(fields.descriptor, table, shuffle)), sum->longest);
	uint8_t *to = RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data));

	vst1q_u8(to, fields.rearm);
	vst1q_u8(to + sizeof(fields.rearm), vreinterpretq_u8_u32(descriptor));
	sum->bytes = vaddq_u32(sum->bytes, descriptor);
}

static __rte_always_inline void
mx_fill(struct rte_mbuf *mbuf, mx_template_t fields, const rte_be32_t *hash,
	const rte_be32_t *byte_count, mx_sum_t *sum)
{
	mx_store(mbuf, fields, (uint32x2_t){*hash, *byte_count}, sum);
}

static __rte_always_inline void
mx_fill_from_pair(struct rte_mbuf *mbuf, mx_template_t fields, const rte_be32_t *pair,
		  mx_sum_t *sum)
{
	mx_store(mbuf, fields, vld1_u32(pair), sum);
}

static __rte_always_inline uint32_t
mx_sum_bytes(mx_sum_t sum)
{
	return sum.bytes[(MX_MBUF_FIELD(pkt_len) - MX_MBUF_FIELD(packet_type)) / sizeof(uint32_t)];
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
