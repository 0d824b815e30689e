/* SPDX-License-Identifier: BSD-3-Clause */

#include "uverbs.h"

#include <errno.h>
#include <string.h>

#include "events.h"
#include "fault/fault.h"
#include "rules.h"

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
attr_object(const struct request *request, uint16_t id, uint16_t uverbs_type)
{
	const struct ib_uverbs_attr *attr = attr_find(request, id);

	return attr != NULL ? object_by_handle(request->context, uverbs_type, attr->data) : NULL;
}

struct command
provider_parts(const struct request *request)
{
	return (struct command){
		.context = request->context,
		.provider_in = attr_input(request, UVERBS_ATTR_UHW_IN),
		.provider_out = attr_output(request, UVERBS_ATTR_UHW_OUT),
	};
}

/* In each such method the handle has the lowest id, and the counts of events, if any, the next. */
int
uverbs_destroy(struct request *request)
{
	const struct ib_uverbs_ioctl_hdr *header = request->header;
	struct object *object;
	uint16_t id = UINT16_MAX;
	uint32_t events_read;

	for (unsigned int i = 0; i < header->num_attrs; i++)
		if (header->attrs[i].attr_id < id)
			id = header->attrs[i].attr_id;
	object = attr_object(request, id, header->object_id);
	if (object == NULL)
		return refuse(ENOENT, "destroying an unknown object of type %#x",
			      header->object_id);
	events_read = object->users == 0 ? events_retract(object) : 0;
	attr_reply(request, id + 1, &events_read, sizeof(events_read));
	return object_destroy(object);
}

static const struct method *
find_method(const struct method *method, const struct ib_uverbs_ioctl_hdr *header)
{
	for (; method->handler != NULL; method++)
		if (method->object == header->object_id && method->id == header->method_id)
			return method;
	return NULL;
}

int
uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header)
{
	struct request request = {context, header};
	const struct method *method;

	events_check_removals();
	if (context->nic->removed)
		return refuse(EIO, "%s has been removed", context->nic->name);
	if (!uverbs_is_well_formed(header))
		return refuse(EINVAL, "ioctl whose length and attribute count disagree");
	method = find_method(context->nic->family->methods, header);
	if (method == NULL)
		method = find_method(common_methods, header);
	if (method == NULL)
		return refuse(EPROTONOSUPPORT, "method %#x of uverbs object %#x is not modelled",
			      header->method_id, header->object_id);
	if (!context->ready && header->object_id != UVERBS_OBJECT_DEVICE)
		return refuse(EINVAL, "method before GET_CONTEXT");
	return faults_run_command(&request, method);
}
