/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's uverbs interface: ioctl methods, and the write commands that they can carry. */

#ifndef MLXSIM_UVERBS_H
#define MLXSIM_UVERBS_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "object.h"

#define COMPLETION_VECTORS 8
#define EXTENDED(command) ((command) | IB_USER_VERBS_CMD_FLAG_EXTENDED)

struct buffer {
	void *data;
	size_t length; /* 0 when it is absent */
};

struct request {
	struct context *context;
	struct ib_uverbs_ioctl_hdr *header;
};

/* Tables of these end with a NULL handler. */
struct method {
	uint16_t object;
	uint16_t id;
	int (*handler)(struct request *request);
};

/* A write command, however it arrived. Each direction has a core part and a provider part. */
struct command {
	struct context *context;
	struct buffer in;
	struct buffer out;
	struct buffer provider_in;
	struct buffer provider_out;
};

/* Tables of these end with a NULL handler. */
struct write_command {
	uint32_t number;
	int (*handler)(struct command *command);
};

extern const struct method common_methods[];
extern struct object_class pd_class;

static inline bool
uverbs_is_well_formed(const struct ib_uverbs_ioctl_hdr *header)
{
	return header->length == sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]);
}

int uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header);

/* Either side may be of an older, shorter version: these copy what fits and zero the rest. */
void buffer_read(struct buffer buffer, void *to, size_t length);
void buffer_write(struct buffer buffer, const void *from, size_t length);
uint64_t buffer_number(struct buffer buffer);

struct ib_uverbs_attr *attr_find(const struct request *request, uint16_t id);
struct buffer attr_input(const struct request *request, uint16_t id);
struct buffer attr_output(const struct request *request, uint16_t id);
/* An absent attribute reads as 0. */
uint64_t attr_number(const struct request *request, uint16_t id);
void attr_reply(const struct request *request, uint16_t id, const void *from, size_t length);
/* Returns a new handle or descriptor. */
void attr_reply_handle(const struct request *request, uint16_t id, uint64_t handle);
void *attr_object(const struct request *request, uint16_t id, uint16_t uverbs_type);
/* The provider's input and output of a method. */
struct command provider_parts(const struct request *request);

/* The RDMA core's part of the reply to GET_CONTEXT and QUERY_CONTEXT. */
void reply_core_support(const struct request *request, uint16_t vectors_id, uint16_t support_id);

/* The handler of every method that takes an object to destroy, and at most returns its events. */
int uverbs_destroy(struct request *request);

#endif
