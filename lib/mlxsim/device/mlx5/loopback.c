/* SPDX-License-Identifier: BSD-3-Clause */

#include "loopback.h"

#include "device/wire/wire.h"
#include "mailbox.h"

static const struct object *
used_by(const struct object *user, const struct object_class *class)
{
	for (unsigned int i = 0; user != NULL && i < user->used_count; i++)
		if (user->used[i]->class == class)
			return user->used[i];
	return NULL;
}

/* Linux gives all verbs objects of a context one domain, for which the context stands here. */
static const void *
domain_of(const struct object *object)
{
	if (object != NULL && object->composite != NULL)
		return object->context;
	return used_by(object, &domain_class);
}

bool
loopback_is_from_domain_of(const struct object *tir)
{
	return wire_frame_has_turned() &&
	       domain_of(tir) == domain_of(used_by(tir->nic->sender, &tis_class));
}
