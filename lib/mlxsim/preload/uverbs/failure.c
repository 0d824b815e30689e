/* SPDX-License-Identifier: BSD-3-Clause */

#include "failure.h"

#include <errno.h>
#include <inttypes.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <string.h>

#include "device/engine/effects.h"
#include "device/queue/completion.h"

/* The first fields of an mlx5 reply mailbox, and two status codes from Linux's mlx5/device.h. */
enum {
	MAILBOX_STATUS = BYTES(0, 1),
	MAILBOX_SYNDROME = BYTES(4, 4),
	STATUS_INTERNAL_ERROR = 0x01,
	STATUS_NO_RESOURCES = 0x0f,
};

struct description {
	uint16_t object;
	uint16_t method;
	enum command_class class;
	uint16_t mailbox; /* the attribute that returns firmware's reply to the program, or 0 */
};

/*
 * The class of each method. One that is not listed counts as a destroy if uverbs_destroy() is its
 * handler, and otherwise as a create.
 */
static const struct description descriptions[] = {
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, COMMAND_QUERY, 0},
	{UVERBS_OBJECT_DEVICE, MLX5_IB_METHOD_QUERY_PORT, COMMAND_QUERY, 0},
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, COMMAND_QUERY, 0},
	{UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, COMMAND_DESTROY, 0},
	{MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, COMMAND_DESTROY, 0},
	{UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR, COMMAND_REGISTRATION, 0},
	{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, COMMAND_REGISTRATION, 0},
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, COMMAND_QUERY, 0},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY, COMMAND_QUERY, 0},
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, COMMAND_QUERY,
	 MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, COMMAND_CREATE,
	 MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY, COMMAND_MODIFY,
	 MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY, COMMAND_QUERY,
	 MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT},
};

static enum command_class
class_of_write(uint32_t number)
{
	switch (number) {
	case IB_USER_VERBS_CMD_REG_MR:
		return COMMAND_REGISTRATION;
	case IB_USER_VERBS_CMD_MODIFY_QP:
	case EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_WQ):
		return COMMAND_MODIFY;
	case IB_USER_VERBS_CMD_QUERY_DEVICE:
	case EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE):
	case IB_USER_VERBS_CMD_QUERY_QP:
		return COMMAND_QUERY;
	default:
		return COMMAND_CREATE;
	}
}

static struct description
describe(const struct request *request, const struct method *method)
{
	struct description description = {method->object, method->id, COMMAND_CREATE, 0};

	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
		if (descriptions[i].object == method->object &&
		    descriptions[i].method == method->id)
			return descriptions[i];
	if (method->handler == uverbs_destroy)
		description.class = COMMAND_DESTROY;
	if (method->object == UVERBS_OBJECT_DEVICE && method->id == UVERBS_METHOD_INVOKE_WRITE)
		description.class = class_of_write(attr_number(request, UVERBS_ATTR_WRITE_CMD));
	return description;
}

/*
 * Linux gives a DevX caller the failed mailbox and EREMOTEIO. For other callers, its
 * cmd_status_to_err() turns the status into an errno.
 */
static int
fail(const struct fault *fault, const struct request *request, const struct description *command)
{
	const struct fault_spec *spec = &fault->spec;
	const bool allocates = command->class <= COMMAND_CREATE;
	int error = allocates ? ENOMEM : EIO;
	uint8_t reply[8] = {0};

	if (spec->error != UNSET) {
		error = (int)spec->error;
	} else if (command->mailbox != 0) {
		set(reply, MAILBOX_STATUS, allocates ? STATUS_NO_RESOURCES : STATUS_INTERNAL_ERROR);
		if (spec->status != UNSET)
			set(reply, MAILBOX_STATUS, spec->status);
		set(reply, MAILBOX_SYNDROME, INJECTED_SYNDROME);
		attr_reply(request, command->mailbox, reply, sizeof(reply));
		error = EREMOTEIO;
	}
	fault_report(fault, "at=%" PRIu64 " (%s; uverbs object %#x, method %#x): %s",
		     fault->chances, command_class_name(command->class), command->object,
		     command->method, strerror(error));
	return -error;
}

int
faults_run_command(struct request *request, const struct method *method)
{
	const struct description command = describe(request, method);
	struct nic *nic = request->context->nic;
	/* Linux frees a rate whatever firmware answers. */
	const bool can_fail =
		command.object != MLX5_IB_OBJECT_PP || command.class != COMMAND_DESTROY;
	const struct fault *struck =
		can_fail ? faults_meet_command(nic, command.class, command.mailbox != 0) : NULL;
	int ret;

	if (nic->removed)
		return -EIO;
	if (struck != NULL)
		return fail(struck, request, &command);
	ret = method->handler(request);
	/*
	 * Software cleans a CQ once a queue is reset or destroyed, so no delayed CQE of that queue
	 * may arrive later.
	 */
	if (command.class == COMMAND_MODIFY || command.class == COMMAND_DESTROY)
		completions_release(nic);
	return ret;
}
