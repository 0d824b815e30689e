/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DevX, which passes a program's mailboxes on to the firmware after the checks of Linux's devx.c.
 */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <string.h>

#include "device/mlx5/firmware.h"
#include "methods.h"

static bool
names_handle(const struct firmware_command *command, const struct mailbox *mailbox, uint64_t handle)
{
	const struct object *object = firmware_subject(command, mailbox);

	return object != NULL &&
	       (object->composite != NULL ? object->composite : object)->handle == handle;
}

/* Returns the errno with which the kernel refuses a mailbox, or 0 to let the firmware judge it. */
static int
check_mailbox(struct mailbox *mailbox, enum firmware_kind kind, uint64_t handle)
{
	const struct firmware_command *command = firmware_find(mailbox->in);

	if (kind != FIRMWARE_GENERAL && get(mailbox->in, IN_TUNNEL) != 0)
		return refuse(EINVAL, "a command about an object, tunnelled to another function");
	if (command == NULL)
		return 0;
	if (command->kind != kind)
		return refuse(EINVAL, "%s through the wrong DevX call", command->name);
	if (!node_of(mailbox->context)->devx && command->opcode != QUERY_HCA_CAP)
		return refuse(EINVAL, "%s on a context opened without DevX", command->name);
	/*
	 * A mailbox may name only the object whose handle comes with it, or a part of that object.
	 */
	if ((kind == FIRMWARE_MODIFY || kind == FIRMWARE_QUERY) &&
	    mailbox->in_length >= command->in_length && !names_handle(command, mailbox, handle)) {
		mailbox->name = command->name;
		mailbox_break(mailbox, RULE_BAD_COMMAND,
			      "mailbox and handle name different objects");
		return -EINVAL;
	}
	return 0;
}

static int
exchange(struct request *request, enum firmware_kind kind, uint16_t handle_id, uint16_t in_id,
	 uint16_t out_id)
{
	const struct buffer in = attr_input(request, in_id);
	const struct buffer out = attr_output(request, out_id);
	const struct ib_uverbs_attr *handle = attr_find(request, handle_id);
	/* The model's lock guards this. An attribute's length has 16 bits. */
	static uint8_t reply[UINT16_MAX];
	struct mailbox mailbox = {
		.context = request->context,
		.in = in.data,
		.in_length = in.length,
		.out = reply,
		.out_length = out.length,
	};
	int ret;

	if (in.length < HEADER_SIZE || out.length < HEADER_SIZE)
		return refuse(EINVAL, "a mailbox shorter than its header");
	ret = check_mailbox(&mailbox, kind, handle != NULL ? handle->data : UINT64_MAX);
	if (ret < 0)
		return ret;
	memset(reply, 0, out.length);
	firmware_execute(&mailbox);
	if (mailbox.status != STATUS_OK)
		ret = -EREMOTEIO;
	else if (kind == FIRMWARE_CREATE && mailbox.object != NULL)
		attr_reply_handle(request, handle_id, mailbox.object->handle);
	buffer_write(out, reply, sizeof(reply));
	return ret;
}

int
devx_other(struct request *request)
{
	return exchange(request, FIRMWARE_GENERAL, 0, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN,
			MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT);
}

int
devx_create(struct request *request)
{
	return exchange(request, FIRMWARE_CREATE, MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE,
			MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT);
}

int
devx_modify(struct request *request)
{
	return exchange(request, FIRMWARE_MODIFY, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE,
			MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT);
}

int
devx_query(struct request *request)
{
	return exchange(request, FIRMWARE_QUERY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE,
			MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT);
}

int
devx_create_reply_channel(struct request *request)
{
	const int fd = channel_open(CHANNEL_REPLIES);

	if (fd < 0)
		return fd;
	attr_reply_handle(request, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE, fd);
	return 0;
}

/* The reply is ready at once. It follows the program's id for it, and alone tells of a refusal. */
static int
query_into(const struct request *request, const struct channel *channel)
{
	const struct buffer in = attr_input(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN);
	const struct ib_uverbs_attr *handle =
		attr_find(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_HANDLE);
	const uint64_t length = attr_number(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN);
	static struct {
		uint64_t id;
		uint8_t out[UINT16_MAX];
	} reply;
	struct mailbox mailbox = {
		.context = request->context,
		.in = in.data,
		.in_length = in.length,
		.out = reply.out,
		.out_length = length,
	};
	int ret;

	if (in.length < HEADER_SIZE || length < HEADER_SIZE || length > sizeof(reply.out))
		return refuse(EINVAL,
			      "a mailbox shorter than its header, or a reply of over 64 KiB");
	ret = check_mailbox(&mailbox, FIRMWARE_QUERY, handle != NULL ? handle->data : UINT64_MAX);
	if (ret < 0)
		return ret;
	reply.id = attr_number(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID);
	memset(reply.out, 0, length);
	firmware_execute(&mailbox);
	if (!channel_post(channel, &reply, sizeof(reply.id) + length))
		return refuse(EAGAIN, "too many replies are unread");
	return 0;
}

int
devx_query_async(struct request *request)
{
	const struct ib_uverbs_attr *fd = attr_find(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD);
	struct channel channel = {0};
	int ret = channel_attach(&channel, fd != NULL ? (int)fd->data : -1);

	if (ret == CHANNEL_REPLIES)
		ret = query_into(request, &channel);
	else if (ret >= 0)
		ret = refuse(EINVAL, "an asynchronous query on another kind of channel");
	channel_detach(&channel);
	return ret;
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
