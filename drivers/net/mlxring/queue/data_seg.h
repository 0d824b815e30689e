/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_DATA_SEG_H
#define MX_DATA_SEG_H

#include <assert.h>
#include <stddef.h>

#include <rte_byteorder.h>

/* Points the device at packet data, in a send or a receive WQE. */
struct mx_data_seg {
	rte_be32_t byte_count;
	rte_be32_t lkey;
	rte_be64_t addr;
};
static_assert(sizeof(struct mx_data_seg) == 16, "one WQE segment");
static_assert(offsetof(struct mx_data_seg, addr) == 8, "address comes last");

static __rte_always_inline struct mx_data_seg
mx_data_seg(uintptr_t addr, uint32_t length, rte_be32_t lkey)
{
	return (struct mx_data_seg){rte_cpu_to_be_32(length), lkey, rte_cpu_to_be_64(addr)};
}

static __rte_always_inline uint32_t
mx_segs_for(uint32_t bytes)
{
	return (bytes + sizeof(struct mx_data_seg) - 1) / sizeof(struct mx_data_seg);
}

#endif
