/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands that bring a function up and down, and those that give out uids. */

#include <errno.h>
#include <stdlib.h>

#include "device/frame/headers.h"
#include "device/mlx5/flow.h"
#include "device/mlx5/vport.h"
#include "function.h"
#include "machine.h"

#define UIDS (1 << LOG_MAX_UID)

enum {
	IN_FUNCTION = FIELD(0x50, 16),
	IN_ISSI = FIELD(0x50, 16),
	SET_LOG_UAR_PAGE_SIZE = FIELD(0x80 + 0x490, 16),

	PAGE_COUNT = FIELD(0x60, 32),
	OUT_RETURNED_PAGES = FIELD(0x40, 32),
	PAGES_TO_BOOT = 1,
	PAGES_REFUSED = 0,
	PAGES_TAKEN = 2,
	/* Firmware keeps nothing in its pages, but asks for some, as a driver expects. */
	BOOT_PAGES = 6,
	WORKING_PAGES = 32,

	UCTX_MAY_SEND_RAW = FIELD(0x9f, 1),
	UCTX_UID = FIELD(0x50, 16),
};

static struct function *
function_asked(const struct mailbox *mailbox)
{
	return function_of(mailbox->context->nic);
}

static bool
is_own_function(struct mailbox *mailbox)
{
	return get(mailbox->in, IN_FUNCTION) == 0 ||
	       mailbox_break(mailbox, RULE_UNADVERTISED, "another function");
}

/* Returns false if objects remain, because those of another context use them. */
static bool
close_user(struct function *function, unsigned int uid)
{
	struct context *context = function->users[uid];

	objects_reap(context);
	if (!LIST_EMPTY(&context->objects))
		return false;
	free(context);
	function->users[uid] = NULL;
	return true;
}

/* The kernel's objects and those of programs use each other, so this may take several rounds. */
static void
destroy_objects(struct function *function)
{
	struct nic *nic = function->nic;
	/* Linux adds this port once, and expects it to outlast the teardown of "devlink reload". */
	struct object *kept = object_by_number(&nic->kernel, &vxlan_port_class, VXLAN_PORT);
	unsigned int before;

	if (kept != NULL)
		kept->users++;
	do {
		before = nic->object_count;
		objects_reap(&nic->kernel);
		for (unsigned int uid = 0; uid < UIDS; uid++)
			if (function->users[uid] != NULL)
				close_user(function, uid);
	} while (nic->object_count < before);
	if (kept != NULL)
		kept->users--;
}

void
hca_reset(struct function *function)
{
	if (function->users == NULL)
		function->users = must_zalloc(UIDS * sizeof(struct context *));
	destroy_objects(function);
	function->page_count = 0;
	function->stage = STAGE_DISABLED;
}

/* A kernel that has crashed into another enables the function again without having disabled it. */
bool
hca_enable(struct mailbox *mailbox)
{
	if (!hca_disable(mailbox))
		return false;
	function_asked(mailbox)->stage = STAGE_ENABLED;
	return true;
}

bool
hca_disable(struct mailbox *mailbox)
{
	if (!is_own_function(mailbox))
		return false;
	hca_reset(function_asked(mailbox));
	return true;
}

bool
hca_initialise(struct mailbox *mailbox)
{
	struct function *function = function_asked(mailbox);

	if (function->stage == STAGE_INITIALISED)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE, "it is initialised already");
	if (function->page_count < BOOT_PAGES + WORKING_PAGES)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE,
				     "firmware lacks the pages that it asked for");
	function->stage = STAGE_INITIALISED;
	return true;
}

bool
hca_tear_down(struct mailbox *mailbox)
{
	struct function *function = function_asked(mailbox);

	destroy_objects(function);
	function->stage = STAGE_ENABLED;
	return true;
}

bool
hca_set_issi(struct mailbox *mailbox)
{
	return get(mailbox->in, IN_ISSI) == ISSI ||
	       mailbox_break(mailbox, RULE_UNADVERTISED, "this version of the command set");
}

/* A kernel sets limits that are lower than the adapter's, and keeps to them by itself. */
bool
hca_set_capabilities(struct mailbox *mailbox)
{
	if (get(mailbox->in, IN_OP_MOD) != 0 || get(mailbox->in, SET_LOG_UAR_PAGE_SIZE) != 0)
		return mailbox_not_modelled(mailbox, "a change of this capability");
	return true;
}

bool
hca_query_pages(struct mailbox *mailbox)
{
	const unsigned int purpose = get(mailbox->in, IN_OP_MOD);
	const unsigned int held = function_asked(mailbox)->page_count;
	const unsigned int needed = BOOT_PAGES + (purpose == PAGES_TO_BOOT ? 0 : WORKING_PAGES);

	set(mailbox->out, PAGE_COUNT, held < needed ? needed - held : 0);
	return true;
}

static bool
accept_pages(struct mailbox *mailbox, struct function *function, uint32_t count)
{
	struct page_list list = {.count = count};
	bool good;

	if (count > MAX_FIRMWARE_PAGES - function->page_count)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "more pages than were asked for");
	good = mailbox_pages(mailbox, &list, HEADER_SIZE, count);
	for (unsigned int i = 0; i < count && good; i++) {
		const uint64_t address = list.addresses[i];

		function->pages[function->page_count + i] = address;
		if (address % ADAPTER_PAGE != 0 || machine_memory(address, ADAPTER_PAGE) == NULL)
			good = mailbox_break(mailbox, RULE_DMA_OUT_OF_BOUNDS,
					     "%#" PRIx64 " is not a page of memory", address);
	}
	free(list.addresses);
	function->page_count += good ? count : 0;
	return good;
}

bool
hca_manage_pages(struct mailbox *mailbox)
{
	struct function *function = function_asked(mailbox);
	const unsigned int direction = get(mailbox->in, IN_OP_MOD);
	const uint32_t count = get(mailbox->in, PAGE_COUNT);
	unsigned int returned = 0;

	if (!is_own_function(mailbox))
		return false;
	if (direction != PAGES_TAKEN)
		return direction == PAGES_REFUSED || accept_pages(mailbox, function, count);
	for (; returned < count && function->page_count > 0; returned++)
		set(mailbox->out + HEADER_SIZE, BYTES(8 * returned, 8),
		    function->pages[--function->page_count]);
	set(mailbox->out, OUT_RETURNED_PAGES, returned);
	return true;
}

bool
uid_create(struct mailbox *mailbox)
{
	struct function *function = function_asked(mailbox);

	for (unsigned int tries = 0; tries < UIDS; tries++) {
		const uint16_t uid = ++function->last_uid;
		struct context *context;

		if (uid == 0 || uid == SHARED_UID || function->users[uid] != NULL)
			continue;
		context = function->users[uid] = must_zalloc(sizeof(*context));
		context->nic = function->nic;
		context->ready = true;
		context->raw = get(mailbox->in, UCTX_MAY_SEND_RAW);
		set(mailbox->out, UCTX_UID, uid);
		return true;
	}
	refuse(ENOMEM, "%s has no more uids", function->nic->name);
	mailbox->status = STATUS_LIMIT;
	return false;
}

bool
uid_destroy(struct mailbox *mailbox)
{
	struct function *function = function_asked(mailbox);
	const unsigned int uid = get(mailbox->in, UCTX_UID);

	if (function->users[uid] == NULL)
		mailbox->status = STATUS_BAD_RESOURCE;
	else if (!close_user(function, uid))
		mailbox->status = STATUS_BUSY;
	return mailbox->status == STATUS_OK;
}
