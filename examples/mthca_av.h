/* SPDX-License-Identifier: BSD-3-Clause */

/* The address vector of InfiniHost adapters, as rdma-core's libmthca writes it. */

#ifndef EXAMPLES_MTHCA_AV_H
#define EXAMPLES_MTHCA_AV_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include <rte_byteorder.h>

struct mthca_av {
	rte_be32_t port_and_pd;
	uint8_t reserved_4;
	uint8_t global_and_path_bits;
	rte_be16_t dlid;
	uint8_t reserved_8;
	uint8_t gid_index;
	uint8_t message_size_and_rate;
	uint8_t hop_limit;
	rte_be32_t sl_class_and_flow;
	uint8_t dgid[16];
};
static_assert(sizeof(struct mthca_av) == 32, "one address vector");
static_assert(offsetof(struct mthca_av, dgid) == 16, "the GID is the second half");

/*
 * Builds a vector from "name=value,...", which it cuts up. On bad input it prints the cause,
 * leaves *av alone and returns -EINVAL.
 */
int mthca_av_build(char *text, struct mthca_av *av);

#endif
