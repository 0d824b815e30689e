/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The form that masks, values and frames take to be compared: Linux's fte_match_param.
 *
 * A field of a header that the frame lacks reads as 0. The table in match.c lists the fields that a
 * mask may cover, and what each needs of the adapter.
 */

#ifndef MLXSIM_DEVICE_MLX5_MATCH_H
#define MLXSIM_DEVICE_MLX5_MATCH_H

#include "device/frame/packet.h"
#include "flow_caps.h"

/* A section's number is also its bit in the criteria. No field of a later section can match. */
enum section {
	SECTION_OUTER,
	SECTION_MISC,
	SECTION_INNER,
	SECTION_MISC2,
	SECTION_MISC3,
	SECTIONS,

	SECTION_SIZE = 64,
	MATCH_PARAMETERS_SIZE = 8 * SECTION_SIZE,
};

/* The outer and the inner headers. */
enum {
	MATCH_SMAC = FIELD(0x00, 48),
	MATCH_ETHERTYPE = FIELD(0x30, 16),
	MATCH_DMAC = FIELD(0x40, 48),
	MATCH_DMAC_GROUP = FIELD(0x47, 1),
	MATCH_VLAN_TCI = FIELD(0x70, 16),
	MATCH_IP_PROTOCOL = FIELD(0x80, 8),
	MATCH_TOS = FIELD(0x88, 8), /* DSCP and ECN */
	MATCH_CVLAN = FIELD(0x90, 1),
	MATCH_SVLAN = FIELD(0x91, 1),
	MATCH_FRAGMENT = FIELD(0x92, 1),
	MATCH_IP_VERSION = FIELD(0x93, 4),
	MATCH_TCP_FLAGS = FIELD(0x97, 9),
	MATCH_TCP_PORTS = FIELD(0xa0, 32),
	MATCH_TTL = FIELD(0xd8, 8),
	MATCH_UDP_PORTS = FIELD(0xe0, 32),
	MATCH_SOURCE_IP = FIELD(0x100, 128), /* An IPv4 address takes the last 32 bits. */
	MATCH_DESTINATION_IP = FIELD(0x180, 128),
	MATCH_DESTINATION_IPV4_CLASS = FIELD(0x1e0, 4),
};

enum {
	MISC_GRE_HAS_CHECKSUM = FIELD(0x00, 1),
	MISC_GRE_HAS_KEY = FIELD(0x02, 1),
	MISC_GRE_HAS_SEQUENCE = FIELD(0x03, 1),
	MISC_OUTER_SECOND_TCI = FIELD(0x40, 16),
	MISC_INNER_SECOND_TCI = FIELD(0x50, 16),
	MISC_OUTER_SECOND_CVLAN = FIELD(0x60, 1),
	MISC_INNER_SECOND_CVLAN = FIELD(0x61, 1),
	MISC_OUTER_SECOND_SVLAN = FIELD(0x62, 1),
	MISC_INNER_SECOND_SVLAN = FIELD(0x63, 1),
	MISC_GRE_PROTOCOL = FIELD(0x70, 16),
	MISC_GRE_KEY = FIELD(0x80, 32),
	MISC_VXLAN_VNI = FIELD(0xa0, 24),
	MISC_GENEVE_VNI = FIELD(0xc0, 24),
	MISC_GENEVE_OAM = FIELD(0xdf, 1),
	MISC_OUTER_FLOW_LABEL = FIELD(0xec, 20),
	MISC_INNER_FLOW_LABEL = FIELD(0x10c, 20),
	MISC_GENEVE_OPTION_WORDS = FIELD(0x12a, 6),
	MISC_GENEVE_PROTOCOL = FIELD(0x130, 16),
	MISC_INNER_SPI = FIELD(0x160, 32),
	MISC_OUTER_SPI = FIELD(0x180, 32),

	MISC2_OUTER_MPLS = FIELD(0x00, 32),
	MISC2_INNER_MPLS = FIELD(0x20, 32),
	MISC2_MPLS_OVER_GRE = FIELD(0x40, 32),
	MISC2_MPLS_OVER_UDP = FIELD(0x60, 32),
	MISC2_REGISTERS_C = FIELD(0x180 - 32 * REGISTERS_C, 32 * REGISTERS_C), /* C0 is last. */
	MISC2_REGISTER_A = FIELD(0x180, 32),

	MISC3_GPE_VNI = FIELD(0x88, 24),
	MISC3_GPE_NEXT = FIELD(0xa0, 8),
	MISC3_GPE_FLAGS = FIELD(0xa8, 8),
	MISC3_ICMP_DATA = FIELD(0xc0, 32),
	MISC3_ICMPV6_DATA = FIELD(0xe0, 32),
	MISC3_ICMP_TYPE_AND_CODE = FIELD(0x100, 16),
	MISC3_ICMPV6_TYPE_AND_CODE = FIELD(0x110, 16),
	MISC3_GTP_TEID = FIELD(0x140, 32),
	MISC3_GTP_TYPE = FIELD(0x160, 8),
	MISC3_GTP_FLAGS = FIELD(0x168, 8),
};

/* Bits of flow_table_fields_supported, by which capabilities name what is matched or rewritten. */
enum {
	HAS_DMAC = FIELD(0x00, 1),
	HAS_SMAC = FIELD(0x01, 1),
	HAS_ETHERTYPE = FIELD(0x02, 1),
	HAS_IP_VERSION = FIELD(0x03, 1),
	HAS_FIRST_TCI = FIELD(0x04, 3),
	HAS_FIRST_VID = FIELD(0x06, 1),
	HAS_TTL = FIELD(0x07, 1),
	HAS_SECOND_TCI = FIELD(0x08, 3),
	HAS_FLOW_LABEL = FIELD(0x0b, 1),
	HAS_SOURCE_IP = FIELD(0x0c, 1),
	HAS_DESTINATION_IP = FIELD(0x0d, 1),
	HAS_FRAGMENT = FIELD(0x0e, 1),
	HAS_IP_PROTOCOL = FIELD(0x0f, 1),
	HAS_TOS = FIELD(0x10, 2),
	HAS_ECN = FIELD(0x10, 1),
	HAS_DSCP = FIELD(0x11, 1),
	HAS_UDP_PORTS = FIELD(0x12, 2),
	HAS_TCP_PORTS = FIELD(0x14, 2),
	HAS_TCP_FLAGS = FIELD(0x16, 1),
	HAS_INNER = FIELD(0x20, 0), /* Add this to one of the above. */

	HAS_GRE_PROTOCOL = FIELD(0x17, 1),
	HAS_GRE_KEY = FIELD(0x18, 1),
	HAS_VXLAN_VNI = FIELD(0x19, 1),
	HAS_GENEVE = FIELD(0x1a, 4),
	HAS_REGISTER_B = FIELD(0x3e, 1),
	HAS_REGISTER_A = FIELD(0x3f, 1),
	HAS_MPLS_OVER_UDP = FIELD(0x45, 4),
	HAS_MPLS_OVER_GRE = FIELD(0x49, 4),
	HAS_INNER_MPLS = FIELD(0x4d, 4),
	HAS_OUTER_MPLS = FIELD(0x51, 4),
	HAS_SPIS = FIELD(0x56, 2),
	HAS_HOP_LIMITS = FIELD(0x58, 2),
	HAS_OUTER_HOP_LIMIT = FIELD(0x59, 1),
	HAS_SVLANS = FIELD(0x5b, 4),
	HAS_REGISTERS_C = FIELD(0x80 - REGISTERS_C, REGISTERS_C),
};

union match {
	uint8_t sections[SECTIONS][SECTION_SIZE];
	uint8_t bytes[SECTIONS * SECTION_SIZE];
	uint64_t words[SECTIONS * SECTION_SIZE / sizeof(uint64_t)];
};

/* What a frame carries through the tables beside its bytes. */
struct registers {
	uint32_t a; /* from the send WQE */
	uint32_t b; /* for the receive CQE */
	uint32_t c[REGISTERS_C];
};

/* Copies bytes to the end of a field of a section. */
void match_put_bytes(uint8_t *key, uint32_t field, const uint8_t *address, size_t size);
void match_from_packet(union match *match, const struct packet *packet,
		       const struct registers *registers);

/* The bits that a mask may cover. */
union match match_supported(const struct nic_config *config, enum table_type type);
/* Sets the same fields in a flow_table_fields_supported. */
void match_advertise(uint8_t *support, const struct nic_config *config, enum table_type type);
/* The criteria that name each section in which a mask has a bit. */
unsigned int match_criteria(const union match *mask);
/* Returns the first bit that is set in match parameters but not allowed, or -1. */
int match_stray_bit(const uint8_t *parameters, size_t length, const union match *allowed);

bool match_equal(const union match *a, const union match *b);
/* Returns a bit for each word of the mask that is not 0. Most masks have few. */
uint64_t match_words(const union match *mask);
/* These two look only at the bits under the mask, for which match_words() gave "words". */
bool match_equal_under(const union match *mask, uint64_t words, const union match *a,
		       const union match *b);
uint64_t match_hash(const union match *mask, uint64_t words, const union match *value);

#endif
