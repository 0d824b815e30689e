/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DevX, which passes a program's mailboxes on to the firmware after the checks of Linux's devx.c.
 */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <string.h>

#include "device/mlx5/firmware.h"
#include "methods.h"

/* Firmware keeps this range of opcodes for commands that touch no object. */
#define GENERAL_START 0xb00
#define GENERAL_END 0xd00

static bool
names_handle(const struct firmware_command *command, const struct mailbox *mailbox, uint64_t handle)
{
	const struct object *object = firmware_subject(command, mailbox);

	return object != NULL &&
	       (object->composite != NULL ? object->composite : object)->handle == handle;
}

/* Whether a DevX call passes on a command that the model's firmware lacks. */
static bool
is_passed_on(uint16_t opcode, enum firmware_kind kind)
{
	/* Linux 6.1 has a list for each call. Each ends with 0 here. */
	static const uint16_t lists[][24] = {
		[FIRMWARE_GENERAL] = {0x740, 0x752, 0x760, 0x762, 0x76f, 0x80a, 0x822, 0x824,
				      0x826},
		[FIRMWARE_CREATE] = {0x600, 0x700, 0x705, 0x710, 0x717, 0x782, 0x806, 0x80e, 0x829,
				     0xa00},
		[FIRMWARE_MODIFY] = {0x505, 0x506, 0x50e, 0x703, 0x708, 0x714, 0x71a, 0x726, 0x729,
				     0x72a, 0x785, 0x829, 0x90d, 0x913, 0xa01},
		[FIRMWARE_QUERY] = {0x201, 0x50b, 0x702, 0x707, 0x713, 0x719, 0x725, 0x727, 0x784,
				    0x82a, 0x903, 0x919, 0x932, 0x935, 0x937, 0x93f, 0x942, 0xa02},
	};

	for (const uint16_t *each = lists[kind]; *each != 0; each++)
		if (*each == opcode)
			return true;
	return kind == FIRMWARE_GENERAL && opcode >= GENERAL_START && opcode < GENERAL_END;
}

/* Returns the errno with which the kernel refuses a mailbox, or 0 to let the firmware judge it. */
static int
check_mailbox(struct mailbox *mailbox, enum firmware_kind kind, uint64_t handle)
{
	const struct firmware_command *command = firmware_find(mailbox->in);
	const uint16_t opcode = get(mailbox->in, IN_OPCODE);

	if (kind != FIRMWARE_GENERAL && get(mailbox->in, IN_TUNNEL) != 0)
		return refuse(EINVAL, "a command about an object, tunnelled to another function");
	if (command == NULL && is_passed_on(opcode, kind))
		return 0;
	if (command == NULL)
		return refuse(EINVAL, "this DevX call does not pass on command %#x", opcode);
	if (command->kind != kind)
		return refuse(EINVAL, "%s through the wrong DevX call", command->name);
	if (!node_of(mailbox->context)->devx && command->opcode != QUERY_HCA_CAP)
		return refuse(EINVAL, "%s on a context opened without DevX", command->name);
	if (opcode == CREATE_CQ && mailbox->in_length >= command->in_length &&
	    get(mailbox->in + HEADER_SIZE, CQC_EQN) - FIRST_EQN >= COMPLETION_VECTORS)
		return refuse(ENOENT, "a CQ on an EQ that is not one from QUERY_EQN");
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
