/* SPDX-License-Identifier: BSD-3-Clause */

#include "object.h"

#include <errno.h>
#include <stdlib.h>

#include "rules.h"

static bool
number_is_taken(const struct nic *nic, const struct object_class *class, uint32_t number)
{
	const struct object *object;

	LIST_FOREACH(object, &nic->objects, link)
		if (object->class == class && object->number == number)
			return true;
	return false;
}

void *
object_create(struct context *context, struct object_class *class)
{
	for (uint32_t tries = 0; tries < class->limit; tries++) {
		const uint32_t number = class->first_number + class->issued++ % class->limit;
		struct object *object;

		if (number_is_taken(context->nic, class, number))
			continue;
		object = must_zalloc(class->size);
		object->class = class;
		object->nic = context->nic;
		object->context = context;
		object->handle = context->next_handle++;
		object->number = number;
		LIST_INSERT_HEAD(&context->nic->objects, object, link);
		return object;
	}
	refuse(ENOMEM, "%s has %u of %s already", context->nic->name, class->limit, class->name);
	return NULL;
}

static bool
uses(const struct object *user, const struct object *used)
{
	for (unsigned int i = 0; i < user->used_count; i++)
		if (user->used[i] == used)
			return true;
	return false;
}

void
object_use(struct object *user, struct object *used)
{
	if (uses(user, used))
		return;
	user->used = must_realloc(user->used, (user->used_count + 1) * sizeof(struct object *));
	user->used[user->used_count++] = used;
	used->users++;
}

void
object_drop_uses(struct object *user)
{
	while (user->used_count > 0) {
		struct object *used = user->used[--user->used_count];

		if (--used->users == 0 && used->class->implicit)
			object_destroy(used);
	}
}

int
object_destroy(struct object *object)
{
	const struct object *user;

	if (object->users > 0) {
		LIST_FOREACH(user, &object->nic->objects, link)
			if (uses(user, object)) {
				rule_broken(RULE_OBJECT_IN_USE, object, "destroyed before %s %#x",
					    user->class->name, user->number);
				break;
			}
		return -EBUSY;
	}
	if (object->class->release != NULL)
		object->class->release(object);
	sim.front_end->forget(object);
	object_drop_uses(object);
	LIST_REMOVE(object, link);
	free(object->used);
	free(object);
	return 0;
}

unsigned int
objects_reap(struct context *context)
{
	struct object *object = LIST_FIRST(&context->nic->objects);
	unsigned int count = 0;

	while (object != NULL) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): LIST_REMOVE updates the head. */
		if (object->context != context || object->users > 0) {
			object = LIST_NEXT(object, link);
			continue;
		}
		object_destroy(object);
		count++;
		/*
		 * Start again: the destruction may have freed other objects, or left them unused.
		 */
		object = LIST_FIRST(&context->nic->objects);
	}
	return count;
}

void *
object_by_number(const struct context *context, const struct object_class *class, uint32_t number)
{
	struct object *object;

	LIST_FOREACH(object, &context->nic->objects, link)
		if (object->number == number && object->class == class &&
		    object->context == context)
			return object;
	return NULL;
}
