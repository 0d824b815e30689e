/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs a command of the kernel, or one that the kernel sends for a program, under the program's
 * uid.
 *
 * Faults meet only the commands of programs, so that a count of commands starts after the boot.
 */

#include <errno.h>

#include "device/engine/effects.h"
#include "device/mlx5/queues.h"
#include "device/queue/completion.h"
#include "function.h"
#include "machine.h"

enum {
	INIT_HCA = 0x102,
	TEARDOWN_HCA = 0x103,
	ENABLE_HCA = 0x104,
	DISABLE_HCA = 0x105,
	QUERY_PAGES = 0x107,
	MANAGE_PAGES = 0x108,
	SET_HCA_CAP = 0x109,
	SET_ISSI = 0x10b,
	CREATE_EQ = 0x301,
	DESTROY_EQ = 0x302,
	CREATE_XRC_SRQ = 0x705,
	DESTROY_XRC_SRQ = 0x706,
	MODIFY_NIC_VPORT_CONTEXT = 0x755,
	QUERY_HCA_VPORT_PKEY = 0x765,
	ALLOC_UAR = 0x802,
	DEALLOC_UAR = 0x803,
	ACCESS_REG = 0x805,
	ALLOC_XRCD = 0x80e,
	DEALLOC_XRCD = 0x80f,
	CREATE_UCTX = 0xa04,
	DESTROY_UCTX = 0xa06,
	CREATE_UMEM = 0xa08,
	DESTROY_UMEM = 0xa0a,
};

static const struct firmware_command commands[] = {
	{NAMED(ENABLE_HCA), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_enable},
	{NAMED(DISABLE_HCA), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_disable},
	{NAMED(INIT_HCA), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_initialise},
	{NAMED(TEARDOWN_HCA), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_tear_down},
	{NAMED(SET_ISSI), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_set_issi},
	{NAMED(SET_HCA_CAP), FIRMWARE_PRIVILEGED, CONTEXT_MAILBOX_SIZE, NULL, hca_set_capabilities},
	{NAMED(QUERY_PAGES), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_query_pages},
	{NAMED(MANAGE_PAGES), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, hca_manage_pages},
	{NAMED(CREATE_UCTX), FIRMWARE_PRIVILEGED, 0x40, NULL, uid_create},
	{NAMED(DESTROY_UCTX), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, uid_destroy},
	{NAMED(ACCESS_REG), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, port_access_register},
	{NAMED(MODIFY_NIC_VPORT_CONTEXT), FIRMWARE_PRIVILEGED, 0x200, NULL, vport_modify},
	{NAMED(QUERY_HCA_VPORT_PKEY), FIRMWARE_PRIVILEGED, HEADER_SIZE, NULL, vport_query_pkey},
	{NAMED(CREATE_EQ), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &eq_class, eq_create},
	{NAMED(DESTROY_EQ), FIRMWARE_DESTROY, HEADER_SIZE, &eq_class, NULL},
	{NAMED(ALLOC_UAR), FIRMWARE_CREATE, HEADER_SIZE, &uar_class, NULL},
	{NAMED(DEALLOC_UAR), FIRMWARE_DESTROY, HEADER_SIZE, &uar_class, uar_free},
	{NAMED(CREATE_UMEM), FIRMWARE_CREATE, 0x30, &umem_class, umem_create},
	{NAMED(DESTROY_UMEM), FIRMWARE_DESTROY, HEADER_SIZE, &umem_class, NULL},
	{NAMED(ALLOC_XRCD), FIRMWARE_CREATE, HEADER_SIZE, &xrc_domain_class, NULL},
	{NAMED(DEALLOC_XRCD), FIRMWARE_DESTROY, HEADER_SIZE, &xrc_domain_class, NULL},
	{NAMED(CREATE_XRC_SRQ), FIRMWARE_CREATE, CONTEXT_MAILBOX_SIZE, &xrc_srq_class,
	 xrc_srq_create},
	{NAMED(DESTROY_XRC_SRQ), FIRMWARE_DESTROY, HEADER_SIZE, &xrc_srq_class, NULL},
};

static const struct firmware_command *
find(const struct mailbox *mailbox)
{
	const uint16_t opcode = get(mailbox->in, IN_OPCODE);

	for (const struct firmware_command *own = commands; own < commands + ARRAY_SIZE(commands);
	     own++)
		if (own->opcode == opcode)
			return own;
	return firmware_find(mailbox->in);
}

static enum stage
stage_needed(const struct firmware_command *command)
{
	if (command->opcode == ENABLE_HCA)
		return STAGE_DISABLED;
	if (command->class == NULL && command->opcode != CREATE_UCTX)
		return STAGE_ENABLED;
	return STAGE_INITIALISED;
}

/*
 * When a program ends, Linux destroys its objects from the newest to the oldest, and comes back to
 * those that were in use. So an object breaks no rule if it is used only by older objects of its
 * context, or by objects that are waiting in the same way.
 */
static bool
waits_for_its_users(const struct object *object)
{
	const struct object *other;
	unsigned int excused = 0;
	bool older = false;

	LIST_FOREACH(other, &object->context->objects, of_context) {
		older |= other == object;
		excused += (older || other->refused) && object_uses(other, object);
	}
	return excused == object->users;
}

static bool
is_early_destroy(const struct firmware_command *command, const struct mailbox *mailbox)
{
	struct object *object;

	if (command->kind != FIRMWARE_DESTROY || command->class == &uar_class ||
	    mailbox->in_length < command->in_length)
		return false;
	object = firmware_subject(command, mailbox);
	if (object == NULL || object->users == 0)
		return false;
	object->refused = true;
	return !context_is_kernel(object->context) && waits_for_its_users(object);
}

/* Returns the status with which a command fails before it has run, if any. */
static enum status
admit(const struct firmware_command *command, const struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;

	if (function_of(nic)->stage < stage_needed(command)) {
		rule_broken_by(RULE_ILLEGAL_STATE, nic, "%s before %s", command->name,
			       function_of(nic)->stage == STAGE_DISABLED ? "ENABLE_HCA"
									 : "INIT_HCA");
		return STATUS_BAD_SYSTEM_STATE;
	}
	if ((command->kind == FIRMWARE_PRIVILEGED || command->class == &eq_class) &&
	    !context_is_kernel(mailbox->context)) {
		refuse(EPERM, "%s from a program", command->name);
		return STATUS_BAD_OPCODE;
	}
	if (command->kind == FIRMWARE_CREATE && machine_is_full()) {
		refuse(ENOMEM, "%s: the model has used up its share of memory", command->name);
		return STATUS_LIMIT;
	}
	return is_early_destroy(command, mailbox) ? STATUS_BUSY : STATUS_OK;
}

static enum command_class
class_of(const struct firmware_command *command)
{
	static const enum command_class classes[] = {
		[FIRMWARE_GENERAL] = COMMAND_QUERY,   [FIRMWARE_CREATE] = COMMAND_CREATE,
		[FIRMWARE_MODIFY] = COMMAND_MODIFY,   [FIRMWARE_QUERY] = COMMAND_QUERY,
		[FIRMWARE_DESTROY] = COMMAND_DESTROY, [FIRMWARE_PRIVILEGED] = COMMAND_MODIFY,
	};

	return command->opcode == CREATE_UMEM ? COMMAND_REGISTRATION : classes[command->kind];
}

/* A fault's errno becomes the status that Linux's cmd_status_to_err() turns into that errno. */
static enum status
injected_status(const struct fault_spec *spec, enum command_class class)
{
	if (spec->status != UNSET)
		return spec->status;
	switch (spec->error) {
	case UNSET:
		return class <= COMMAND_CREATE ? STATUS_NO_RESOURCES : STATUS_INTERNAL_ERROR;
	case ENOMEM:
		return STATUS_LIMIT;
	case EINVAL:
		return STATUS_BAD_PARAMETER;
	case EBUSY:
		return STATUS_BUSY;
	case EAGAIN:
		return STATUS_NO_RESOURCES;
	default:
		return STATUS_INTERNAL_ERROR;
	}
}

static void
run_for_program(const struct firmware_command *command, struct mailbox *mailbox)
{
	struct nic *nic = mailbox->context->nic;
	const enum command_class class = class_of(command);
	const struct fault *fault = faults_meet_command(nic, class, true);

	if (fault != NULL) {
		mailbox->status = injected_status(&fault->spec, class);
		fault_report(fault, "at=%" PRIu64 " (%s; %s): status %#x", fault->chances,
			     command_class_name(class), command->name, mailbox->status);
		firmware_reply(mailbox, INJECTED_SYNDROME);
		return;
	}
	firmware_run(command, mailbox);
	/* No delayed CQE of a queue may arrive after software has reset or destroyed the queue. */
	if (class == COMMAND_MODIFY || class == COMMAND_DESTROY)
		completions_release(nic);
}

void
command_execute(struct function *function, struct mailbox *mailbox)
{
	const uint16_t uid = get(mailbox->in, IN_UID);
	const bool by_kernel = uid == 0 || uid == SHARED_UID;
	const struct firmware_command *command = NULL;

	mailbox->from_bus = true;
	mailbox->context = by_kernel ? &function->nic->kernel : function->users[uid];
	if (mailbox->context == NULL) {
		rule_broken_by(RULE_BAD_COMMAND, function->nic, "a command of the unknown uid %u",
			       uid);
		mailbox->status = STATUS_BAD_PARAMETER;
	} else if ((command = find(mailbox)) != NULL) {
		mailbox->status = admit(command, mailbox);
	}
	if (mailbox->status != STATUS_OK)
		firmware_reply(mailbox, SYNDROME_BASE | mailbox->status);
	else if (by_kernel || command == NULL)
		firmware_run(command, mailbox);
	else
		run_for_program(command, mailbox);
	if (uid == SHARED_UID && command != NULL && command->kind == FIRMWARE_CREATE &&
	    mailbox->status == STATUS_OK)
		mailbox->object->shared = true;
}
