/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks and describes four packets at once. Each has a 64-bit element, in the order 0, 2, 1, 3. */

#ifndef MX_TX_AVX2_H
#define MX_TX_AVX2_H

#include <immintrin.h>

#include "plan.h"

#define MX_TX_NAME(name) name##_avx2

#define MX_BOTH_LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

/* The 16-bit words of a packet's element, once data_len has replaced the port */
#define MX_WORDS(data_off, refcnt, nb_segs, data_len)                               \
	_mm256_set1_epi64x((uint64_t)(data_len) << 48 | (uint64_t)(nb_segs) << 32 | \
			   (uint64_t)(refcnt) << 16 | (data_off))
static_assert(offsetof(struct rte_mbuf, nb_segs) == offsetof(struct rte_mbuf, data_off) + 4,
	      "third");
static_assert(offsetof(struct rte_mbuf, ol_flags) == offsetof(struct rte_mbuf, data_off) + 8,
	      "next");

static __rte_always_inline __m256i
mx_load_two(struct rte_mbuf *const *pkts, size_t offset)
{
	return _mm256_loadu2_m128i(RTE_PTR_ADD(pkts[1], offset), RTE_PTR_ADD(pkts[0], offset));
}

static __rte_always_inline __m256i
mx_load_four(struct rte_mbuf *const *pkts, size_t offset)
{
	return _mm256_unpacklo_epi64(mx_load_two(pkts, offset), mx_load_two(pkts + 2, offset));
}

static __rte_always_inline void
mx_store_two(struct mx_data_seg *segs, const size_t stride, __m256i two)
{
	if (stride == 1)
		_mm256_storeu_si256((__m256i *)segs, two);
	else
		_mm256_storeu2_m128i((__m128i *)&segs[stride], (__m128i *)segs, two);
}

/* Writes four data segments. The last 16-bit word of each element of words is the length. */
static __rte_always_inline void
mx_store_four(struct mx_data_seg *segs, const size_t stride, __m256i words, __m256i lkeys,
	      __m256i addrs)
{
	const __m256i count =
		MX_BOTH_LANES(-1, -1, 7, 6, -1, -1, -1, -1, -1, -1, 15, 14, -1, -1, -1, -1);
	const __m256i swap = MX_BOTH_LANES(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
	const __m256i fronts = _mm256_or_si256(_mm256_shuffle_epi8(words, count), lkeys);

	addrs = _mm256_shuffle_epi8(addrs, swap);
	mx_store_two(segs, stride, _mm256_unpacklo_epi64(fronts, addrs));
	mx_store_two(segs + 2 * stride, stride, _mm256_unpackhi_epi64(fronts, addrs));
}

static __rte_always_inline size_t
mx_gather_fours(struct mx_txq *txq, struct rte_mbuf **pkts, size_t n, struct rte_mbuf **slots,
		struct mx_data_seg *segs, const size_t stride, const uint16_t shortest,
		const bool offloads)
{
	const struct mx_key *key = &txq->keys.current;
	const size_t words_at = offsetof(struct rte_mbuf, data_off);
	__m256i rebase, last, lkeys, flags, honoured, bytes = _mm256_setzero_si256();
	__m128i sum;
	size_t i;

	if (n < 4 || unlikely(key->span == 0))
		return 0;
	/* With the sign flipped, a signed comparison does for an unsigned one. */
	rebase = _mm256_set1_epi64x(key->base ^ INT64_MIN);
	last = _mm256_set1_epi64x((key->span - 1) ^ INT64_MIN);
	lkeys = _mm256_set1_epi64x((uint64_t)key->lkey << 32);
	flags = _mm256_set1_epi64x(pkts[0]->ol_flags);
	honoured = _mm256_set1_epi64x(txq->honoured_flags);
	for (i = 0; i < RTE_ALIGN_FLOOR(n, 4); i += 4) {
		const __m256i low = mx_load_two(&pkts[i], words_at),
			      high = mx_load_two(&pkts[i + 2], words_at);
		const __m256i words = _mm256_blend_epi16(
			_mm256_unpacklo_epi64(low, high),
			mx_load_four(&pkts[i], offsetof(struct rte_mbuf, data_len) - 6), 0x88);
		const __m256i addrs = _mm256_add_epi64(
			mx_load_four(&pkts[i], offsetof(struct rte_mbuf, buf_addr)),
			_mm256_and_si256(words, MX_WORDS(UINT16_MAX, 0, 0, 0)));
		/* Each 16-bit word becomes 0 only if its value is within range. */
		__m256i wrong = _mm256_subs_epu16(
			_mm256_sub_epi16(words, MX_WORDS(0, 0, 1, shortest)),
			MX_WORDS(UINT16_MAX, UINT16_MAX, 0, MX_MAX_FRAME - shortest));

		wrong = _mm256_or_si256(wrong,
					_mm256_cmpgt_epi64(_mm256_sub_epi64(addrs, rebase), last));
		if (offloads)
			wrong = _mm256_or_si256(
				wrong,
				_mm256_and_si256(
					honoured,
					_mm256_xor_si256(flags, _mm256_unpackhi_epi64(low, high))));
		if (unlikely(!_mm256_testz_si256(wrong, wrong)))
			break;
		_mm256_storeu_si256((__m256i *)&slots[i],
				    _mm256_loadu_si256((const __m256i *)&pkts[i]));
		mx_store_four(&segs[i * stride], stride, words, lkeys, addrs);
		bytes = _mm256_add_epi64(bytes, _mm256_srli_epi64(words, 48));
	}
	sum = _mm_add_epi64(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
	txq->stats.total.bytes += _mm_cvtsi128_si64(sum) + _mm_extract_epi64(sum, 1);
	return i;
}

#endif
