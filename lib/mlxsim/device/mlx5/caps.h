/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The limits of the mlx5 adapters. The capability pages advertise them; the commands enforce them.
 */

#ifndef MLXSIM_DEVICE_MLX5_CAPS_H
#define MLXSIM_DEVICE_MLX5_CAPS_H

#include "setup/config.h"

enum {
	LOG_MAX_CQ_SIZE = 22,
	LOG_MAX_WQ_SIZE = 15,
	LOG_MAX_RQT_SIZE = 11,
	LOG_MAX_CQ = 23,
	LOG_MAX_SQ = 23,
	LOG_MAX_RQ = 23,
	LOG_MAX_RMP = 23,
	LOG_MAX_TIS = 23,
	LOG_MAX_TIR = 16,
	LOG_MAX_RQT = 16,
	LOG_MAX_DOMAIN = 16,
	LOG_MAX_UMEM = 23,
	LOG_MAX_QP = 18,
	MAX_QPS = 1 << LOG_MAX_QP,
	LOG_MAX_EQ = 4,
	LOG_MAX_EQ_SIZE = 22,
	LOG_MAX_UID = 16,
	LOG_MAX_XRC = 16,
	LOG_MAX_ADDRESS_LIST = 10,
	MAX_LISTED_PAGES = 1 << 26,
	LOG_BAR_SIZE = 25,
	FIRST_UAR = 0x800, /* A UAR's number is that of its page in the BAR. */
	MAX_COUNTERS = 255,
	MAX_SEND_WQE_SIZE = 1024,
	LOG_MIN_RQ_STRIDE = 4,
	LOG_MAX_RQ_STRIDE = 9,
	LOG_STRIDING_WQE_SIZE = 5, /* a header and one segment */
	LOG_MIN_STRIDE_BYTES = 6,
	LOG_MAX_STRIDE_BYTES = 13,
	LOG_EXTENDED_STRIDE_COUNT = 3,
	LOG_BASE_STRIDE_COUNT = 9,
	LOG_MAX_STRIDE_COUNT = 16,
	LOG_MIN_STRIDING_BUFFER = 14, /* what net_mlx5 assumes where firmware does not say */
	MAX_SRQ_SEGMENTS = 31, /* The WQE's header takes the place of one segment. */
	LOG_MAX_LSO = 18, /* of the payload */
	MAX_MERGED = 0xffff, /* the bytes of an LRO packet */
	MAX_MINI_CQES = 64,
	LOG_ADAPTER_PAGE = 12,
	ADAPTER_PAGE = 1 << LOG_ADAPTER_PAGE,
	LOG_BLUEFLAME_SIZE = 9,
	FIRST_EQN = 0x10,
};

static inline bool
can_insert_vlan(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

/* ASSUMED: a ConnectX-4 Lx has RMPs only for the SRQs of other transports. */
static inline bool
can_share_rings(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

/*
 * Mini CQEs with a flow tag or header types, which came with firmware 16.29, and compression in
 * entries of 128 bytes. ASSUMED: a ConnectX-4 Lx has none of them, nor padded entries.
 */
static inline bool
has_later_compression(const struct nic_config *config)
{
	return config->compression && config->model->generation >= 5;
}

static inline bool
can_pad_cqes(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

static inline bool
has_enhanced_compression(const struct nic_config *config)
{
	return config->compression && config->model->generation >= 6;
}

/* ASSUMED: a ConnectX-4 Lx lacks ext_stride_num_range. */
static inline unsigned int
log_min_stride_count(const struct nic_config *config)
{
	return config->model->generation >= 5 ? LOG_EXTENDED_STRIDE_COUNT : LOG_BASE_STRIDE_COUNT;
}

#endif
