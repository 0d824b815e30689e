/* SPDX-License-Identifier: BSD-3-Clause */

/* Everything that a context can create: its names, what it depends on, and its end. */

#ifndef MLXSIM_DEVICE_CORE_OBJECT_H
#define MLXSIM_DEVICE_CORE_OBJECT_H

#include "sim.h"

#define MAX_OBJECT_REGIONS 3

struct listeners;
struct object;

/* How software refers to an object. A handle of one kind finds no object of another. */
enum object_kind {
	KIND_NAMELESS,
	KIND_PD,
	KIND_MR,
	KIND_CQ,
	KIND_QP,
	KIND_SRQ,
	KIND_WQ,
	KIND_TABLE,
	KIND_FLOW,
	KIND_MATCHER,
	KIND_UMEM,
	KIND_UAR,
	KIND_FIRMWARE, /* anything that an mlx5 mailbox creates */
};

struct object_class {
	const char *name;
	enum object_kind kind;
	size_t size; /* of the struct that begins with a struct object */
	/* Ranges of numbers differ between classes, so that a mixed-up number finds nothing. */
	uint32_t first_number;
	uint32_t limit;
	bool implicit; /* The program has no name for one, so it goes with its last user. */
	/* Optional. Called before the object lets go of what it uses. */
	void (*release)(struct object *object);
	/* Optional. Returns how many regions it filled in. */
	unsigned int (*regions)(const struct object *object, struct mlxsim_region *regions);
	/* Shared by all adapters, so that one adapter's key is wrong on another. */
	uint32_t issued;
};

struct object {
	LIST_ENTRY(object) link;
	const struct object_class *class;
	struct nic *nic;
	struct context *context;
	uint32_t handle; /* its name in the kernel */
	uint32_t number; /* its name in the adapter */
	unsigned int users;
	struct object **used;
	unsigned int used_count;
	struct object
		*composite; /* the verbs object that this firmware object is a part of, or NULL */
	struct listeners
		*listeners; /* Only the front end knows what this holds: who gets the events. */
	bool drained; /* a member of a shared ring in ERR, whose last WQE has been announced */
	bool struck; /* a queue that a fault has put in ERR, which the program may not know yet */
	unsigned int misleading; /* of a CQ: a bit for each side that had a corrupt completion */
};

#define OBJECT_FOREACH(object, nic, wanted)                                                 \
	for ((object) = object_next(LIST_FIRST(&(nic)->objects), wanted); (object) != NULL; \
	     (object) = object_next(LIST_NEXT(&(object)->base, link), wanted))

static inline void *
object_next(struct object *object, const struct object_class *class)
{
	while (object != NULL && object->class != class)
		object = LIST_NEXT(object, link);
	return object;
}

/* Returns a zeroed object, or NULL at the class's limit. */
void *object_create(struct context *context, struct object_class *class);
/* From now on it breaks a rule to destroy the second before the first. */
void object_use(struct object *user, struct object *used);
void object_drop_uses(struct object *user);
/* Returns 0, or -EBUSY. */
int object_destroy(struct object *object);
/* Destroys what a closing context has left, and returns how much that was. */
unsigned int objects_reap(struct context *context);

void *object_by_number(const struct context *context, const struct object_class *class,
		       uint32_t number);

static inline void
object_raise(struct object *object, enum object_event event)
{
	sim.front_end->event(object, event);
}

#endif
