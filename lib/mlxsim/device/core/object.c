/* SPDX-License-Identifier: BSD-3-Clause */

#include "object.h"

#include <errno.h>
#include <stdlib.h>

#include "rules.h"

static struct object *
find(const struct nic *nic, const struct object_class *class, uint32_t number)
{
	struct index_entry *entry = index_find(&class->on[nic->index].numbers, number);

	return entry != NULL ? CONTAINER_OF(entry, struct object, by_number) : NULL;
}

static void
enlist(struct object *object)
{
	const unsigned int nic = object->nic->index;

	object->nic->object_count++;
	LIST_INSERT_HEAD(&object->nic->objects, object, link);
	LIST_INSERT_HEAD(&object->class->on[nic].objects, object, of_class);
	LIST_INSERT_HEAD(&object->context->objects, object, of_context);
	index_add(&object->class->on[nic].numbers, &object->by_number, object->number);
	index_add(&object->context->handles, &object->by_handle, object->handle);
}

static void
delist(struct object *object)
{
	object->nic->object_count--;
	LIST_REMOVE(object, link);
	LIST_REMOVE(object, of_class);
	LIST_REMOVE(object, of_context);
	index_remove(&object->class->on[object->nic->index].numbers, &object->by_number);
	index_remove(&object->context->handles, &object->by_handle);
}

void *
object_create(struct context *context, struct object_class *class)
{
	while (class->on[context->nic->index].numbers.count < class->limit) {
		const uint32_t number = class->first_number + class->issued++ % class->limit;
		struct object *object;

		if (find(context->nic, class, number) != NULL)
			continue;
		object = must_zalloc(class->size);
		object->class = class;
		object->kind = class->kind;
		object->implicit = class->implicit;
		object->shared = class->shared;
		object->nic = context->nic;
		object->context = context;
		object->handle = context->next_handle++;
		object->number = number;
		enlist(object);
		return object;
	}
	refuse(ENOMEM, "%s has %u of %s already", context->nic->name, class->limit, class->name);
	return NULL;
}

void
object_renumber(struct object *object, uint32_t number)
{
	struct index *numbers = &object->class->on[object->nic->index].numbers;

	index_remove(numbers, &object->by_number);
	object->number = number;
	index_add(numbers, &object->by_number, number);
}

bool
object_uses(const struct object *user, const struct object *used)
{
	for (unsigned int i = 0; i < user->used_count; i++)
		if (user->used[i] == used)
			return true;
	return false;
}

void
object_use(struct object *user, struct object *used)
{
	if (object_uses(user, used))
		return;
	user->used = must_realloc(user->used, (user->used_count + 1) * sizeof(struct object *));
	user->used[user->used_count++] = used;
	used->users++;
}

static void
drop_use_at(struct object *user, unsigned int index)
{
	struct object *used = user->used[index];

	user->used[index] = user->used[--user->used_count];
	if (--used->users == 0 && used->implicit)
		object_destroy(used);
}

void
object_drop_use(struct object *user, const struct object *used)
{
	for (unsigned int i = user->used_count; i-- > 0;)
		if (user->used[i] == used)
			drop_use_at(user, i);
}

void
object_drop_uses(struct object *user)
{
	while (user->used_count > 0)
		drop_use_at(user, user->used_count - 1);
}

int
object_destroy(struct object *object)
{
	const struct object *user;

	if (object->users > 0) {
		LIST_FOREACH(user, &object->nic->objects, link)
			if (object_uses(user, object)) {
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
	delist(object);
	free(object->used);
	free(object);
	return 0;
}

unsigned int
objects_reap(struct context *context)
{
	struct object *object = LIST_FIRST(&context->objects);
	unsigned int count = 0;

	while (object != NULL) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): LIST_REMOVE updates the head. */
		if (object->users > 0) {
			object = LIST_NEXT(object, of_context);
			continue;
		}
		object_destroy(object);
		count++;
		/*
		 * Start again: the destruction may have freed other objects, or left them unused.
		 */
		object = LIST_FIRST(&context->objects);
	}
	return count;
}

void
objects_abandon(struct nic *nic)
{
	while (!LIST_EMPTY(&nic->objects))
		delist(LIST_FIRST(&nic->objects));
}

void *
object_by_number(const struct context *context, const struct object_class *class, uint32_t number)
{
	struct object *object = find(context->nic, class, number);

	if (object == NULL || object->context == context || context_is_kernel(context))
		return object;
	return object->shared && context_is_kernel(object->context) ? object : NULL;
}

struct object *
object_with_handle(const struct context *context, uint64_t handle)
{
	struct index_entry *entry = index_find(&context->handles, handle);

	return entry != NULL ? CONTAINER_OF(entry, struct object, by_handle) : NULL;
}
