/* SPDX-License-Identifier: BSD-3-Clause */

/* The mailbox of a firmware command, and what the handlers of commands share. */

#ifndef MLXSIM_DEVICE_MLX5_MAILBOX_H
#define MLXSIM_DEVICE_MLX5_MAILBOX_H

#include <inttypes.h>

#include "device/core/rules.h"
#include "device/memory/dma.h"
#include "layout.h"

/* A command from the kernel has these indexes into "pins" where a DevX command has umem numbers. */
enum pin {
	PIN_RING,
	PIN_RECORD,
	PIN_COUNT,
};

struct umem {
	struct registration base;
	uint64_t page_size;
};

struct mailbox {
	struct context *context;
	const char *name;
	const uint8_t *in;
	size_t in_length;
	uint8_t *
		out; /* zeroed, and large enough for out_length and for any reply of a fixed size */
	size_t out_length; /* what the sender has asked for */
	struct object *object; /* what the command created, or is about */
	enum status status;
	/* These two are set only when the kernel creates a part of a verbs object. */
	const struct object *composite;
	const struct window *pins;
};

/* A field that must be 0, because it turns on something that the adapter does not advertise. */
struct feature {
	uint32_t field;
	const char *name; /* NULL ends a table */
};

/*
 * A handler or helper that fails sets the status and returns false. This one reports a broken rule.
 */
bool mailbox_break(struct mailbox *mailbox, enum rule rule, const char *format, ...) PRINTF(3);
/* Fails a command that a real adapter might accept. No rule is broken. */
bool mailbox_not_modelled(struct mailbox *mailbox, const char *what);
bool mailbox_lacks_features(struct mailbox *mailbox, const uint8_t *base,
			    const struct feature *features);
/* Makes mailbox->object depend on another object. */
void mailbox_depend(struct mailbox *mailbox, struct object *object);
/*
 * Finds an object by its number, and makes mailbox->object depend on it. Returns NULL on failure.
 */
void *mailbox_use(struct mailbox *mailbox, const struct object_class *class, uint32_t number);
/* Finds a ring or a doorbell record in a umem, and checks it. The caller has set window->length. */
bool mailbox_window(struct mailbox *mailbox, struct window *window, const char *what, uint32_t umem,
		    uint64_t offset, size_t alignment);

extern struct object_class umem_class;
extern struct object_class domain_class;
extern struct object_class tis_class;

bool tis_create(struct mailbox *mailbox);
bool tis_query(struct mailbox *mailbox);
bool query_hca_cap(struct mailbox *mailbox);
bool query_vport_context(struct mailbox *mailbox);

#endif
