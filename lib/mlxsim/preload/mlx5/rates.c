/* SPDX-License-Identifier: BSD-3-Clause */

/* mlx5dv_pp_alloc(). As in Linux's rl.c, equal rates share an entry of the adapter's table. */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <string.h>

#include "device/mlx5/firmware.h"
#include "device/mlx5/pacing.h"
#include "methods.h"

struct rate_handle {
	struct object base;
	uint16_t index;
	uint8_t context[RATE_CONTEXT_SIZE];
};

static void release(struct object *object);

static struct object_class rate_class = {
	.name = "rate",
	.kind = KIND_RATE,
	.size = sizeof(struct rate_handle),
	.first_number = 1,
	.limit = 1 << LOG_MAX_SQ,
	.release = release,
};

static bool
set_entry(struct nic *nic, uint16_t index, const uint8_t context[RATE_CONTEXT_SIZE])
{
	uint8_t in[RATE_MAILBOX_SIZE] = {0}, out[HEADER_SIZE] = {0};
	struct mailbox mailbox = {.context = &nic->kernel,
				  .in = in,
				  .in_length = sizeof(in),
				  .out = out,
				  .out_length = sizeof(out)};

	set(in, IN_OPCODE, SET_PP_RATE_LIMIT);
	set(in, RATE_INDEX, index);
	memcpy(in + HEADER_SIZE, context, RATE_CONTEXT_SIZE);
	firmware_execute(&mailbox);
	return mailbox.status == STATUS_OK;
}

static void
release(struct object *object)
{
	const struct rate_handle *own = (const struct rate_handle *)object, *other;

	OBJECT_FOREACH(other, object->nic, &rate_class)
		if (other != own && other->index == own->index)
			return;
	set_entry(object->nic, own->index, (const uint8_t[RATE_CONTEXT_SIZE]){0});
}

/* Returns the entry that has this rate, or else the first free one, or else RATE_TABLE_SIZE. */
static uint16_t
find_entry(const struct nic *nic, const uint8_t context[RATE_CONTEXT_SIZE])
{
	bool taken[RATE_TABLE_SIZE + 1] = {true};
	const struct rate_handle *other;
	uint16_t index = 0;

	OBJECT_FOREACH(other, nic, &rate_class) {
		if (memcmp(other->context, context, RATE_CONTEXT_SIZE) == 0)
			return other->index;
		taken[other->index] = true;
	}
	while (taken[index])
		index++;
	return index;
}

int
rate_alloc(struct request *request)
{
	const struct buffer given = attr_input(request, MLX5_IB_ATTR_PP_OBJ_ALLOC_CTX);
	struct nic *nic = request->context->nic;
	uint8_t context[RATE_CONTEXT_SIZE];
	struct rate_handle *rate;
	uint16_t index;

	if (max_rate_kbps(nic->config) == 0)
		return refuse(EPROTONOSUPPORT, "a rate on an adapter without packet pacing");
	if (!node_of(request->context)->devx || given.length > sizeof(context))
		return refuse(EINVAL, "a rate of %zu bytes, or without DevX", given.length);
	if (attr_number(request, MLX5_IB_ATTR_PP_OBJ_ALLOC_FLAGS) != 0)
		return refuse(EOPNOTSUPP, "a rate with a dedicated index is not modelled");
	buffer_read(given, context, sizeof(context));
	if (get(context, RATE_KBPS) < MIN_RATE_KBPS ||
	    get(context, RATE_KBPS) > max_rate_kbps(nic->config))
		return refuse(EINVAL, "a rate outside the adapter's range");
	index = find_entry(nic, context);
	if (index == RATE_TABLE_SIZE)
		return refuse(ENOSPC, "the table of rates is full");
	if (!set_entry(nic, index, context))
		return -EINVAL;
	rate = object_create(request->context, &rate_class);
	if (rate == NULL)
		return -ENOMEM;
	rate->index = index;
	memcpy(rate->context, context, sizeof(context));
	attr_reply_handle(request, MLX5_IB_ATTR_PP_OBJ_ALLOC_HANDLE, rate->base.handle);
	attr_reply(request, MLX5_IB_ATTR_PP_OBJ_ALLOC_INDEX, &index, sizeof(index));
	return 0;
}
