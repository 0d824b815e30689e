/* SPDX-License-Identifier: BSD-3-Clause */

/* Giving a program its doorbell pages, which are parts of the device node. */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "methods.h"

/* Linux hands out mapping offsets from this page on. net_mlx5 reads a meaning into lower ones. */
#define FIRST_MAPPING_PAGE 0x900
#define UARS_PER_CONTEXT 512

static unsigned int
free_slot(const struct context *context)
{
	bool taken[UARS_PER_CONTEXT + 1] = {false};
	unsigned int slot = 0;
	struct uar *uar;

	OBJECT_FOREACH(uar, context->nic, &uar_class)
		if (uar->base.context == context)
			taken[uar->slot] = true;
	while (taken[slot])
		slot++;
	return slot;
}

int
uar_alloc(struct request *request)
{
	struct context *context = request->context;
	const unsigned int slot = free_slot(context);
	const uint32_t length = getpagesize();
	const uint64_t offset = (uint64_t)(FIRST_MAPPING_PAGE + slot) * length;
	struct uar *uar;
	void *page;

	if (attr_number(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE) > MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC)
		return refuse(EOPNOTSUPP, "unknown type of UAR");
	if (slot == UARS_PER_CONTEXT)
		return refuse(ENOMEM, "a context has at most %u UARs", UARS_PER_CONTEXT);
	page = context_map(context, FIRST_MAPPING_PAGE + UARS_PER_CONTEXT,
			   FIRST_MAPPING_PAGE + slot, 1);
	if (page == NULL)
		return refuse(errno, "cannot map a UAR");
	uar = object_create(context, &uar_class);
	if (uar == NULL) {
		munmap(page, length);
		return -ENOMEM;
	}
	uar->page = memset(page, 0, length);
	uar->slot = slot;
	attr_reply_handle(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, uar->base.handle);
	attr_reply(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset, sizeof(offset));
	attr_reply(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, &length, sizeof(length));
	attr_reply(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, &uar->base.number,
		   sizeof(uar->base.number));
	return 0;
}

/*
 * libmlx5 frees its UARs just before it closes a context, even if queues still use them. That is
 * legal, so a UAR in use stays until the context closes.
 */
int
uar_destroy(struct request *request)
{
	const struct object *uar =
		attr_object(request, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, MLX5_IB_OBJECT_UAR);

	return uar != NULL && uar->users > 0 ? 0 : uverbs_destroy(request);
}

void
uar_unmap(struct uar *uar)
{
	munmap(uar->page, getpagesize());
}
