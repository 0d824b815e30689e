/* SPDX-License-Identifier: BSD-3-Clause */

/* The AVX2 receive path: one shuffle and one 32-byte store per mbuf. */

#include "rx.h"
#include "rxq_avx2.h"

static_assert(offsetof(struct mx5_class_fields, ol_flags) == MX_MBUF_FIELD(ol_flags), "flags");
static_assert(offsetof(struct mx5_class_fields, packet_type) == MX_MBUF_FIELD(packet_type), "type");

static __rte_always_inline __m256i
class_fields(const struct mx5_class_fields *class)
{
	return _mm256_load_si256((const __m256i *)class);
}

/* The hash in every word but the last, which has the length. */
static __rte_always_inline __m256i
hash_and_length(const struct mx5_cqe *cqe)
{
	const void *ends_with_length =
		RTE_PTR_SUB(&cqe->byte_count, sizeof(__m256i) - sizeof(cqe->byte_count));

	return _mm256_blend_epi32(_mm256_set1_epi32(cqe->hash),
				  _mm256_loadu_si256(ends_with_length), 0x80);
}

static __rte_always_inline uint32_t
take_plain(struct mx5_rxq *rxq, uint32_t slot, uint8_t op_own, struct rte_mbuf **pkts, uint32_t n)
{
	const __m256i shuffle = mx_length_hash_shuffle(12, 0);
	const __m256i common = mx_queue_fields(&rxq->base);
	const struct mx5_class_fields *classes = rxq->classes;
	struct rte_mbuf *const *mbufs = &rxq->base.mbufs[slot];
	const struct mx5_cqe *cqe = &rxq->cqes[slot];
	__m256i sum = _mm256_setzero_si256();
	size_t i = 0;

	do {
		__m256i fields;

		rte_io_rmb(); /* The other fields are valid only once op_own says so. */
		rte_prefetch0(cqe + MX5_PREFETCH_CQES);
		fields = _mm256_shuffle_epi8(hash_and_length(cqe), shuffle) | common |
			 class_fields(&classes[mx5_cqe_class(cqe)]);
		pkts[i] = mbufs[i];
		sum = mx_store_fields(pkts[i], fields, sum);
	} while (++i < n && mx5_cqe_op_own(++cqe) == op_own);
	rxq->base.stats.total.bytes += mx_sum_bytes(sum);
	return i;
}

static __rte_always_inline void
take_minis(struct mx5_rxq *rxq, uint32_t slot, struct rte_mbuf **pkts, uint32_t n)
{
	const __m256i shuffle = mx_length_hash_shuffle(offsetof(struct mx5_mini_cqe, byte_count),
						       offsetof(struct mx5_mini_cqe, hash));
	const __m256i common = mx_queue_fields(&rxq->base) | class_fields(rxq->block.class);
	const struct mx5_mini_cqe *minis = &rxq->block.minis[rxq->block.next];
	struct rte_mbuf *const *mbufs = &rxq->base.mbufs[slot];
	struct mx5_cqe *cqes = &rxq->cqes[slot];
	__m256i sum = _mm256_setzero_si256();

	for (size_t i = 0; i < n; i++) {
		__m256i mini = _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)&minis[i]));

		pkts[i] = mbufs[i];
		sum = mx_store_fields(pkts[i], _mm256_shuffle_epi8(mini, shuffle) | common, sum);
		mx5_cqe_invalidate(&cqes[i]);
	}
	rxq->base.stats.total.bytes += mx_sum_bytes(sum);
}

uint16_t
mx5_rx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	return mx5_rx_loop(queue, pkts, n, take_plain, take_minis, mx_post_avx2);
}
