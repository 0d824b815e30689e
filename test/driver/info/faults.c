/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Preloaded ahead of the model, this turns its kernel into that of a badly set up machine.
 * KERNEL_FAULT is "access", "cgroup", "devx", "infiniband", "no-port-query" or "steering".
 */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

static bool
fault_is(const char *name)
{
	const char *fault = getenv("KERNEL_FAULT");

	return fault != NULL && strcmp(fault, name) == 0;
}

int
open64(const char *path, int flags, ...)
{
	__typeof__(&open64) next = dlsym(RTLD_NEXT, "open64");
	mode_t mode = 0;
	va_list args;

	if ((fault_is("access") || fault_is("cgroup")) &&
	    strstr(path, "/dev/infiniband/") == path) {
		errno = fault_is("cgroup") ? EPERM : EACCES;
		return -1;
	}
	va_start(args, flags);
	if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(args, mode_t);
	va_end(args);
	return next(path, flags, mode);
}

int open(const char *path, int flags, ...) __attribute__((alias("open64")));

static void *
payload(struct ib_uverbs_ioctl_hdr *header, uint16_t id)
{
	for (struct ib_uverbs_attr *attr = header->attrs; attr < header->attrs + header->num_attrs;
	     attr++)
		if (attr->attr_id == id)
			return attr->len <= sizeof(attr->data) ? (void *)&attr->data
							       : (void *)(uintptr_t)attr->data;
	return NULL;
}

/* Returns an attribute of the request if it carries this write command. */
static void *
command_part(struct ib_uverbs_ioctl_hdr *header, uint32_t command, uint16_t id)
{
	const uint32_t *invoked;

	if (header->object_id != UVERBS_OBJECT_DEVICE ||
	    header->method_id != UVERBS_METHOD_INVOKE_WRITE)
		return NULL;
	invoked = payload(header, UVERBS_ATTR_WRITE_CMD);
	return invoked != NULL && *invoked == command ? payload(header, id) : NULL;
}

static void *
method_part(struct ib_uverbs_ioctl_hdr *header, uint16_t method, uint16_t id)
{
	return header->object_id == UVERBS_OBJECT_DEVICE && header->method_id == method
		       ? payload(header, id)
		       : NULL;
}

static bool
asks_for_devx(struct ib_uverbs_ioctl_hdr *header)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 *request =
		method_part(header, UVERBS_METHOD_GET_CONTEXT, UVERBS_ATTR_UHW_IN);

	if (request == NULL)
		request = command_part(header, IB_USER_VERBS_CMD_GET_CONTEXT, UVERBS_ATTR_UHW_IN);
	return request != NULL && (request->flags & MLX5_IB_ALLOC_UCTX_DEVX) != 0;
}

static void
spoil_reply(struct ib_uverbs_ioctl_hdr *header)
{
	struct ib_uverbs_query_port_resp *port =
		method_part(header, UVERBS_METHOD_QUERY_PORT, UVERBS_ATTR_QUERY_PORT_RESP);
	struct ib_uverbs_query_device_resp *device = command_part(
		header, IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE,
		UVERBS_ATTR_CORE_OUT);

	if (port == NULL)
		port = command_part(header, IB_USER_VERBS_CMD_QUERY_PORT, UVERBS_ATTR_CORE_OUT);
	if (port != NULL && fault_is("infiniband"))
		port->link_layer = IBV_LINK_LAYER_INFINIBAND;
	if (device != NULL && fault_is("steering"))
		device->device_cap_flags &= ~(uint32_t)IBV_DEVICE_MANAGED_FLOW_STEERING;
}

int
ioctl(int fd, unsigned long request, ...)
{
	__typeof__(&ioctl) next = dlsym(RTLD_NEXT, "ioctl");
	va_list args;
	void *argument;
	int ret;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (request == RDMA_VERBS_IOCTL && fault_is("devx") && asks_for_devx(argument)) {
		errno = EINVAL;
		return -1;
	}
	if (request == RDMA_VERBS_IOCTL && fault_is("no-port-query") &&
	    method_part(argument, MLX5_IB_METHOD_QUERY_PORT, MLX5_IB_ATTR_QUERY_PORT) != NULL) {
		errno = EPROTONOSUPPORT;
		return -1;
	}
	ret = next(fd, request, argument);
	if (request == RDMA_VERBS_IOCTL && ret == 0)
		spoil_reply(argument);
	return ret;
}
