/* SPDX-License-Identifier: BSD-3-Clause */

#include "firmware.h"

#include <errno.h>
#include <string.h>

#include "eswitch.h"
#include "kernel.h"

/* Real syndromes identify a check in the firmware. This one spells "sim" and adds the status. */
#define SYNDROME_BASE 0x73696d00

enum kind {
	GENERAL,
	CREATE,
	MODIFY,
	QUERY,
};

struct firmware_command {
	uint16_t opcode;
	const char *name;
	enum kind kind;
	size_t in_length;
	struct object_class *class;
	bool (*handler)(struct mailbox *mailbox);
};

#define NAMED(opcode) opcode, #opcode

static const struct firmware_command commands[] = {
	{NAMED(QUERY_HCA_CAP), GENERAL, HEADER_SIZE, NULL, query_hca_cap},
	{NAMED(CREATE_CQ), CREATE, CONTEXT_MAILBOX_SIZE, &cq_class, cq_create},
	{NAMED(QUERY_CQ), QUERY, HEADER_SIZE, &cq_class, cq_query},
	{NAMED(QUERY_NIC_VPORT_CONTEXT), GENERAL, HEADER_SIZE, NULL, query_vport_context},
	{NAMED(QUERY_LAG), GENERAL, HEADER_SIZE, NULL, eswitch_query_lag},
	{NAMED(ALLOC_Q_COUNTER), CREATE, HEADER_SIZE, &counter_class, NULL},
	{NAMED(QUERY_Q_COUNTER), QUERY, COUNTER_MAILBOX_SIZE, &counter_class, counter_query},
	{NAMED(NOP), GENERAL, HEADER_SIZE, NULL, NULL},
	{NAMED(ALLOC_TRANSPORT_DOMAIN), CREATE, HEADER_SIZE, &domain_class, NULL},
	{NAMED(CREATE_TIR), CREATE, CONTEXT_MAILBOX_SIZE, &tir_class, tir_create},
	{NAMED(MODIFY_TIR), MODIFY, CONTEXT_MAILBOX_SIZE, &tir_class, tir_modify},
	{NAMED(CREATE_SQ), CREATE, CONTEXT_MAILBOX_SIZE, &sq_class, sq_create},
	{NAMED(MODIFY_SQ), MODIFY, CONTEXT_MAILBOX_SIZE, &sq_class, sq_modify},
	{NAMED(QUERY_SQ), QUERY, HEADER_SIZE, &sq_class, queue_query},
	{NAMED(CREATE_RQ), CREATE, CONTEXT_MAILBOX_SIZE, &rq_class, rq_create},
	{NAMED(MODIFY_RQ), MODIFY, CONTEXT_MAILBOX_SIZE, &rq_class, rq_modify},
	{NAMED(QUERY_RQ), QUERY, HEADER_SIZE, &rq_class, queue_query},
	{NAMED(CREATE_RMP), CREATE, CONTEXT_MAILBOX_SIZE, &rmp_class, rmp_create},
	{NAMED(QUERY_RMP), QUERY, HEADER_SIZE, &rmp_class, rmp_query},
	{NAMED(CREATE_TIS), CREATE, TIS_MAILBOX_SIZE, &tis_class, tis_create},
	{NAMED(QUERY_TIS), QUERY, HEADER_SIZE, &tis_class, tis_query},
	{NAMED(CREATE_RQT), CREATE, CONTEXT_MAILBOX_SIZE, &rqt_class, rqt_create},
	{NAMED(MODIFY_RQT), MODIFY, CONTEXT_MAILBOX_SIZE, &rqt_class, rqt_modify},
};

static const struct firmware_command *
find_command(uint16_t opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode)
			return &commands[i];
	return NULL;
}

/* The kernel's part: a mailbox may name only the object whose handle comes with it, or a part. */
static bool
find_object(const struct firmware_command *command, struct mailbox *mailbox, uint64_t handle)
{
	const uint32_t field = command->class == &counter_class ? QUERY_COUNTER_NUMBER : IN_NUMBER;
	const struct object *composite;

	mailbox->object =
		object_by_number(mailbox->context, command->class, get(mailbox->in, field));
	if (mailbox->object == NULL)
		return false;
	composite = composite_of(mailbox->object);
	return (composite != NULL ? composite : mailbox->object)->handle == handle;
}

static void
create(const struct firmware_command *command, struct mailbox *mailbox)
{
	mailbox->object = object_create(mailbox->context, command->class);
	if (mailbox->object == NULL)
		mailbox->status = STATUS_LIMIT;
	else if (command->handler == NULL || command->handler(mailbox))
		set(mailbox->out, OUT_NUMBER, mailbox->object->number);
	else
		object_destroy(mailbox->object);
}

/* Returns an errno if the kernel would refuse the command. The firmware's answer is the status. */
static int
execute(struct mailbox *mailbox, enum kind kind, uint64_t handle)
{
	const uint16_t opcode = get(mailbox->in, IN_OPCODE);
	const struct firmware_command *command = find_command(opcode);

	if (kind != GENERAL && get(mailbox->in, IN_TUNNEL) != 0)
		return refuse(EINVAL, "a command about an object, tunnelled to another function");
	if (command == NULL) {
		refuse(EREMOTEIO, "firmware command %#x is not modelled", opcode);
		mailbox->status = STATUS_BAD_OPCODE;
		return 0;
	}
	mailbox->name = command->name;
	if (command->kind != kind)
		return refuse(EINVAL, "%s through the wrong DevX call", command->name);
	if (!mailbox->context->devx && command->handler != query_hca_cap)
		return refuse(EINVAL, "%s on a context opened without DevX", command->name);
	if (mailbox->in_length < command->in_length) {
		mailbox_break(mailbox, RULE_BAD_COMMAND, "a mailbox of %zu bytes, not %zu",
			      mailbox->in_length, command->in_length);
		mailbox->status = STATUS_BAD_INPUT_LENGTH;
	} else if ((kind == MODIFY || kind == QUERY) && !find_object(command, mailbox, handle)) {
		mailbox_break(mailbox, RULE_BAD_COMMAND,
			      "mailbox and handle name different objects");
		return -EINVAL;
	} else if (kind == CREATE) {
		create(command, mailbox);
	} else if (command->handler != NULL) {
		command->handler(mailbox);
	}
	return 0;
}

int
kernel_command(struct mailbox *mailbox)
{
	const struct firmware_command *command = find_command(get(mailbox->in, IN_OPCODE));
	uint8_t reply[HEADER_SIZE] = {0};

	mailbox->name = command->name;
	mailbox->out = reply;
	if (command->kind == CREATE)
		create(command, mailbox);
	else
		command->handler(mailbox);
	mailbox->out = NULL;
	if (mailbox->status == STATUS_OK)
		return 0;
	return mailbox->status == STATUS_LIMIT ? -ENOMEM : -EINVAL;
}

static int
exchange(struct request *request, enum kind kind, uint16_t handle_id, uint16_t in_id,
	 uint16_t out_id)
{
	const struct buffer in = attr_input(request, in_id);
	const struct buffer out = attr_output(request, out_id);
	const struct ib_uverbs_attr *handle = attr_find(request, handle_id);
	uint8_t reply[HEADER_SIZE + CAPABILITY_SIZE] = {0};
	struct mailbox mailbox = {
		.context = request->context, .in = in.data, .in_length = in.length, .out = reply};
	int ret;

	if (in.length < HEADER_SIZE || out.length < HEADER_SIZE)
		return refuse(EINVAL, "a mailbox shorter than its header");
	ret = execute(&mailbox, kind, handle != NULL ? handle->data : UINT64_MAX);
	if (ret < 0)
		return ret;
	if (mailbox.status != STATUS_OK) {
		set(reply, OUT_STATUS, mailbox.status);
		set(reply, OUT_SYNDROME, SYNDROME_BASE | mailbox.status);
		ret = -EREMOTEIO;
	} else if (kind == CREATE && mailbox.object != NULL) {
		attr_reply_handle(request, handle_id, mailbox.object->handle);
	}
	buffer_write(out, reply, sizeof(reply));
	return ret;
}

int
devx_other(struct request *request)
{
	return exchange(request, GENERAL, 0, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN,
			MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT);
}

int
devx_create(struct request *request)
{
	return exchange(request, CREATE, MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE,
			MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT);
}

int
devx_modify(struct request *request)
{
	return exchange(request, MODIFY, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE,
			MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT);
}

int
devx_query(struct request *request)
{
	return exchange(request, QUERY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE,
			MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT);
}

int
devx_query_eqn(struct request *request)
{
	const uint32_t vector = attr_number(request, MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC);
	const uint32_t eqn = FIRST_EQN + vector;

	if (vector >= COMPLETION_VECTORS)
		return refuse(ENOENT, "completion vector %u", vector);
	attr_reply(request, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, &eqn, sizeof(eqn));
	return 0;
}
