/* SPDX-License-Identifier: BSD-3-Clause */

/* The mailbox of a firmware command, and what the handlers of commands share. */

#ifndef MLXSIM_DEVICE_MLX5_MAILBOX_H
#define MLXSIM_DEVICE_MLX5_MAILBOX_H

#include <inttypes.h>

#include "device/core/rules.h"
#include "device/memory/dma.h"
#include "layout.h"

/* In a command that the kernel issues, these stand where DevX has the numbers of umems. */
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
	uint8_t *out; /* zeroed, and large enough for any reply */
	struct object *object; /* what the command created, or is about */
	enum status status;
	/* Only when the kernel creates a part of a verbs object. */
	const struct object *composite;
	const struct window *pins;
};

/* A field that must be 0, because it turns on something that the adapter does not advertise. */
struct feature {
	uint32_t field;
	const char *name; /* NULL ends a table */
};

/* Handlers and their helpers return false once they have set a status. */
bool mailbox_break(struct mailbox *mailbox, enum rule rule, const char *format, ...) PRINTF(3);
/* For what a real adapter would or might accept. */
bool mailbox_not_modelled(struct mailbox *mailbox, const char *what);
bool mailbox_lacks_features(struct mailbox *mailbox, const uint8_t *base,
			    const struct feature *features);
/* Makes the mailbox's own object depend on another. */
void mailbox_depend(struct mailbox *mailbox, struct object *object);
/* Does that with one that the mailbox names, and returns it. */
void *mailbox_use(struct mailbox *mailbox, const struct object_class *class, uint32_t number);
/* Finds a doorbell record, or a ring: that is aligned to ADAPTER_PAGE. The caller sets the length.
 */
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
