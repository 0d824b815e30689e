/* SPDX-License-Identifier: BSD-3-Clause */

#include "uverbs.h"

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <string.h>

static const uint16_t uverbs_types[] = {
	[KIND_NAMELESS] = UVERBS_OBJECT_DEVICE,
	[KIND_PD] = UVERBS_OBJECT_PD,
	[KIND_MR] = UVERBS_OBJECT_MR,
	[KIND_CQ] = UVERBS_OBJECT_CQ,
	[KIND_QP] = UVERBS_OBJECT_QP,
	[KIND_SRQ] = UVERBS_OBJECT_SRQ,
	[KIND_WQ] = UVERBS_OBJECT_WQ,
	[KIND_TABLE] = UVERBS_OBJECT_RWQ_IND_TBL,
	[KIND_FLOW] = UVERBS_OBJECT_FLOW,
	[KIND_FLOW_ACTION] = UVERBS_OBJECT_FLOW_ACTION,
	[KIND_MATCHER] = MLX5_IB_OBJECT_FLOW_MATCHER,
	[KIND_UMEM] = MLX5_IB_OBJECT_DEVX_UMEM,
	[KIND_UAR] = MLX5_IB_OBJECT_UAR,
	[KIND_RATE] = MLX5_IB_OBJECT_PP,
	[KIND_FIRMWARE] = MLX5_IB_OBJECT_DEVX_OBJ,
};

void
buffer_read(struct buffer buffer, void *to, size_t length)
{
	memset(to, 0, length);
	if (buffer.length > 0)
		memcpy(to, buffer.data, length < buffer.length ? length : buffer.length);
}

void
buffer_write(struct buffer buffer, const void *from, size_t length)
{
	if (buffer.length > 0)
		buffer_read((struct buffer){(void *)from, length}, buffer.data, buffer.length);
}

struct ib_uverbs_attr *
attr_find(const struct request *request, uint16_t id)
{
	for (unsigned int i = 0; i < request->header->num_attrs; i++)
		if (request->header->attrs[i].attr_id == id)
			return &request->header->attrs[i];
	return NULL;
}

struct buffer
attr_input(const struct request *request, uint16_t id)
{
	struct ib_uverbs_attr *attr = attr_find(request, id);

	if (attr == NULL)
		return (struct buffer){0};
	if (attr->len <= sizeof(attr->data))
		return (struct buffer){&attr->data, attr->len};
	return (struct buffer){(void *)(uintptr_t)attr->data, attr->len};
}

struct buffer
attr_output(const struct request *request, uint16_t id)
{
	struct ib_uverbs_attr *attr = attr_find(request, id);

	if (attr == NULL)
		return (struct buffer){0};
	attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
	return (struct buffer){(void *)(uintptr_t)attr->data, attr->len};
}

uint64_t
buffer_number(struct buffer buffer)
{
	union {
		uint8_t u8;
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} value;

	buffer_read(buffer, &value, sizeof(value));
	switch (buffer.length) {
	case sizeof(value.u8):
		return value.u8;
	case sizeof(value.u16):
		return value.u16;
	case sizeof(value.u32):
		return value.u32;
	default:
		return value.u64;
	}
}

uint64_t
attr_number(const struct request *request, uint16_t id)
{
	return buffer_number(attr_input(request, id));
}

void
attr_reply(const struct request *request, uint16_t id, const void *from, size_t length)
{
	buffer_write(attr_output(request, id), from, length);
}

void
attr_reply_handle(const struct request *request, uint16_t id, uint64_t handle)
{
	struct ib_uverbs_attr *attr = attr_find(request, id);

	if (attr != NULL)
		attr->data = handle;
}

void *
object_by_handle(const struct context *context, uint16_t uverbs_type, uint64_t handle)
{
	struct object *object = object_with_handle(context, handle);

	return object != NULL && uverbs_types[object->kind] == uverbs_type ? object : NULL;
}

void *
attr_object(const struct request *request, uint16_t id, uint16_t uverbs_type)
{
	const struct ib_uverbs_attr *attr = attr_find(request, id);

	return attr != NULL ? object_by_handle(request->context, uverbs_type, attr->data) : NULL;
}

struct verbs_command
provider_parts(const struct request *request)
{
	return (struct verbs_command){
		.context = request->context,
		.provider_in = attr_input(request, UVERBS_ATTR_UHW_IN),
		.provider_out = attr_output(request, UVERBS_ATTR_UHW_OUT),
	};
}
