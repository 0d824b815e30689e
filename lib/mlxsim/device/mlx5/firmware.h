/* SPDX-License-Identifier: BSD-3-Clause */

/* The firmware's command interface: a mailbox goes in, and its reply comes out. */

#ifndef MLXSIM_DEVICE_MLX5_FIRMWARE_H
#define MLXSIM_DEVICE_MLX5_FIRMWARE_H

#include "mailbox.h"

enum firmware_kind {
	FIRMWARE_GENERAL,
	FIRMWARE_CREATE,
	FIRMWARE_MODIFY,
	FIRMWARE_QUERY,
	/* DevX passes neither of these on. */
	FIRMWARE_DESTROY,
	FIRMWARE_PRIVILEGED,
};

/* A real syndrome identifies a check in the firmware. The model's is "sim" and the status. */
#define SYNDROME_BASE 0x73696d00
#define NAMED(opcode) opcode, #opcode

struct firmware_command {
	uint16_t opcode;
	const char *name;
	enum firmware_kind kind;
	size_t in_length;
	struct object_class *class;
	bool (*handler)(struct mailbox *mailbox);
};

/* Goes by a mailbox's header. Returns NULL for a command that is not modelled. */
const struct firmware_command *firmware_find(const uint8_t *in);
/*
 * Returns the object that a modifying or querying mailbox names, or NULL if the context has none.
 */
struct object *firmware_subject(const struct firmware_command *command,
				const struct mailbox *mailbox);
/* Runs the command in mailbox->in, which has at least a header. Sets the status and the reply. */
void firmware_execute(struct mailbox *mailbox);
/* The same for a command of the caller's own. */
void firmware_run(const struct firmware_command *command, struct mailbox *mailbox);
/* Puts a failed command's status and syndrome in its reply. */
void firmware_reply(struct mailbox *mailbox, uint32_t syndrome);

#endif
