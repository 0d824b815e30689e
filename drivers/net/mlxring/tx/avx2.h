/* SPDX-License-Identifier: BSD-3-Clause */

/* Checks and describes four packets at once. Each has a 64-bit element, in the order 0, 2, 1, 3. */

#ifndef MX_TX_AVX2_H
#define MX_TX_AVX2_H

#include <immintrin.h>

#include "batch.h"

#define MX_TX_NAME(name) name##_avx2

#define MX_BOTH_LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

/* The 16-bit words of a packet's element, once data_len has replaced data_off */
#define MX_WORDS(data_len, refcnt, nb_segs, port)                               \
	_mm256_set1_epi64x((uint64_t)(port) << 48 | (uint64_t)(nb_segs) << 32 | \
			   (uint64_t)(refcnt) << 16 | (data_len))
static_assert(offsetof(struct rte_mbuf, nb_segs) == offsetof(struct rte_mbuf, data_off) + 4,
	      "third");
static_assert(offsetof(struct rte_mbuf, data_off) == offsetof(struct rte_mbuf, buf_addr) + 16,
	      "a lane apart");
static_assert(offsetof(struct rte_mbuf, data_len) == offsetof(struct rte_mbuf, ol_flags) + 16,
	      "a lane apart");

/* Two 64-bit fields of four mbufs. The second lies 16 bytes after the first. */
struct mx_fields {
	__m256i first;
	__m256i second;
};

/* Reads the 32 aligned bytes of two mbufs that hold both fields, and keeps only the fields. */
static __rte_always_inline __m256i
mx_load_two(const struct rte_mbuf *one, const struct rte_mbuf *other, const size_t offset)
{
	const size_t start = RTE_ALIGN_FLOOR(offset, 16);
	const __m256i a = _mm256_loadu_si256(RTE_PTR_ADD(one, start));
	const __m256i b = _mm256_loadu_si256(RTE_PTR_ADD(other, start));

	return offset == start ? _mm256_unpacklo_epi64(a, b) : _mm256_unpackhi_epi64(a, b);
}

static __rte_always_inline struct mx_fields
mx_load_four(struct rte_mbuf *const *pkts, const size_t offset)
{
	const __m256i even = mx_load_two(pkts[0], pkts[2], offset);
	const __m256i odd = mx_load_two(pkts[1], pkts[3], offset);

	return (struct mx_fields){_mm256_permute2x128_si256(even, odd, 0x20),
				  _mm256_permute2x128_si256(even, odd, 0x31)};
}

static __rte_always_inline void
mx_store_two(struct mx_data_seg *segs, const size_t stride, __m256i two)
{
	if (stride == 1) {
		_mm256_storeu_si256((__m256i *)segs, two);
	} else {
		*(__m128i *)segs = _mm256_castsi256_si128(two);
		*(__m128i *)&segs[stride] = _mm256_extracti128_si256(two, 1);
	}
}

/* Writes four data segments. The first 16-bit word of each element of words is the length. */
static __rte_always_inline void
mx_store_four(struct mx_data_seg *segs, const size_t stride, __m256i words, __m256i lkeys,
	      __m256i addrs)
{
	const __m256i count =
		MX_BOTH_LANES(-1, -1, 1, 0, -1, -1, -1, -1, -1, -1, 9, 8, -1, -1, -1, -1);
	const __m256i swap = MX_BOTH_LANES(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
	const __m256i fronts = _mm256_blend_epi32(_mm256_shuffle_epi8(words, count), lkeys, 0xaa);

	addrs = _mm256_shuffle_epi8(addrs, swap);
	mx_store_two(segs, stride, _mm256_unpacklo_epi64(fronts, addrs));
	mx_store_two(segs + 2 * stride, stride, _mm256_unpackhi_epi64(fronts, addrs));
}

/* A key in each element. With the signs flipped, a signed comparison does for an unsigned one. */
struct mx_wide_key {
	__m256i base;
	__m256i last;
	__m256i lkey;
};

/* The key's span must not be 0. */
static __rte_always_inline struct mx_wide_key
mx_widen(const struct mx_key *key)
{
	return (struct mx_wide_key){_mm256_set1_epi64x(key->base ^ INT64_MIN),
				    _mm256_set1_epi64x((key->span - 1) ^ INT64_MIN),
				    _mm256_set1_epi32(key->lkey)};
}

static __rte_always_inline __m256i
mx_outside(struct mx_wide_key key, __m256i addrs)
{
	return _mm256_cmpgt_epi64(_mm256_sub_epi64(addrs, key.base), key.last);
}

/* Each 16-bit word of the result is 0 only if its value is within range. */
static __rte_always_inline __m256i
mx_unusual(__m256i words, const uint16_t shortest)
{
	return _mm256_subs_epu16(_mm256_sub_epi16(words, MX_WORDS(shortest, 0, 1, 0)),
				 MX_WORDS(MX_MAX_FRAME - shortest, UINT16_MAX, 0, UINT16_MAX));
}

static __rte_always_inline uint64_t
mx_sum_four(__m256i four)
{
	const __m128i two =
		_mm_add_epi64(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));

	return _mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
}

/* Takes the next four packets if all of them fit, and adds their lengths to *bytes. */
static __rte_always_inline bool
mx_gather_four(struct mx_batch *batch, const struct mx_wide_key *keys, const bool two_keys,
	       __m256i *bytes)
{
	const struct mx_batch_kind kind = batch->kind;
	const __m256i low_word = MX_WORDS(UINT16_MAX, 0, 0, 0), skip = MX_WORDS(kind.skip, 0, 0, 0);
	struct rte_mbuf *const *four = &batch->pkts[batch->taken];
	const struct mx_fields front = mx_load_four(four, offsetof(struct rte_mbuf, buf_addr));
	const struct mx_fields back = mx_load_four(four, offsetof(struct rte_mbuf, ol_flags));
	const __m256i addrs = _mm256_add_epi64(front.first, front.second & low_word);
	const __m256i words = _mm256_blend_epi16(front.second, back.second, 0x11);
	__m256i wrong = mx_outside(keys[0], addrs), lkeys = keys[0].lkey;

	if (two_keys) {
		lkeys = _mm256_blendv_epi8(lkeys, keys[1].lkey, wrong);
		wrong &= mx_outside(keys[1], addrs);
	}
	wrong |= mx_unusual(words, kind.shortest);
	if (kind.flagged)
		wrong |= (back.first & _mm256_set1_epi64x(batch->match.mask)) ^
			 _mm256_set1_epi64x(batch->match.flags);
	if (unlikely(!_mm256_testz_si256(wrong, wrong)))
		return false;
	_mm256_storeu_si256((__m256i *)&batch->slots[batch->taken],
			    _mm256_loadu_si256((const __m256i *)four));
	mx_store_four(&batch->segs[batch->taken * kind.stride], kind.stride,
		      _mm256_sub_epi16(words, skip), lkeys, _mm256_add_epi64(addrs, skip));
	*bytes = _mm256_add_epi64(*bytes, words & low_word);
	batch->taken += 4;
	return true;
}

static __rte_always_inline void
mx_gather_fours(struct mx_batch *batch, const struct mx_key *keys, const bool two_keys)
{
	const size_t fours = (batch->offered - batch->taken) / 4, end = batch->taken + 4 * fours;
	const struct mx_wide_key wide[] = {mx_widen(&keys[0]), mx_widen(&keys[two_keys])};
	__m256i bytes = _mm256_setzero_si256();

	if (fours == 0 || unlikely(keys[0].span == 0 || keys[two_keys].span == 0))
		return;
	/* Unrolling pays only where it leaves no loop at all. */
	if (__builtin_constant_p(fours)) {
#pragma GCC unroll 8
		for (size_t i = 0; i < fours; i++)
			if (!mx_gather_four(batch, wide, two_keys, &bytes))
				break;
	} else {
		while (mx_gather_four(batch, wide, two_keys, &bytes) && batch->taken != end)
			continue;
	}
	batch->bytes += mx_sum_four(bytes);
}

#endif
