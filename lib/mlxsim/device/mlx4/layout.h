/* SPDX-License-Identifier: BSD-3-Clause */

/* ConnectX-3 descriptors by bit offset, from Linux's include/linux/mlx4, and the limits. */

#ifndef MLXSIM_DEVICE_MLX4_LAYOUT_H
#define MLXSIM_DEVICE_MLX4_LAYOUT_H

#include "device/queue/descriptor.h"

/* ASSUMED: these values. Linux reads the real limits from firmware. */
enum {
	LOG_MAX_WQES = 14,
	MAX_QP_WR = (1 << LOG_MAX_WQES) - 33, /* Linux keeps back the largest headroom. */
	MAX_SEGMENTS = 32,
	MAX_SRQ_WR = (1 << LOG_MAX_WQES) - 1,
	MAX_SRQ_SEGMENTS = 31,
	MAX_CQES = (1 << 22) - 1,
	LOG_MAX_TABLE_SIZE = 7,
	LOG_MAX_SEND_STRIDE = 10,
	MAX_FLOW_PRIORITY = 0xfff,
	MAX_LSO_PAYLOAD = 1 << 17,
};

/* QPs, RSS QPs and WQs share one range of numbers, from which libmlx4 makes an index. */
enum {
	QP_NUMBERS = 1 << 18,
	FIRST_QP = 0x200,
	/* No QP's number has these bits: in a BlueFlame WQE they would land in CTRL_INSERT_VLAN. */
	QP_VLAN_BITS = 0xc0,
	FIRST_RSS_QP = 0x18000,
	FIRST_WQ = 0x20000,
	MAX_QPS = 1 << 16,
	MAX_RSS_QPS = FIRST_WQ - FIRST_RSS_QP,
	MAX_WQS = QP_NUMBERS - FIRST_WQ,
};

/* Page 0 of the device node is the UAR, page 1 BlueFlame. */
enum {
	UAR_PAGES = 2,
	UAR_SEND_DOORBELL = 0x14,
	UAR_CQ_DOORBELL = 0x20,
	DOORBELL_QP = FIELD(0, 24),
	BLUEFLAME_SIZE = 512, /* used in two halves, by turns */
};

enum {
	CQ_RECORD_SIZE = 8,
	CQ_RECORD_MASK = 0xffffff,
	RQ_RECORD_SIZE = 4,
};

/* The second word of a CQ's record, and the first of its doorbell. */
enum {
	CQ_ARM_RECORD = 4,
	ARM_SEQUENCE = FIELD(2, 2),
	ARM_COMMAND = FIELD(4, 4),
	ARM_INDEX = FIELD(8, 24), /* in the record, and in the doorbell's second word */
	ARM_CQ = FIELD(8, 24), /* in the doorbell */

	ARM_SEQUENCES = 4,
	ARM_SOLICITED = 1,
	ARM_NEXT = 2,
};

/* The CQE. A CQ entry of 64 bytes holds the CQE in its second half. */
enum {
	CQE_SIZE = 32,
	CQE_FILL = 0xcc,
	CQE_OUTER_L3_OK = FIELD(0, 1),
	CQE_TUNNEL = FIELD(4, 1), /* The status then describes the inner frame. */
	CQE_OUTER_L4_OK = FIELD(5, 1),
	CQE_OUTER_IPV4 = FIELD(6, 1),
	CQE_QP = FIELD(8, 24),
	CQE_HASH = BYTES(4, 4),
	CQE_L3_OK = FIELD(131, 1),
	CQE_UDP = FIELD(132, 1),
	CQE_TCP = FIELD(133, 1),
	CQE_IPV4_OPTIONS = FIELD(134, 1),
	CQE_IPV6 = FIELD(135, 1),
	CQE_IPV4_FRAGMENT = FIELD(136, 1),
	CQE_IPV4 = FIELD(137, 1),
	CQE_IPV6_FRAGMENT = FIELD(147, 1),
	CQE_BAD_FCS = FIELD(155, 1),
	CQE_L4_OK = FIELD(157, 1),
	CQE_LENGTH = BYTES(20, 4),
	CQE_WQE_INDEX = BYTES(24, 2),
	CQE_CHECKSUM = BYTES(26, 2),
	CQE_SYNDROME = BYTES(27, 1),
	CQE_OWNER = FIELD(248, 1),
	CQE_IS_SEND = FIELD(249, 1),
	CQE_OPCODE = FIELD(251, 5),

	CQE_RECEIVED = 0x01,
	CQE_ERROR = 0x1e,
};

/* The control segment of a send WQE. */
enum {
	CTRL_OWNER = FIELD(0, 1),
	CTRL_INNER_L3_CHECKSUM = FIELD(3, 1),
	CTRL_INNER_L4_CHECKSUM = FIELD(4, 1),
	CTRL_BLUEFLAME_INDEX = FIELD(8, 16),
	CTRL_LONG_HEADER = FIELD(25, 1), /* The LSO segment has more than 64 bytes. */
	CTRL_OPCODE = FIELD(27, 5),
	CTRL_BLUEFLAME_WORD = 4, /* This word begins with the QP's number, as a doorbell does. */
	CTRL_INSERT_VLAN = FIELD(48, 2),
	CTRL_SEGMENTS = FIELD(58, 6),
	CTRL_MAC_START = BYTES(8, 2),
	CTRL_L4_CHECKSUM = FIELD(90, 1),
	CTRL_L3_CHECKSUM = FIELD(91, 1),
	CTRL_COMPLETION = FIELD(92, 2),
	CTRL_NO_ICRC = FIELD(94, 1),
	CTRL_FORCE_LOOPBACK = FIELD(95, 1),
	CTRL_MAC_END = BYTES(12, 4),

	OPCODE_NOP = 0x00,
	OPCODE_SEND = 0x0a,
	OPCODE_LSO = 0x0e,
	COMPLETE_ALWAYS = 3,
};

/* The LSO segment follows the control segment. Unlike inline data, its headers may cross blocks. */
enum {
	LSO_MSS = BYTES(0, 2),
	LSO_HEADER_SIZE = BYTES(2, 2),
	LSO_HEADER_START = 4,
};

enum {
	LOG_BLOCK_SIZE = 6,
	BLOCK_SIZE = 1 << LOG_BLOCK_SIZE,
	MAX_SEND_WQE_SIZE = 1 << LOG_MAX_SEND_STRIDE,
	PREFETCH_SIZE = 2048,
	/* The first word of a block that holds nothing has all of these bits set. */
	BLOCK_STAMP = FIELD(1, 31),
	STAMP = 0x7fffffff,
};

#endif
