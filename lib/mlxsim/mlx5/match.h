/* SPDX-License-Identifier: BSD-3-Clause */

/* The form that masks, values and frames take to be compared. */

#ifndef MLXSIM_MLX5_MATCH_H
#define MLXSIM_MLX5_MATCH_H

#include "layout.h"
#include "uverbs/flowspec.h"

union match {
	uint8_t sections[SECTIONS][SECTION_SIZE];
	uint8_t bytes[SECTIONS * SECTION_SIZE];
	uint64_t words[SECTIONS * SECTION_SIZE / sizeof(uint64_t)];
};

union match match_from_packet(const struct packet *packet);
/* A verbs rule's value, or its mask, as parse_flow_attr() in Linux's fs.c lays it out. */
union match match_from_spec(const struct flowspec *spec, bool is_mask);
/* The bits that match_from_packet() fills in, of the sections that the criteria name. */
union match match_evaluated(unsigned int criteria);
/* Returns the first bit that is set in the parameters but not allowed, or -1. */
int match_stray_bit(struct buffer parameters, const union match *allowed);

#endif
