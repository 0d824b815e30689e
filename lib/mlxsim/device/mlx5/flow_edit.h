/* SPDX-License-Identifier: BSD-3-Clause */

/* The actions that change a frame, and the objects that describe them. */

#ifndef MLXSIM_DEVICE_MLX5_FLOW_EDIT_H
#define MLXSIM_DEVICE_MLX5_FLOW_EDIT_H

#include "flow_command.h"
#include "match.h"

/* The most that one entry can add to a frame. */
#define EDIT_ROOM (MAX_REFORMAT_SIZE + 4)

extern struct object_class rewrite_class, reformat_class;

/* flow_rewrite.c: what the manual calls header modification. */
bool rewrite_create(struct mailbox *mailbox);
enum table_type rewrite_table_type(const struct object *object);
/* Fills in a header_modify_cap_properties. */
void rewrite_advertise(uint8_t *properties, const struct nic_config *config, enum table_type type);
/* The parsed frame must be writable. */
void rewrite_apply(const struct object *object, const struct packet *packet,
		   struct registers *registers);

/* flow_reformat.c */
bool reformat_create(struct mailbox *mailbox);
bool reformat_is_encap(const struct object *object);
bool reformat_suits(const struct object *object, enum table_type type);
/*
 * These write the changed frame to "to", and return its length. They return 0 if the frame lacks
 * the headers that they would remove.
 */
size_t reformat_apply(const struct object *object, const struct packet *packet, uint8_t *to);
size_t reformat_decap(const struct packet *packet, uint8_t *to);

#endif
