/* SPDX-License-Identifier: BSD-3-Clause */

/* The form that masks, values and frames take to be compared. */

#ifndef MLXSIM_DEVICE_MLX5_MATCH_H
#define MLXSIM_DEVICE_MLX5_MATCH_H

#include "device/frame/packet.h"
#include "layout.h"

union match {
	uint8_t sections[SECTIONS][SECTION_SIZE];
	uint8_t bytes[SECTIONS * SECTION_SIZE];
	uint64_t words[SECTIONS * SECTION_SIZE / sizeof(uint64_t)];
};

/* Copies bytes to the end of a field of a section. */
void match_put_bytes(uint8_t *key, uint32_t field, const uint8_t *address, size_t size);
union match match_from_packet(const struct packet *packet);
/* The bits that match_from_packet() fills in, of the sections that the criteria name. */
union match match_evaluated(unsigned int criteria);

#endif
