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
	KIND_FLOW_ACTION,
	KIND_MATCHER,
	KIND_UMEM,
	KIND_UAR,
	KIND_RATE,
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
	bool shared; /* Every context may name such an object of the kernel's. */
	/* Optional. Called during destruction, while the objects that this one uses still exist. */
	void (*release)(struct object *object);
	/* Optional. Returns how many regions it filled in. */
	unsigned int (*regions)(const struct object *object, struct mlxsim_region *regions);
	/*
	 * How many numbers the class has given out. All adapters share the count, so that one
	 * adapter's key is wrong on another.
	 */
	uint32_t issued;
	struct {
		LIST_HEAD(, object) objects; /* newest first */
		struct index numbers;
	} on[MAX_NICS];
};

struct object {
	LIST_ENTRY(object) link;
	LIST_ENTRY(object) of_class;
	LIST_ENTRY(object) of_context;
	struct index_entry by_number;
	struct index_entry by_handle;
	struct object_class *class;
	struct nic *nic;
	struct context *context;
	/* These three begin as the class has them. */
	enum object_kind kind;
	bool implicit;
	bool shared;
	bool refused; /* Firmware has refused to destroy the object, because it was in use. */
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

/* Visits an adapter's objects of one class, newest first. */
#define OBJECT_FOREACH(object, nic, class)                           \
	for ((object) = object_newest(nic, class); (object) != NULL; \
	     (object) = object_older((const void *)(object)))

static inline void *
object_newest(const struct nic *nic, const struct object_class *class)
{
	return LIST_FIRST(&class->on[nic->index].objects);
}

static inline void *
object_older(const struct object *object)
{
	return LIST_NEXT(object, of_class);
}

/* Returns a zeroed object, or NULL at the class's limit. */
void *object_create(struct context *context, struct object_class *class);
/* For an object whose number software chooses. No other of its class may have that number. */
void object_renumber(struct object *object, uint32_t number);
/* Records a dependency: from now on, destroying "used" before "user" breaks a rule. */
void object_use(struct object *user, struct object *used);
bool object_uses(const struct object *user, const struct object *used);
void object_drop_use(struct object *user, const struct object *used);
void object_drop_uses(struct object *user);
/* Returns 0, or -EBUSY while another object uses this one. */
int object_destroy(struct object *object);
/* Destroys the objects that a closing context has left, and returns their number. */
unsigned int objects_reap(struct context *context);
/* For the child of a fork(): forgets the adapter's objects, which remain the parent's. */
void objects_abandon(struct nic *nic);

/*
 * Returns NULL unless the context may name the object. The kernel may name any object of its
 * adapter. Another context may name its own, and those of the kernel that are shared.
 */
void *object_by_number(const struct context *context, const struct object_class *class,
		       uint32_t number);
struct object *object_with_handle(const struct context *context, uint64_t handle);

static inline void
object_raise(struct object *object, enum object_event event)
{
	sim.front_end->event(object, event);
}

#endif
