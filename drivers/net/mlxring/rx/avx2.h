/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps of scalar.h in AVX2: one shuffle and one 32-byte store per mbuf. */

#ifndef MX_RX_AVX2_H
#define MX_RX_AVX2_H

#include <immintrin.h>

#include "mbuf_layout.h"

#define MX_ISA_NAME(name) name##_avx2

/* The place of an mbuf's field among the eight words from rearm_data on. */
#define MX_WORD(name) (MX_MBUF_FIELD(name) / sizeof(uint32_t))

/* Each member is laid out like an mbuf from rearm_data on. */
struct mx_run {
	__m256i fields;
	__m256i longest; /* all ones but for the lengths */
	__m256i bytes;
	__m256i wanted_bits; /* the masks of the two bytes of a CQE's results that become flags */
};

static __rte_always_inline struct mx_run
mx_run(const struct mx_rearm *rearm, uint16_t longest)
{
	const __m256i others = _mm256_setr_epi32(-1, -1, -1, -1, -1, 0, ~UINT16_MAX, -1);

	return (struct mx_run){
		.fields = _mm256_zextsi128_si256(_mm_loadu_si128((const __m128i *)rearm)),
		.longest = _mm256_or_si256(_mm256_set1_epi16((short)longest), others)};
}

static __rte_always_inline void
mx_run_want(struct mx_run *run, uint64_t flags, const struct mx_cqe_format *format)
{
	int all = 0, vlan = 0;

	/* Only the checksum flags can be unwanted, and they come and go together. */
	for (size_t i = 0; i < RTE_DIM(format->flags); i++) {
		const struct mx_flag_bits bits = format->flags[i];

		all |= bits.mask << CHAR_BIT * i;
		vlan |= (bits.mask * bits.factor & RTE_MBUF_F_RX_VLAN) != 0
				? bits.mask << CHAR_BIT * i
				: 0;
	}
	run->wanted_bits =
		_mm256_set1_epi32((flags & RTE_MBUF_F_RX_IP_CKSUM_GOOD) != 0 ? all : vlan);
}

static __rte_always_inline void
mx_run_add_type(struct mx_run *run, const struct mx_type_fields *type)
{
	run->fields = _mm256_or_si256(run->fields, _mm256_load_si256((const __m256i *)type));
}

static __rte_always_inline void
mx_run_add_results(struct mx_run *run, uint64_t flags, uint16_t tag)
{
	run->fields = _mm256_or_si256(run->fields,
				      _mm256_setr_epi64x(0, (int64_t)flags, 0, (int64_t)tag << 16));
}

/*
 * Turns words of a CQE into fields of an mbuf. The upper lane starts with the hash and the byte
 * count. With a format, the third word of each lane has the CQE's results.
 */
static __rte_always_inline __m256i
mx_reorder(__m256i words, const bool keeps_rearm, const struct mx_cqe_format *format)
{
	const char none = -1;
	const char first = format != NULL ? 8 + format->flags[0].byte : none;
	const char second = format != NULL ? 8 + format->flags[1].byte : none;
	const bool tag = format != NULL && format->has_tag;
	const __m128i rearm =
		_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, first, second, none, none, 12, 13, 14, 15);
	const __m128i rest = _mm_setr_epi8(none, none, none, none, 7, 6, none, none, 7, 6,
					   tag ? 11 : none, tag ? 10 : none, 3, 2, 1, 0);

	return _mm256_shuffle_epi8(
		words, _mm256_setr_m128i(keeps_rearm ? rearm : _mm_set1_epi8(none), rest));
}

static __rte_always_inline void
mx_store(struct mx_run *run, struct rte_mbuf *mbuf, __m256i own, __m256i common)
{
	own = _mm256_min_epu16(own, run->longest);
	run->bytes = _mm256_add_epi32(run->bytes, own);
	_mm256_storeu_si256(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)),
			    _mm256_or_si256(own, common));
}

/*
 * This takes the place of deliver.h's mx_fill(). The initial flags of an mbuf have no bit in their
 * low word, so the results can replace it.
 */
#define MX_HAS_OWN_FILL
static __rte_always_inline void
mx_fill(struct mx_run *run, struct rte_mbuf *mbuf, const struct mx_type_fields *type,
	const void *cqe, const struct mx_cqe_format *format, const bool extras)
{
	const __m128i hash = _mm_loadu_si128(RTE_PTR_ADD(cqe, format->hash));
	const __m256i count = _mm256_loadu_si256(RTE_PTR_ADD(cqe, format->byte_count - 5 * 4));
	__m256i words =
		_mm256_blend_epi32(_mm256_inserti128_si256(run->fields, hash, 1), count, 1 << 5);

	if (extras) {
		const __m256i results =
			_mm256_set1_epi32(*(const int32_t *)RTE_PTR_ADD(cqe, format->results));
		const __m256i factors =
			_mm256_set1_epi32(format->flags[0].factor | format->flags[1].factor << 8);
		__m256i flags;

		words = mx_reorder(_mm256_blend_epi32(words, results, 1 << 2 | 1 << 6), true,
				   format);
		flags = _mm256_maddubs_epi16(_mm256_and_si256(words, run->wanted_bits), factors);
		words = _mm256_blend_epi32(words, flags, 1 << MX_WORD(ol_flags));
	} else {
		words = mx_reorder(words, true, NULL);
	}
	mx_store(run, mbuf, words, _mm256_load_si256((const __m256i *)type));
}

static __rte_always_inline void
mx_fill_from_pair(struct mx_run *run, struct rte_mbuf *mbuf, const rte_be32_t *pair)
{
	const __m256i words = _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)pair));

	mx_store(run, mbuf, mx_reorder(words, false, NULL), run->fields);
}

static __rte_always_inline uint32_t
mx_run_bytes(const struct mx_run *run)
{
	return _mm256_extract_epi32(run->bytes, MX_WORD(pkt_len));
}

static __rte_always_inline void
mx_copy_line(void *to, const void *from)
{
	_mm256_storeu_si256(to, _mm256_loadu_si256(from));
	_mm256_storeu_si256((__m256i *)to + 1, _mm256_loadu_si256((const __m256i *)from + 1));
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
