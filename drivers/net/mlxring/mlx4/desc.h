/* SPDX-License-Identifier: BSD-3-Clause */

/* Completions and send WQEs, as they lie in the rings. */

#ifndef MX4_DESC_H
#define MX4_DESC_H

#include <infiniband/mlx4dv.h>

#include "queue/cq.h"
#include "queue/data_seg.h"

/* CQE bits that mlx4dv.h lacks. The names are net_mlx4's. */
#define MX4_STATUS_BAD_FCS (1u << 4) /* Linux's MLX4_CQE_BAD_FCS */
#define MX4_STATUS_IPV6F (1u << 12)
#define MX4_STATUS_IPV4 (1u << 22)
#define MX4_STATUS_IPV4F (1u << 23)
#define MX4_STATUS_IPV6 (1u << 24)
#define MX4_STATUS_TCP (1u << 26)
#define MX4_STATUS_UDP (1u << 27)
#define MX4_L2_TUNNEL_IPV4 (1u << 25)
#define MX4_L2_TUNNEL (1u << 27)

/* A packet's header code is its status from bit 22 up, with three more bits moved into the gaps. */
enum {
	MX4_CODE_IPV4 = MX4_STATUS_IPV4 >> 22,
	MX4_CODE_IPV4_FRAGMENT = MX4_STATUS_IPV4F >> 22,
	MX4_CODE_IPV6 = MX4_STATUS_IPV6 >> 22,
	MX4_CODE_TCP = MX4_STATUS_TCP >> 22,
	MX4_CODE_UDP = MX4_STATUS_UDP >> 22,
	MX4_CODE_IPV6_FRAGMENT = MX4_STATUS_IPV6F >> 6,
	MX4_CODE_TUNNEL = MX4_L2_TUNNEL >> 24,
	MX4_CODE_OUTER_IPV4 = MX4_L2_TUNNEL_IPV4 >> 18,
};

static __rte_always_inline size_t
mx4_cqe_code(const void *entry)
{
	const struct mlx4_cqe *cqe = entry;
	const uint32_t bits = rte_be_to_cpu_32(cqe->status) &
			      (MX4_STATUS_IPV4 | MX4_STATUS_IPV4F | MX4_STATUS_IPV6 |
			       MX4_STATUS_TCP | MX4_STATUS_UDP | MX4_STATUS_IPV6F);
	/* One multiplication moves bits 22 to 27, and bit 12, to their places in the top byte. */
	unsigned int code = bits * (1u << 2 | 1u << 18) >> 24;

	if (unlikely((cqe->vlan_my_qpn & RTE_BE32(MX4_L2_TUNNEL)) != 0))
		code |= MX4_CODE_TUNNEL |
			(rte_be_to_cpu_32(cqe->vlan_my_qpn) >> 18 & MX4_CODE_OUTER_IPV4);
	return code;
}

/* The adapter delivers frames with a bad FCS while the interface has ethtool's rx-all on. */
static __rte_always_inline bool
mx4_cqe_has_bad_fcs(const void *entry)
{
	return (((const struct mlx4_cqe *)entry)->status & RTE_BE32(MX4_STATUS_BAD_FCS)) != 0;
}

static __rte_always_inline struct mlx4_cqe *
mx4_cqe_at(const struct mx_cq *cq, uint32_t index)
{
	return (struct mlx4_cqe *)mx_cq_entry(cq, index);
}

/* Reads the owner and opcode of entry index. Returns false if the device has not written it. */
static __rte_always_inline bool
mx4_cqe_poll(const struct mx_cq *cq, uint32_t index, uint8_t *status)
{
	*status = *(const volatile uint8_t *)&mx4_cqe_at(cq, index)->owner_sr_opcode;
	if (!mx_cq_owns(cq, index, *status & MLX4_CQE_OWNER_MASK))
		return false;
	rte_io_rmb(); /* The other fields are valid only once the owner bit says so. */
	return true;
}

static __rte_always_inline bool
mx4_cqe_is_error(uint8_t status)
{
	return (status & MLX4_CQE_OPCODE_MASK) == MLX4_CQE_OPCODE_ERROR;
}

static inline uint8_t
mx4_cqe_syndrome(const struct mlx4_cqe *cqe)
{
	return ((const struct mlx4_err_cqe *)cqe)->syndrome;
}

/* A send WQE is valid while this bit of its first word equals the parity of the lap. */
#define MX4_WQE_OWNER (1u << 31)
#define MX4_WQE_INNER_L3_CHECKSUM (1u << 28)
#define MX4_WQE_INNER_L4_CHECKSUM (1u << 27)
/* The adapter reads the WQE again, since it may have prefetched part of an unfinished header. */
#define MX4_WQE_REREAD (1u << 6)
/* A completed block's first word is set to this, plus the owner bit of the lap that used it. */
#define MX4_STAMP 0x7fffffffu
/* The adapter sends nothing shorter: MIN_PKT_LEN, to which Linux pads. */
#define MX4_MIN_FRAME 17u
/* 512 bytes, as in net_mlx4: the control segment and 31 data segments. */
#define MX4_MAX_WQE_SEGS 32u

static_assert(sizeof(struct mlx4_wqe_ctrl_seg) == sizeof(struct mx_data_seg), "one segment");

#endif
