/* SPDX-License-Identifier: BSD-3-Clause */

/* The names of calls, attributes and fields. Each table ends with a NULL name. */

#ifndef MLXSIM_PRELOAD_RECORD_SHAPES_H
#define MLXSIM_PRELOAD_RECORD_SHAPES_H

#include "base/bits.h"
#include "preload/uverbs/uverbs.h"

enum encoding {
	BIG_ENDIAN_BITS, /* or bytes, if there are more than 64 bits */
	HOST_ORDER,
	BIG_ENDIAN_WORDS, /* a list of 32-bit words, to the end of the buffer */
	HOST_ORDER_WORDS,
	FLOW_SPECS, /* to the end of the buffer */
};

struct member {
	const char *name;
	uint32_t field;
	enum encoding encoding;
	const struct member *members; /* Optional. Their offsets count from this field's. */
};

#define MEMBER(label, place, how, inner)                                                 \
	{                                                                                \
		.name = (label), .field = (place), .encoding = (how), .members = (inner) \
	}
#define MEMBERS(...) ((const struct member[]){__VA_ARGS__, {0}})
#define BITS(label, place) MEMBER(label, place, BIG_ENDIAN_BITS, NULL)
#define NESTED(label, offset, inner) MEMBER(label, FIELD(offset, 0), BIG_ENDIAN_BITS, inner)

/* A firmware command, a write command or a flow spec */
struct shape {
	const char *name;
	uint32_t number;
	const struct member *in;
	const struct member *out;
};

enum role {
	INPUT,
	OUTPUT,
	NEW_HANDLE,
	MAILBOX_IN,
	MAILBOX_OUT,
	COMMAND_NUMBER,
	COMMAND_IN,
	COMMAND_OUT,
	PROVIDER_IN,
	PROVIDER_OUT,
};

struct attribute {
	const char *name;
	uint16_t id;
	enum role role;
	/* If NULL, the attribute is printed as a number or as bytes. */
	const struct member *members;
	const struct member *mlx4_members; /* replaces "members" on mlx4, unless NULL */
};

struct call {
	const char *name;
	uint16_t object;
	uint16_t method;
	const struct attribute *attributes;
};

extern const struct call calls[];
extern const struct shape firmware_shapes[], command_shapes[], spec_shapes[];
extern const struct member mailbox_header[], mailbox_reply[], match_members[];
extern const struct member flow_table_members[], flow_group_members[], flow_entry_members[];
extern const struct member qp_cap_members[], mlx5_context_members[];
extern const struct member mlx4_ring_members[], mlx4_qp_members[], mlx4_wq_members[];
extern const struct member mlx5_cq_members[], mlx5_srq_members[], mlx5_qp_members[];
extern const struct member mlx5_wq_members[], mlx4_rss_members[], mlx5_rss_members[];

#endif
