/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <string.h>

#include "cmd.h"

uint32_t
mx5_get(const rte_be32_t *box, mx5_field_t field)
{
	unsigned int offset = mx5_offset_of(field), width = mx5_width_of(field);

	return rte_be_to_cpu_32(box[offset / 32]) >> (32 - offset % 32 - width) &
	       RTE_LEN2MASK(width, uint32_t);
}

void
mx5_set_bytes(rte_be32_t *box, mx5_field_t field, const void *bytes, size_t size)
{
	memcpy(RTE_PTR_ADD(box, mx5_byte_of(field)), bytes, size);
}

static int
refused(const struct mx_adapter *adapter, const char *action, const rte_be32_t *out)
{
	if (mx5_get(out, MX5_STATUS) == 0)
		return mx_verbs_failed(adapter->name, "%s", action);
	return mx_verbs_failed(adapter->name, "%s (firmware status %#x, syndrome %#x)", action,
			       mx5_get(out, MX5_STATUS), mx5_get(out, MX5_SYNDROME));
}

int
mx5_query(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	  size_t in_size, rte_be32_t *out, size_t out_size)
{
	memset(out, 0, out_size);
	errno = mlx5dv_devx_general_cmd(adapter->context, in, in_size, out, out_size);
	return errno != 0 ? refused(adapter, action, out) : 0;
}

int
mx5_query_object(const struct mx_adapter *adapter, const char *action,
		 struct mlx5dv_devx_obj *handle, const rte_be32_t *in, size_t in_size,
		 rte_be32_t *out, size_t out_size)
{
	memset(out, 0, out_size);
	errno = mlx5dv_devx_obj_query(handle, in, in_size, out, out_size);
	return errno != 0 ? refused(adapter, action, out) : 0;
}

int
mx5_create_numbered(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
		    size_t in_size, mx5_field_t number, struct mx5_object *object)
{
	rte_be32_t out[MX5_SHORT_WORDS] = {0};

	object->handle = mlx5dv_devx_obj_create(adapter->context, in, in_size, out, sizeof(out));
	if (object->handle == NULL)
		return refused(adapter, action, out);
	object->number = mx5_get(out, number);
	return 0;
}

int
mx5_create(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	   size_t in_size, struct mx5_object *object)
{
	return mx5_create_numbered(adapter, action, in, in_size, MX5_OBJECT_NUMBER, object);
}

int
mx5_modify(const struct mx_adapter *adapter, const char *action, const rte_be32_t *in,
	   size_t in_size, const struct mx5_object *object)
{
	rte_be32_t out[MX5_SHORT_WORDS] = {0};

	errno = mlx5dv_devx_obj_modify(object->handle, in, in_size, out, sizeof(out));
	return errno != 0 ? refused(adapter, action, out) : 0;
}

int
mx5_read_field(const struct mx_adapter *adapter, enum mx5_opcode query,
	       const struct mx5_object *object, mx5_field_t field)
{
	rte_be32_t in[MX5_SHORT_WORDS] = {0}, out[MX5_CONTEXT_WORDS];
	int ret;

	mx5_set(in, MX5_OPCODE, query);
	mx5_set(in, MX5_OBJECT_NUMBER, object->number);
	ret = mx5_query_object(adapter, "query a queue", object->handle, in, sizeof(in), out,
			       sizeof(out));
	return ret < 0 ? ret : (int)mx5_get(out, field);
}

void
mx5_set_transition(rte_be32_t *in, enum mx5_opcode modify, const struct mx5_object *queue,
		   uint32_t from, uint32_t to)
{
	mx5_set(in, MX5_OPCODE, modify);
	mx5_set(in, MX5_OBJECT_NUMBER, queue->number);
	mx5_set(in, MX5_MODIFY_FROM_STATE, from);
	mx5_set(in, MX5_QUEUE_STATE, to);
}

int
mx5_reset(const struct mx_adapter *adapter, enum mx5_opcode query, enum mx5_opcode modify,
	  const struct mx5_object *queue)
{
	/* The command must name the present state, and the queue may be in error unnoticed. */
	const int state = mx5_read_field(adapter, query, queue, MX5_QUEUE_STATE);
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};

	if (state <= MX5_STATE_RESET)
		return state;
	mx5_set_transition(in, modify, queue, state, MX5_STATE_RESET);
	return mx5_modify(adapter, "reset a queue", in, sizeof(in), queue);
}

int
mx5_destroy(const struct mx_adapter *adapter, struct mx5_object *object)
{
	if (object->handle == NULL)
		return 0;
	errno = mlx5dv_devx_obj_destroy(object->handle);
	if (errno != 0 && !mx_adapter_is_gone(adapter))
		return mx_verbs_failed(adapter->name, "destroy object %#x", object->number);
	object->handle = NULL;
	return 0;
}
