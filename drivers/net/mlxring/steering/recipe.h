/* SPDX-License-Identifier: BSD-3-Clause */

/* The ways in which a rule can change a frame. */

#ifndef MX_STEERING_RECIPE_H
#define MX_STEERING_RECIPE_H

#include "base/abilities.h"
#include "lookup.h"

#define MX_MAX_EDITS 16
#define MX_MAX_HEADER 128

/* What an edit can change: at most 32 bits. The words of a wider field start with its lowest. */
enum mx_word {
	MX_WORD_DST_MAC,
	MX_WORD_SRC_MAC = MX_WORD_DST_MAC + 2,
	MX_WORD_VLAN_ID = MX_WORD_SRC_MAC + 2,
	MX_WORD_DSCP,
	MX_WORD_TTL,
	MX_WORD_SRC_IPV4,
	MX_WORD_DST_IPV4,
	MX_WORD_HOP_LIMIT,
	MX_WORD_SRC_IPV6,
	MX_WORD_DST_IPV6 = MX_WORD_SRC_IPV6 + 4,
	MX_WORD_TCP_SRC = MX_WORD_DST_IPV6 + 4,
	MX_WORD_TCP_DST,
	MX_WORD_UDP_SRC,
	MX_WORD_UDP_DST,
	MX_WORD_REGISTER,
	MX_WORDS = MX_WORD_REGISTER + MX_MARK_REGISTER + 1
};

enum mx_operation {
	MX_SET,
	MX_ADD,
};

/* Changes width bits of a word, starting offset bits above its lowest. */
struct mx_edit {
	uint8_t operation;
	uint8_t word;
	uint8_t offset;
	uint8_t width;
	uint32_t value;
};

/* Two of these are equal if their first mx_steps_length() bytes are. */
struct mx_steps {
	uint16_t kind; /* the enum mx_ability that the steps need, or 0 if there are none */
	uint16_t egress;
	uint32_t size; /* the bytes that are used below */
	union {
		struct mx_edit edits[MX_MAX_EDITS]; /* for MX_CAN_REWRITE */
		uint8_t header[MX_MAX_HEADER]; /* for the other kinds: what is put in front */
	};
};

static inline size_t
mx_steps_length(const struct mx_steps *steps)
{
	return offsetof(struct mx_steps, header) + steps->size;
}

/* A rule can have one recipe of each sort. */
enum {
	MX_REWRITE,
	MX_REFORMAT, /* adds or removes a tunnel */
	MX_RECIPES
};

/* Rules with equal steps share a recipe. This is the first member of each family's struct. */
struct mx_recipe {
	struct mx_node node;
	unsigned int users;
	struct mx_steps steps;
};

#endif
