/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps of scalar.h in AVX2: one shuffle and one 32-byte store per mbuf. */

#ifndef MX_RX_AVX2_H
#define MX_RX_AVX2_H

#include <immintrin.h>

#include "mbuf_layout.h"

#define MX_ISA_NAME(name) name##_avx2

typedef __m256i mx_template_t;
typedef struct {
	__m256i bytes;
	__m256i longest;
} mx_sum_t;

static __rte_always_inline mx_sum_t
mx_sum(uint16_t longest)
{
	return (mx_sum_t){
		_mm256_setzero_si256(),
		_mm256_blend_epi32(_mm256_set1_epi32(-1), _mm256_set1_epi32(longest), 3 << 5)};
}

static __rte_always_inline mx_template_t
mx_template(const struct mx_rearm *rearm)
{
	return _mm256_zextsi128_si256(_mm_loadu_si128((const __m128i *)rearm));
}

static __rte_always_inline mx_template_t
mx_template_add(mx_template_t fields, const struct mx_type_fields *type)
{
	return _mm256_or_si256(fields, _mm256_load_si256((const __m256i *)type));
}

/* The upper lane of words starts with the big-endian hash and byte count. */
static __rte_always_inline void
mx_store(struct rte_mbuf *mbuf, mx_template_t fields, __m256i words, mx_sum_t *sum)
{
	const __m256i shuffle =
		_mm256_setr_m128i(_mm_set1_epi8(-1), _mm_setr_epi8(-1, -1, -1, -1, 7, 6, 5, 4, 7, 6,
								   5, 4, 3, 2, 1, 0));

	/* Clamping the lengths also clears vlan_tci, which is the upper half of data_len's word. */
	words = _mm256_min_epu32(_mm256_shuffle_epi8(words, shuffle), sum->longest);
	_mm256_storeu_si256(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)),
			    _mm256_or_si256(fields, words));
	sum->bytes = _mm256_add_epi32(sum->bytes, words);
}

static __rte_always_inline void
mx_fill(struct rte_mbuf *mbuf, mx_template_t fields, const rte_be32_t *hash,
	const rte_be32_t *byte_count, mx_sum_t *sum)
{
	__m256i count_in_word_5 = _mm256_loadu_si256((const __m256i *)(byte_count - 5));

	mx_store(mbuf, fields,
		 _mm256_blend_epi32(_mm256_set1_epi32(*hash), count_in_word_5, 1 << 5), sum);
}

static __rte_always_inline void
mx_fill_from_pair(struct rte_mbuf *mbuf, mx_template_t fields, const rte_be32_t *pair,
		  mx_sum_t *sum)
{
	mx_store(mbuf, fields, _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)pair)),
		 sum);
}

static __rte_always_inline uint32_t
mx_sum_bytes(mx_sum_t sum)
{
	return _mm256_extract_epi32(sum.bytes, MX_MBUF_FIELD(pkt_len) / sizeof(uint32_t));
}

static __rte_always_inline void
mx_post(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n, uint64_t offset)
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
