/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The kernel's uverbs interface: ioctl methods, and the write commands that they can carry.
 *
 * The kernel's checks give the kernel's errors, and break no rule:
 * - EPERM for a flow rule or a raw-packet QP without CAP_NET_RAW.
 * - ENOMEM for registering past RLIMIT_MEMLOCK without CAP_IPC_LOCK, or EPERM if that limit is 0.
 * - EFAULT for registering memory that is not mapped, or not writable when that is asked for.
 * - EINVAL for a umem with an access flag that is only for MRs, or with no suitable page size; for
 *   a DevX command about an object with a vhca_tunnel_id; and for an mlx5 rule whose value has bits
 *   outside its mask.
 * - ENOMEM for a flow rule at a priority above 15 on mlx5, and EINVAL for one above 4,095 on mlx4.
 */

#ifndef MLXSIM_PRELOAD_UVERBS_UVERBS_H
#define MLXSIM_PRELOAD_UVERBS_UVERBS_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "device/core/object.h"
#include "preload/process/node.h"

#define EXTENDED(command) ((command) | IB_USER_VERBS_CMD_FLAG_EXTENDED)

struct buffer {
	void *data;
	size_t length; /* 0 if the buffer is absent */
};

struct request {
	struct context *context;
	struct ib_uverbs_ioctl_hdr *header;
};

/* A table of these ends with a NULL handler. */
struct method {
	uint16_t object;
	uint16_t id;
	int (*handler)(struct request *request);
};

/* A verbs command. Its input and its output each have a core part and a provider part. */
struct verbs_command {
	struct context *context;
	struct buffer in;
	struct buffer out;
	struct buffer provider_in;
	struct buffer provider_out;
};

/* A table of these ends with a NULL handler. */
struct write_command {
	uint32_t number;
	int (*handler)(struct verbs_command *command);
};

/* What differs between the two kernel drivers, mlx4_ib and mlx5_ib. */
struct ib_family {
	const struct method *methods; /* These add to common_methods, or replace some. */
	const struct write_command *commands; /* These add to the commands of verbs.c. */

	/* Each finishes a common command, whose core reply is filled in already. */
	int (*get_context)(struct verbs_command *command);
	int (*query_device)(struct verbs_command *command);
	int (*alloc_pd)(struct verbs_command *command, uint32_t number);
	/* Undoes get_context(), once the context has no objects left. */
	void (*put_context)(struct context *context);
	/* Frees what the kernel driver keeps for an object that is being destroyed. */
	void (*put_object)(struct object *object);
	/* Passes an event of the device on to the program. */
	void (*event)(struct object *object, enum object_event event);
	/* Optional. The program has mapped a part of the device node. */
	void (*mapped)(struct context *context, void *addr, uint64_t offset);
};

extern const struct method common_methods[];

static inline const struct ib_family *
ib_of(const struct context *context)
{
	return node_of(context)->ib;
}

static inline bool
nic_has_verbs_port(const struct nic *nic, uint64_t port)
{
	return port >= 1 && port <= nic_verbs_ports(nic->config);
}

static inline bool
uverbs_is_well_formed(const struct ib_uverbs_ioctl_hdr *header)
{
	return header->length == sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]);
}

/*
 * The program's struct or ours may be the shorter version, so these copy what fits and zero the
 * rest.
 */
void buffer_read(struct buffer buffer, void *to, size_t length);
void buffer_write(struct buffer buffer, const void *from, size_t length);
uint64_t buffer_number(struct buffer buffer);

struct ib_uverbs_attr *attr_find(const struct request *request, uint16_t id);
struct buffer attr_input(const struct request *request, uint16_t id);
struct buffer attr_output(const struct request *request, uint16_t id);
/* An absent attribute reads as 0. */
uint64_t attr_number(const struct request *request, uint16_t id);
void attr_reply(const struct request *request, uint16_t id, const void *from, size_t length);
/* Gives the program a new handle or descriptor. */
void attr_reply_handle(const struct request *request, uint16_t id, uint64_t handle);
/* Both return NULL unless the context has such an object. */
void *object_by_handle(const struct context *context, uint16_t uverbs_type, uint64_t handle);
void *attr_object(const struct request *request, uint16_t id, uint16_t uverbs_type);
/* The provider's input and output of a method. */
struct verbs_command provider_parts(const struct request *request);

/* The RDMA core's part of the reply to GET_CONTEXT and QUERY_CONTEXT. */
void reply_core_support(const struct request *request, uint16_t vectors_id, uint16_t support_id);

/*
 * The handler of each method that only destroys an object, and perhaps returns its count of events.
 */
int uverbs_destroy(struct request *request);
/* For a family whose kernel driver can register a dma-buf. */
int uverbs_reg_dmabuf_mr(struct request *request);

#endif
