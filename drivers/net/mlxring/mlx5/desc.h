/* SPDX-License-Identifier: BSD-3-Clause */

/* Completions and send WQEs, as they lie in the rings. */

#ifndef MX5_DESC_H
#define MX5_DESC_H

#include <stdbool.h>

#include <infiniband/mlx5dv.h>
#include <rte_bitops.h>

#include "queue/cq.h"
#include "queue/data_seg.h"

struct mx5_cqe {
	uint8_t tunnel_info;
	uint8_t unused_1[11];
	rte_be32_t hash;
	uint8_t unused_16[12];
	uint8_t checks;
	uint8_t header_types;
	rte_be16_t vlan_tci;
	rte_be32_t user_index;
	uint8_t unused_36[8];
	rte_be32_t byte_count; /* in the title of a compressed block: its number of packets */
	union {
		rte_be64_t timestamp;
		struct {
			uint8_t unused_48[7];
			uint8_t syndrome; /* of an error */
		};
	};
	rte_be32_t flow_tag;
	rte_be16_t wqe_counter;
	uint8_t lap; /* only in the enhanced layout: the "validity iteration count" */
	uint8_t op_own;
};
static_assert(sizeof(struct mx5_cqe) == sizeof(struct mlx5_cqe64), "64 bytes");
static_assert(offsetof(struct mx5_cqe, hash) == 12, "hash");
static_assert(offsetof(struct mx5_cqe, header_types) ==
		      offsetof(struct mlx5_cqe64, l4_hdr_type_etc),
	      "header types");
static_assert(offsetof(struct mx5_cqe, byte_count) == offsetof(struct mlx5_cqe64, byte_cnt),
	      "length");
static_assert(offsetof(struct mx5_cqe, checks) == offsetof(struct mlx5_cqe64, hds_ip_ext),
	      "checks");
static_assert(offsetof(struct mx5_cqe, syndrome) == offsetof(struct mlx5_err_cqe, syndrome),
	      "syndrome");
static_assert(offsetof(struct mx5_cqe, user_index) == offsetof(struct mlx5_cqe64, srqn_uidx),
	      "user index");
static_assert(offsetof(struct mx5_cqe, wqe_counter) == offsetof(struct mlx5_cqe64, wqe_counter),
	      "WQE");

/*
 * Each entry of a CQ has a cache line to itself, so that the adapter never writes to a line that
 * the processor is reading. An entry of 128 bytes has its CQE in the second half.
 */
#define MX5_CQ_STRIDE ((size_t)(RTE_CACHE_LINE_SIZE >= 128 ? 128 : 64))

/* op_own: opcode << 4 | format << 2 | solicited << 1 | owner */
#define MX5_CQE_OPCODE(op_own) ((op_own) >> 4)
#define MX5_CQE_FORMAT_MASK 0x0c
#define MX5_CQE_COMPRESSED 0x0c
#define MX5_CQE_EMPTY (MLX5_CQE_INVALID << 4)

/* In a striding RQ's byte count: the completion only uses up the rest of its WQE. */
#define MX5_FILLER 0x80000000u
/* The other two parts of such a byte count */
#define MX5_STRIDES(word) ((word) >> 16 & 0x3fff)
#define MX5_LENGTH(word) ((word)&0xffff)

/* In header_types */
#define MX5_CQE_VLAN_STRIPPED 0x01

/*
 * A packet's header code is the six high bits of header_types, below the two low bits of
 * tunnel_info. In a tunnel the former describe the inner packet.
 */
#define MX5_CODE_L3(code) ((code)&0x3)
#define MX5_CODE_L4(code) ((code) >> 2 & 0x7)
#define MX5_CODE_FRAGMENT 0x20
#define MX5_CODE_TUNNEL 0x40
#define MX5_CODE_OUTER_IPV6 0x80

enum {
	MX5_L4_TCP = 1,
	MX5_L4_UDP = 2,
	MX5_L4_TCP_EMPTY_ACK = 3,
	MX5_L4_TCP_ACK = 4,
};

/*
 * A compressed block of n packets takes n slots, of which the device writes only a few: a title
 * with the fields that the packets share, and arrays with a mini CQE for each. A CQ has one of two
 * layouts:
 *
 *   basic      | title | 8 minis | . . . . . . | 8 minis | . . . . . . . | 8 minis | . . .
 *   enhanced   | CQE | 7 minis | . . . . . . | 7 minis | . . . . . . | 3 minis | . .
 *
 * In the basic layout the title counts the packets, and its owner bit makes the whole block valid.
 * The driver must then mark each slot as empty, or stale bytes would pass for a CQE on a later lap.
 *
 * In the enhanced layout the title is the last whole CQE, which has a packet of its own. An array
 * ends as a CQE does, with its count less one in place of the opcode. A slot is valid if it has the
 * number of the present lap, so a skipped slot needs no mark.
 */
#define MX5_MINI_CQES 8u
#define MX5_ENHANCED_MINI_CQES 7u
#define MX5_ARRAY_MINIS(op_own) (MX5_CQE_OPCODE(op_own) + 1u)

/* A slot's ending is its last two bytes, which are read together. */
#define MX5_ENDING_LAP(ending) ((uint8_t)(ending))
#define MX5_ENDING_OP_OWN(ending) ((ending) >> 8)
#define MX5_ENDING_WITH_MINIS(ending, count) (((ending)&0x0fff) | ((count)-1) << 12)

/* The CQ's format decides which member of the first union is there. */
struct mx5_mini_cqe {
	union {
		rte_be32_t hash;
		rte_be16_t flow_tag_low;
		uint8_t header_types;
	};
	union {
		rte_be32_t byte_count;
		uint8_t flow_tag_high; /* with flow_tag_low; it leaves only the length valid */
	};
};
static_assert(sizeof(struct mx5_mini_cqe) * MX5_MINI_CQES == sizeof(struct mx5_cqe), "one slot");

static __rte_always_inline uint32_t
mx5_mini_flow_tag(const struct mx5_mini_cqe *mini)
{
	return (uint32_t)mini->flow_tag_high << 16 | rte_be_to_cpu_16(mini->flow_tag_low);
}

static __rte_always_inline bool
mx5_is_compressed(uint8_t op_own)
{
	return (op_own & MX5_CQE_FORMAT_MASK) == MX5_CQE_COMPRESSED;
}

/* Whether a slot holds a whole CQE, of a frame that has arrived without an error. */
static __rte_always_inline bool
mx5_is_plain_frame(uint8_t op_own)
{
	return op_own >> 2 == MLX5_CQE_RESP_SEND << 2;
}

static __rte_always_inline uint16_t
mx5_cqe_ending(const struct mx5_cqe *cqe)
{
	return rte_le_to_cpu_16(*(const volatile rte_le16_t *)&cqe->lap);
}

static __rte_always_inline uint8_t
mx5_cqe_op_own(const struct mx5_cqe *cqe)
{
	return *(const volatile uint8_t *)&cqe->op_own;
}

/* The syndrome of a receive completion, or 0 if it reports no error. */
static inline uint8_t
mx5_cqe_syndrome(const struct mx5_cqe *cqe)
{
	return MX5_CQE_OPCODE(cqe->op_own) == MLX5_CQE_RESP_ERR ? cqe->syndrome : 0;
}

/* The CQE that lies n slots after this one. The CQ must not wrap between them. */
static __rte_always_inline struct mx5_cqe *
mx5_cqe_after(const void *cqe, size_t n)
{
	return (struct mx5_cqe *)((const uint8_t *)cqe + n * MX5_CQ_STRIDE);
}

static __rte_always_inline struct mx5_cqe *
mx5_cqe_at(const struct mx_cq *cq, uint32_t index)
{
	return mx5_cqe_after(cq->cqes, index & (cq->size - 1));
}

/* The lap that makes entry index valid in the enhanced layout. */
static __rte_always_inline uint8_t
mx5_lap(const struct mx_cq *cq, uint32_t index)
{
	return index >> rte_bsf32(cq->size);
}

/* Whether the device has written entry index, in a CQ that does not have the enhanced layout. */
static __rte_always_inline bool
mx5_cqe_is_ready(const struct mx_cq *cq, uint32_t index, uint8_t op_own)
{
	return mx_cq_owns(cq, index, op_own & MLX5_CQE_OWNER_MASK) && op_own < MX5_CQE_EMPTY;
}

#define MX5_OPCODE_WAIT 0x0f
#define MX5_OPCODE_ENHANCED_MPW 0x29
#define MX5_INSERT_VLAN 0x8000
/* WQEs that ask for no completion report only the first error, so a flush cannot overrun a CQ. */
#define MX5_CQE_ON_FIRST_ERROR (1 << 2)
#define MX5_CQE_ALWAYS MLX5_WQE_CTRL_CQ_UPDATE

/* Header bytes that an adapter can demand inside the WQE: Ethernet and VLAN, IPv6, TCP. */
#define MX5_L2_INLINE 18u
#define MX5_L3_INLINE (MX5_L2_INLINE + 40u)
#define MX5_L4_INLINE (MX5_L3_INLINE + 20u)

#define MX5_HEADER_SEGS 2u
/* The size field allows 63; net_mlx5 stays within whole blocks. */
#define MX5_MAX_WQE_SEGS 60u

/* The control and Ethernet segments. Inlined bytes run on past the end. */
struct mx5_wqe_header {
	rte_be32_t index_opcode;
	rte_be32_t queue_size; /* SQ number << 8 | 16-byte segments */
	rte_be32_t flags;
	uint8_t unused_12[4];
	uint8_t header_offsets[4]; /* for the software parser */
	uint8_t checksums;
	uint8_t header_kinds;
	rte_be16_t mss;
	uint8_t unused_24[4];
	rte_be16_t inline_size; /* or MX5_INSERT_VLAN */
	rte_be16_t inline_start; /* or the tag */
};
static_assert(sizeof(struct mx5_wqe_header) == MX5_HEADER_SEGS * sizeof(struct mx_data_seg),
	      "two segments");
static_assert(offsetof(struct mx5_wqe_header, inline_size) ==
		      sizeof(struct mlx5_wqe_ctrl_seg) +
			      offsetof(struct mlx5_wqe_eth_seg, inline_hdr_sz),
	      "inline size");

/* Segments before the first data segment of a WQE that inlines this many bytes. */
static inline unsigned int
mx5_header_segs(unsigned int inline_size)
{
	return mx_segs_for(offsetof(struct mx5_wqe_header, inline_start) + inline_size);
}

#endif
