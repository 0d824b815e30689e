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
	/* A real kernel has sent the command, so it may give bus addresses in place of umems. */
	bool from_bus;
	/* These two are set only when the kernel creates a part of a verbs object. */
	const struct object *composite;
	const struct window *pins;
};

/* Where a mailbox says that a ring lies: in a umem, or in pages that the mailbox lists. */
struct ring_place {
	bool in_umem;
	uint32_t umem;
	uint64_t umem_offset;
	size_t pages; /* the list's offset in the mailbox */
	unsigned int log_page_size; /* above that of an adapter's page */
	unsigned int page_offset; /* in 64ths of a page */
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
/*
 * Gives a list room for list->count pages, and reads the first "given" of them from an offset in
 * the mailbox. The caller frees list->addresses.
 */
bool mailbox_pages(struct mailbox *mailbox, struct page_list *list, size_t offset, uint64_t given);
/* Finds a ring, and checks it. The caller has set window->length. */
bool mailbox_ring(struct mailbox *mailbox, struct window *window, const struct ring_place *place,
		  size_t alignment);
/* The same for a doorbell record. Outside a umem, the address is one of the bus. */
bool mailbox_record(struct mailbox *mailbox, struct window *window, bool in_umem, uint32_t umem,
		    uint64_t address);

/* Each card numbers its functions from 0. */
static inline unsigned int
vhca_id(const struct nic *nic)
{
	return nic->index - nic->config->card;
}

extern struct object_class umem_class;
extern struct object_class domain_class;
extern struct object_class tis_class;

bool tis_create(struct mailbox *mailbox);
bool tis_query(struct mailbox *mailbox);
bool query_hca_cap(struct mailbox *mailbox);

#endif
