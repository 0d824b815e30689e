/* SPDX-License-Identifier: BSD-3-Clause */

/* The objects that a context creates: their numbers, their dependencies and their destruction. */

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
	/* Each class has its own range of numbers, so a number of the wrong class finds nothing. */
	uint32_t first_number;
	uint32_t limit;
	/* The program has no handle for such an object, so it is destroyed with its last user. */
	bool implicit;
	/* Optional. Called during destruction, while the objects that this one uses still exist. */
	void (*release)(struct object *object);
	/* Optional. Returns how many regions it filled in. */
	unsigned int (*regions)(const struct object *object, struct mlxsim_region *regions);
	/*
	 * How many numbers the class has given out. All adapters share the count, so that one
	 * adapter's key is wrong on another.
	 */
	uint32_t issued;
};

struct object {
	LIST_ENTRY(object) link;
	const struct object_class *class;
	struct nic *nic;
	struct context *context;
	uint32_t handle; /* how the program names the object to the kernel */
	uint32_t number; /* how mailboxes, WQEs and CQEs name the object */
	unsigned int users;
	struct object **used;
	unsigned int used_count;
	/* The verbs object that this firmware object is a part of, or NULL. */
	struct object *composite;
	/* Who gets the object's events. Only the front end looks inside. */
	struct listeners *listeners;
	/* This queue of a shared ring is in ERR, and its last-WQE event has been raised. */
	bool drained;
	bool struck; /* A fault has put this queue in ERR, which the program may not know yet. */
	/* For a CQ: bit n is set once a fault has corrupted a completion of enum side n. */
	unsigned int misleading;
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
/* Records a dependency: from now on, destroying "used" before "user" breaks a rule. */
void object_use(struct object *user, struct object *used);
void object_drop_uses(struct object *user);
/* Returns 0, or -EBUSY while another object uses this one. */
int object_destroy(struct object *object);
/* Destroys the objects that a closing context has left, and returns their number. */
unsigned int objects_reap(struct context *context);

void *object_by_number(const struct context *context, const struct object_class *class,
		       uint32_t number);

static inline void
object_raise(struct object *object, enum object_event event)
{
	sim.front_end->event(object, event);
}

#endif
