/* SPDX-License-Identifier: BSD-3-Clause */

/* The uverbs methods and commands that every family has. */

#include <endian.h>
#include <errno.h>
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <unistd.h>

#include "device/core/rules.h"
#include "device/wire/peer.h"
#include "device/wire/wire.h"
#include "events.h"
#include "preload/netdev/physical.h"
#include "preload/process/caller.h"
#include "preload/process/pin.h"

#define DMABUF_ACCESS                                                     \
	(IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_REMOTE_READ |    \
	 IB_UVERBS_ACCESS_REMOTE_WRITE | IB_UVERBS_ACCESS_REMOTE_ATOMIC | \
	 IB_UVERBS_ACCESS_RELAXED_ORDERING)

/* InfiniBand's PortInfo codes, which the kernel's uapi headers leave out. */
enum {
	PORT_DOWN = 1,
	PORT_ACTIVE = 4,
	PHYS_DISABLED = 3,
	PHYS_LINK_UP = 5,
	MTU_1024 = 3,
	MTU_4096 = 5,
	WIDTH_1X = 1,
	WIDTH_4X = 2,
	WIDTH_8X = 4,
	WIDTH_2X = 16,
	SPEED_10_GBPS = 4,
	SPEED_25_GBPS = 32,
	LINK_LAYER_INFINIBAND = 1,
	LINK_LAYER_ETHERNET = 2,
};

static int
query_device(struct verbs_command *command)
{
	const struct nic *nic = command->context->nic;
	const uint16_t *firmware = nic->config->model->firmware;
	struct ib_uverbs_ex_query_device_resp reply = {
		.base.fw_ver = (uint64_t)firmware[0] << 32 | firmware[1] << 16 | firmware[2],
		.base.node_guid = htobe64(nic_guid(nic->index)),
		.base.sys_image_guid = htobe64(nic_guid(nic->config->card)),
		.base.max_mr_size = UINT64_MAX,
		.base.page_size_cap = ~UINT64_C(0xfff),
		.base.vendor_id = 0x02c9,
		.base.vendor_part_id = nic->config->pci_device,
		.base.max_mr = mr_class.limit,
		.base.max_pd = pd_class.limit,
		.base.phys_port_cnt = nic_verbs_ports(nic->config),
		.response_length = sizeof(reply),
	};
	const struct buffer out = command->out;
	int ret;

	if (out.length < sizeof(reply.base))
		/* Libibverbs provokes this error to learn that ioctl() carries commands. */
		return -ENOSPC;
	if (out.length < sizeof(reply))
		reply.response_length = out.length;
	command->out = (struct buffer){&reply, sizeof(reply)};
	ret = ib_of(command->context)->query_device(command);
	buffer_write(out, &reply, sizeof(reply));
	return ret;
}

static int
alloc_pd(struct verbs_command *command)
{
	/*
	 * The cable is connected only with the first PD. Otherwise a program that only queries the
	 * adapter would count the cable's frames a second time.
	 */
	const int ret = sim.config.wire == WIRE_NETDEV ? peer_connect(command->context->nic) : 0;
	struct ib_uverbs_alloc_pd_resp reply;
	const struct object *pd;

	if (ret < 0)
		return ret;
	pd = object_create(command->context, &pd_class);
	if (pd == NULL)
		return -ENOMEM;
	reply.pd_handle = pd->handle;
	buffer_write(command->out, &reply, sizeof(reply));
	return ib_of(command->context)->alloc_pd(command, pd->number);
}

static void
make_key(struct registration *mr, struct object *pd, uint64_t iova)
{
	mr->iova = iova;
	mr->size = mr->span.end - mr->span.start;
	/* A key is the MR's number, followed by a byte that differs between MRs. */
	mr->key = mr->base.number << 8 | (uint8_t)(mr->base.number * 37);
	mr->pd = pd;
	object_use(&mr->base, pd);
}

int
uverbs_reg_dmabuf_mr(struct request *request)
{
	struct object *pd =
		attr_object(request, UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, UVERBS_OBJECT_PD);
	const uint64_t offset = attr_number(request, UVERBS_ATTR_REG_DMABUF_MR_OFFSET);
	const uint64_t iova = attr_number(request, UVERBS_ATTR_REG_DMABUF_MR_IOVA);
	const uint32_t access = attr_number(request, UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS);
	struct registration *mr;
	int ret;

	if (pd == NULL)
		return refuse(ENOENT, "REG_DMABUF_MR with an unknown PD");
	if ((offset ^ iova) % getpagesize() != 0)
		return refuse(EINVAL, "REG_DMABUF_MR whose offset and IOVA differ within a page");
	if (access & ~DMABUF_ACCESS)
		return refuse(EINVAL, "REG_DMABUF_MR with access flags %#x", access);
	ret = memory_register_dmabuf(request->context, &mr_class,
				     (int)attr_number(request, UVERBS_ATTR_REG_DMABUF_MR_FD),
				     offset, attr_number(request, UVERBS_ATTR_REG_DMABUF_MR_LENGTH),
				     access, &mr);
	if (ret < 0)
		return ret;
	make_key(mr, pd, iova);
	attr_reply_handle(request, UVERBS_ATTR_REG_DMABUF_MR_HANDLE, mr->base.handle);
	attr_reply(request, UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, &mr->key, sizeof(mr->key));
	attr_reply(request, UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, &mr->key, sizeof(mr->key));
	return 0;
}

static int
reg_mr(struct verbs_command *command)
{
	struct ib_uverbs_reg_mr_resp reply;
	struct ib_uverbs_reg_mr in;
	struct registration *mr;
	struct object *pd;
	int ret;

	buffer_read(command->in, &in, sizeof(in));
	pd = object_by_handle(command->context, UVERBS_OBJECT_PD, in.pd_handle);
	if (pd == NULL)
		return refuse(EINVAL, "REG_MR with an unknown PD");
	if ((in.start ^ in.hca_va) % getpagesize() != 0)
		return refuse(EINVAL, "REG_MR whose address and IOVA differ within a page");
	ret = memory_register(command->context, &mr_class, in.start, in.length, in.access_flags,
			      &mr);
	if (ret < 0)
		return ret;
	make_key(mr, pd, in.hca_va);
	reply.mr_handle = mr->base.handle;
	reply.lkey = reply.rkey = mr->key;
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}

static int
run_family_command(struct verbs_command *command, uint32_t number)
{
	const struct write_command *entry = ib_of(command->context)->commands;

	for (; entry->handler != NULL; entry++)
		if (entry->number == number)
			return entry->handler(command);
	return refuse(EOPNOTSUPP, "uverbs command %#x is not modelled", number);
}

static int
run_command(struct verbs_command *command, uint32_t number)
{
	if (number == IB_USER_VERBS_CMD_QUERY_DEVICE ||
	    number == EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE))
		return query_device(command);
	if (!command->context->ready)
		return refuse(EINVAL, "command before GET_CONTEXT");
	switch (number) {
	case IB_USER_VERBS_CMD_ALLOC_PD:
		return alloc_pd(command);
	case IB_USER_VERBS_CMD_REG_MR:
		return reg_mr(command);
	default:
		return run_family_command(command, number);
	}
}

static int
invoke_write(struct request *request)
{
	struct verbs_command command = provider_parts(request);

	command.in = attr_input(request, UVERBS_ATTR_CORE_IN);
	command.out = attr_output(request, UVERBS_ATTR_CORE_OUT);
	return run_command(&command, attr_number(request, UVERBS_ATTR_WRITE_CMD));
}

void
reply_core_support(const struct request *request, uint16_t vectors_id, uint16_t support_id)
{
	const uint64_t support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
	const uint32_t vectors = COMPLETION_VECTORS;

	attr_reply(request, vectors_id, &vectors, sizeof(vectors));
	attr_reply(request, support_id, &support, sizeof(support));
}

static int
get_context(struct request *request)
{
	struct verbs_command command = provider_parts(request);
	struct context *context = request->context;
	int ret;

	if (context->ready)
		return refuse(EINVAL, "second GET_CONTEXT on one descriptor");
	reply_core_support(request, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS,
			   UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT);
	context->raw = caller_is_capable(CAP_NET_RAW);
	ret = ib_of(context)->get_context(&command);
	context->ready = ret == 0;
	return ret;
}

/* Verbs has a bit for lanes of 25 Gb/s, and the next ones for twice and four times that. */
static unsigned int
lane_speed(unsigned int megabits)
{
	return megabits >= 25000 ? SPEED_25_GBPS * (megabits / 25000) : SPEED_10_GBPS;
}

static int
query_port(struct request *request)
{
	static const uint8_t widths[] = {
		[1] = WIDTH_1X, [2] = WIDTH_2X, [4] = WIDTH_4X, [8] = WIDTH_8X};
	const uint64_t asked = attr_number(request, UVERBS_ATTR_QUERY_PORT_PORT_NUM);
	const struct nic *nic = request->context->nic;
	const bool exists = nic_has_verbs_port(nic, asked);
	const unsigned int port = nic->config->switchdev ? 1 : asked;
	const bool ib = exists && nic_port_is_ib(nic->config, port);
	const bool up = exists && wire_has_link(nic, port);
	const struct link_facts *mode = physical_mode(wire_end(nic, exists ? port : 1));
	const struct ib_uverbs_query_port_resp_ex reply = {
		.legacy_resp.max_msg_sz = 1 << 30,
		.legacy_resp.state = up ? PORT_ACTIVE : PORT_DOWN,
		.legacy_resp.phys_state = up ? PHYS_LINK_UP : PHYS_DISABLED,
		.legacy_resp.max_mtu = MTU_4096,
		.legacy_resp.active_mtu = MTU_1024,
		.legacy_resp.active_width = widths[mode->lanes],
		.legacy_resp.active_speed = lane_speed(mode->speed / mode->lanes),
		.legacy_resp.link_layer = ib ? LINK_LAYER_INFINIBAND : LINK_LAYER_ETHERNET,
	};

	if (!exists)
		return refuse(EINVAL, "QUERY_PORT of a port that the adapter lacks");
	attr_reply(request, UVERBS_ATTR_QUERY_PORT_RESP, &reply, sizeof(reply));
	return 0;
}

static int
alloc_async_event(struct request *request)
{
	const int fd = events_open(request->context);

	if (fd < 0)
		return fd;
	attr_reply_handle(request, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, fd);
	return 0;
}

/*
 * In each destroying method, the handle is the attribute with the lowest id. The count of events,
 * if the method returns one, has the next id.
 */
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

const struct method common_methods[] = {
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, invoke_write},
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, get_context},
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, query_port},
	{UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC, alloc_async_event},
	{UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_RWQ_IND_TBL, UVERBS_METHOD_RWQ_IND_TBL_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_FLOW, UVERBS_METHOD_FLOW_DESTROY, uverbs_destroy},
	{0},
};
