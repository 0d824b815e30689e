/* SPDX-License-Identifier: BSD-3-Clause */

#include "record.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/mlx5/layout.h"
#include "preload/uverbs/ioctl.h"
#include "setup/shared.h"
#include "shapes.h"

#define NAME_SIZE 96
#define WORD sizeof(uint32_t)

struct line {
	FILE *text;
	const char *separator;
	const struct request *request;
	const struct call *call; /* NULL for a call that the tables do not know */
	const struct shape *shape; /* of the command inside the call, or NULL */
};

static void
put_key(struct line *line, const char *name)
{
	fprintf(line->text, "%s\"", line->separator);
	for (; *name != '\0'; name++)
		fputc(tolower(*name), line->text);
	fputs("\":", line->text);
	line->separator = ",";
}

static void
put_number(struct line *line, const char *name, uint64_t value)
{
	put_key(line, name);
	fprintf(line->text, "%" PRIu64, value);
}

/* Prints the bytes and erases them, unless all are zero. */
static void
take_bytes(struct line *line, const char *name, uint8_t *bytes, size_t length)
{
	if (length == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0))
		return;
	put_key(line, name);
	fputc('"', line->text);
	for (size_t i = 0; i < length; i++)
		fprintf(line->text, "%02x", bytes[i]);
	fputc('"', line->text);
	memset(bytes, 0, length);
}

static const char *
join(char name[NAME_SIZE], const char *prefix, const char *last)
{
	snprintf(name, NAME_SIZE, "%.47s%s%.47s", prefix, *prefix && *last ? "." : "", last);
	return name;
}

static const struct shape *
find_shape(const struct shape *shape, uint32_t number)
{
	while (shape->name != NULL && shape->number != number)
		shape++;
	return shape->name != NULL ? shape : NULL;
}

static void
take_words(struct line *line, const char *name, struct buffer words, enum encoding encoding)
{
	put_key(line, name);
	fputc('[', line->text);
	for (size_t at = 0; at + WORD <= words.length; at += WORD) {
		uint8_t *word = (uint8_t *)words.data + at;

		fprintf(line->text, "%s%" PRIu64, at > 0 ? "," : "",
			encoding == HOST_ORDER_WORDS ? buffer_number((struct buffer){word, WORD})
						     : get(word, FIELD(0, 32)));
		memset(word, 0, WORD);
	}
	fputc(']', line->text);
}

static void
take_field(struct line *line, const char *name, uint8_t *base, const struct member *member)
{
	const struct buffer bytes = {field_at(base, member->field), field_bytes(member->field)};
	uint64_t value;

	if (field_width(member->field) > 64) {
		take_bytes(line, name, bytes.data, bytes.length);
		return;
	}
	value = member->encoding == HOST_ORDER ? buffer_number(bytes) : get(base, member->field);
	if (value != 0)
		put_number(line, name, value);
	set(base, member->field, 0);
}

static void take_members(struct line *line, const char *prefix, struct buffer bytes,
			 const struct member *member);

/* Each flow spec is a header, a value and a mask. A spec of an unknown type ends the decoding. */
static void
take_specs(struct line *line, struct buffer specs) /* NOLINT(misc-no-recursion) */
{
	struct ib_uverbs_flow_spec_hdr header;
	char name[NAME_SIZE];

	for (uint8_t *at = specs.data;; at += header.size, specs.length -= header.size) {
		const struct shape *shape;
		size_t half;

		buffer_read((struct buffer){at, specs.length}, &header, sizeof(header));
		shape = find_shape(spec_shapes, header.type);
		if (shape == NULL || header.size < sizeof(header) || header.size > specs.length)
			return;
		half = (header.size - sizeof(header)) / 2;
		put_number(line, join(name, shape->name, "size"), header.size);
		memset(at, 0, offsetof(struct ib_uverbs_flow_spec_hdr, reserved));
		take_members(line, join(name, shape->name, "val"),
			     (struct buffer){at + sizeof(header), half}, shape->in);
		take_members(line, join(name, shape->name, "mask"),
			     (struct buffer){at + sizeof(header) + half, half}, shape->in);
	}
}

static void
take_members(struct line *line, const char *prefix, /* NOLINT(misc-no-recursion) */
	     struct buffer bytes, const struct member *member)
{
	for (; member != NULL && member->name != NULL; member++) {
		const size_t start = field_offset(member->field) / 8;
		const size_t end =
			(field_offset(member->field) + field_width(member->field) + 7) / 8;
		struct buffer rest;
		char name[NAME_SIZE];

		if (start >= bytes.length)
			continue;
		rest = (struct buffer){(uint8_t *)bytes.data + start, bytes.length - start};
		join(name, prefix, member->name);
		if (member->members != NULL)
			take_members(line, name, rest, member->members);
		else if (member->encoding == FLOW_SPECS)
			take_specs(line, rest);
		else if (member->encoding != BIG_ENDIAN_BITS && member->encoding != HOST_ORDER)
			take_words(line, name, rest, member->encoding);
		else if (end <= bytes.length)
			take_field(line, name, bytes.data, member);
	}
}

/*
 * Prints a struct's named fields. With "whole", also prints its other non-zero words, by bit
 * offset.
 */
static void
put_struct(struct line *line, const char *prefix, struct buffer bytes, const struct member *members,
	   bool whole)
{
	uint8_t *copy = must_realloc(NULL, bytes.length + 1);
	char name[NAME_SIZE], last[32];

	buffer_read(bytes, copy, bytes.length);
	take_members(line, prefix, (struct buffer){copy, bytes.length}, members);
	for (size_t at = 0; whole && at < bytes.length; at += WORD) {
		snprintf(last, sizeof(last), "unnamed_at_0x%zx", at * 8);
		take_bytes(line, join(name, prefix, last), copy + at,
			   bytes.length - at < WORD ? bytes.length - at : WORD);
	}
	free(copy);
}

static const struct attribute *
find_attribute(const struct line *line, uint16_t id)
{
	const struct attribute *attribute = line->call != NULL ? line->call->attributes : NULL;

	for (; attribute != NULL && attribute->name != NULL; attribute++)
		if (attribute->id == id)
			return attribute;
	return NULL;
}

static const struct member *
members_of(const struct line *line, const struct attribute *attribute)
{
	const bool mlx4 = line->request->context->nic->config->model->family == FAMILY_MLX4;

	if (attribute->members == mlx5_qp_members &&
	    attr_find(line->request, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE) != NULL)
		return mlx4 ? mlx4_rss_members : mlx5_rss_members;
	return mlx4 && attribute->mlx4_members != NULL ? attribute->mlx4_members
						       : attribute->members;
}

static void
put_input(struct line *line, const struct ib_uverbs_attr *attr)
{
	const struct attribute *attribute = find_attribute(line, attr->attr_id);
	const struct buffer bytes = attr_input(line->request, attr->attr_id);
	const enum role role = attribute != NULL ? attribute->role : INPUT;
	const struct member *members = attribute != NULL ? members_of(line, attribute) : NULL;
	char name[NAME_SIZE], selector[NAME_SIZE];

	if (attribute != NULL)
		join(name, attribute->name, "");
	else
		snprintf(name, sizeof(name), "attribute_0x%x", attr->attr_id);
	if (role == MAILBOX_IN) {
		put_number(line, "length", bytes.length);
		put_struct(line, "", bytes, line->shape ? line->shape->in : mailbox_header, true);
	} else if (role == COMMAND_IN) {
		put_struct(line, "", bytes, line->shape ? line->shape->in : NULL, true);
	} else if (role != INPUT && role != PROVIDER_IN && role != COMMAND_NUMBER) {
		return;
	} else if (members != NULL || bytes.length > sizeof(attr->data) || role == PROVIDER_IN) {
		put_struct(line, name, bytes, members, true);
	} else {
		/* A handle or a descriptor has no length. */
		put_number(line, name, bytes.length > 0 ? buffer_number(bytes) : attr->data);
	}
	if (attr->attr_data.enum_data.elem_id != 0)
		put_number(line, join(selector, name, "elem_id"),
			   attr->attr_data.enum_data.elem_id);
}

static void
put_output(struct line *line, const struct ib_uverbs_attr *attr, int ret)
{
	const struct attribute *attribute = find_attribute(line, attr->attr_id);
	const struct buffer bytes = {(void *)(uintptr_t)attr->data, attr->len};
	const bool written = attr->flags & UVERBS_ATTR_F_VALID_OUTPUT;

	if (attribute == NULL || (ret < 0 && (ret != -EREMOTEIO || attribute->role != MAILBOX_OUT)))
		return;
	if (attribute->role == NEW_HANDLE)
		put_number(line, attribute->name, attr->data);
	else if (!written || attribute->role == PROVIDER_OUT)
		return;
	else if (attribute->role == MAILBOX_OUT)
		put_struct(line, "", bytes, mailbox_reply, false);
	else if (attribute->role == COMMAND_OUT)
		put_struct(line, "", bytes, line->shape ? line->shape->out : NULL, false);
	else if (attribute->members != NULL)
		put_struct(line, attribute->name, bytes, attribute->members, false);
	else if (bytes.length <= sizeof(uint64_t))
		put_number(line, attribute->name, buffer_number(bytes));
}

static void
put_names(struct line *line)
{
	const struct ib_uverbs_ioctl_hdr *header = line->request->header;
	const struct call *call = calls;

	while (call->name != NULL &&
	       (call->object != header->object_id || call->method != header->method_id))
		call++;
	if (call->name == NULL) {
		fprintf(line->text, "\"call\":\"OBJECT_0x%x_METHOD_0x%x\"", header->object_id,
			header->method_id);
		return;
	}
	line->call = call;
	fprintf(line->text, "\"call\":\"%s\"", call->name);
	for (const struct attribute *attribute = call->attributes; attribute->name; attribute++) {
		const struct buffer bytes = attr_input(line->request, attribute->id);
		uint32_t number;

		if (attribute->role == MAILBOX_IN && bytes.length >= WORD) {
			number = get(bytes.data, IN_OPCODE);
			line->shape = find_shape(firmware_shapes, number);
		} else if (attribute->role == COMMAND_NUMBER) {
			number = buffer_number(bytes);
			line->shape = find_shape(command_shapes, number);
		} else {
			continue;
		}
		if (line->shape != NULL)
			fprintf(line->text, ",\"command\":\"%s\"", line->shape->name);
		else
			fprintf(line->text, ",\"command\":\"0x%x\"", number);
	}
}

/* One write, so that the lines of several processes do not mix. */
static void
append(const char *path, const char *text, size_t length)
{
	const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	const ssize_t written = fd < 0 ? -1 : write(fd, text, length);

	if (written != (ssize_t)length)
		shared->record_error = written < 0 ? -errno : -ENOSPC;
	if (fd >= 0)
		close(fd);
}

int
recorded_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header)
{
	const struct request request = {context, header};
	struct line line = {.request = &request, .separator = ""};
	const unsigned int count = uverbs_is_well_formed(header) ? header->num_attrs : 0;
	size_t length;
	char *text;
	int ret;

	if (*sim.config.record == '\0' || shared->record_error != 0)
		return uverbs_ioctl(context, header);
	line.text = open_memstream(&text, &length);
	if (line.text == NULL) {
		shared->record_error = -errno;
		return uverbs_ioctl(context, header);
	}
	fprintf(line.text, "{\"pid\":%d,\"device\":\"%s\",\"fd\":%d,", getpid(), context->nic->name,
		node_of(context)->fd);
	if (count == header->num_attrs)
		put_names(&line);
	else
		fputs("\"call\":\"MALFORMED\"", line.text);
	/* Print the inputs before the call, because a reply may overwrite an input. */
	fputs(",\"in\":{", line.text);
	for (unsigned int i = 0; i < count; i++)
		put_input(&line, &header->attrs[i]);
	ret = uverbs_ioctl(context, header);
	fputs("},\"out\":{", line.text);
	line.separator = "";
	for (unsigned int i = 0; i < count; i++)
		put_output(&line, &header->attrs[i], ret);
	fprintf(line.text, "},\"errno\":%d}\n", -ret);
	if (fclose(line.text) == 0)
		append(sim.config.record, text, length);
	else
		shared->record_error = -errno;
	free(text);
	return ret;
}
