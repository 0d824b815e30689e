/* SPDX-License-Identifier: BSD-3-Clause */

/* AVX2 pieces of the receive path that do not depend on the family. */

#ifndef MX_RXQ_AVX2_H
#define MX_RXQ_AVX2_H

#include <immintrin.h>

#include "rxq.h"

/* One 32-byte store at rearm_data sets every field of a received mbuf. */
#define MX_MBUF_FIELD(name) \
	(offsetof(struct rte_mbuf, name) - offsetof(struct rte_mbuf, rearm_data))
static_assert(MX_MBUF_FIELD(ol_flags) == 8, "flags follow rearm_data");
static_assert(MX_MBUF_FIELD(packet_type) == 16, "the upper lane starts with the type");
static_assert(MX_MBUF_FIELD(pkt_len) == 20 && MX_MBUF_FIELD(data_len) == 24, "then the lengths");
static_assert(MX_MBUF_FIELD(vlan_tci) == 26 && MX_MBUF_FIELD(hash) == 28, "then tag and hash");

/* The queue's share of those 32 bytes. */
static __rte_always_inline __m256i
mx_queue_fields(const struct mx_rxq *rxq)
{
	return _mm256_zextsi128_si256(_mm_loadu_si128((const __m128i *)&rxq->rearm));
}

/* A shuffle that fills lengths and hash from big-endian words at these bytes of the upper lane. */
static __rte_always_inline __m256i
mx_length_hash_shuffle(const char length, const char hash)
{
	return _mm256_setr_m128i(_mm_set1_epi8(-1),
				 _mm_setr_epi8(-1, -1, -1, -1, length + 3, length + 2, length + 1,
					       length, length + 3, length + 2, -1, -1, hash + 3,
					       hash + 2, hash + 1, hash));
}

/* Stores the fields, and adds them to a sum that mx_sum_bytes() reads. */
static __rte_always_inline __m256i
mx_store_fields(struct rte_mbuf *mbuf, __m256i fields, __m256i sum)
{
	_mm256_storeu_si256(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), fields);
	return _mm256_add_epi32(sum, fields);
}

static __rte_always_inline uint32_t
mx_sum_bytes(__m256i sum)
{
	return _mm256_extract_epi32(sum, MX_MBUF_FIELD(pkt_len) / sizeof(uint32_t));
}

static __rte_always_inline void
mx_post_avx2(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n, uint64_t offset)
{
	const __m256i swap = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
	/* Length and key are the same in every WQE. */
	const __m256i front = _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)wqes));
	const __m256i offsets = _mm256_set1_epi64x(offset);
	size_t i;

	for (i = 0; i + 4 <= n; i += 4) {
		/* Order 0, 2, 1, 3, because unpacking works within each lane. */
		__m256i addrs = _mm256_permute4x64_epi64(
			_mm256_loadu_si256((const __m256i *)&mbufs[i]), _MM_SHUFFLE(3, 1, 2, 0));

		addrs = _mm256_shuffle_epi8(_mm256_add_epi64(addrs, offsets), swap);
		_mm256_storeu_si256((__m256i *)&wqes[i], _mm256_unpacklo_epi64(front, addrs));
		_mm256_storeu_si256((__m256i *)&wqes[i + 2], _mm256_unpackhi_epi64(front, addrs));
	}
	mx_post_scalar(&wqes[i], &mbufs[i], n % 4, offset);
}

#endif
