/* SPDX-License-Identifier: BSD-3-Clause */

/* Doorbell pages. They are plain shared memory, which the model polls and clears. */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "queues.h"

/* Linux hands out mapping offsets from this page on. net_mlx5 reads a meaning into lower ones. */
#define FIRST_MAPPING_PAGE 0x900
#define UARS_PER_CONTEXT 512

#define CQ_DOORBELL 0x20
/* Each half of each BlueFlame register takes a doorbell. */
#define FIRST_DOORBELL 0x800
#define DOORBELL_SPACING (1 << LOG_BLUEFLAME_SIZE >> 1)

static void
uar_release(struct object *object)
{
	struct uar *uar = (struct uar *)object;

	if (uar->page != NULL)
		munmap(uar->page, getpagesize());
}

struct object_class uar_class = {
	.name = "UAR",
	.uverbs_type = MLX5_IB_OBJECT_UAR,
	.size = sizeof(struct uar),
	.first_number = 0x8000, /* A verbs CQ names its UAR in 16 bits. */
	.limit = 0x8000,
	.release = uar_release,
};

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
 * libmlx5 frees its UARs just before it closes a context, whatever is left in it. That is legal,
 * so a page in use stays, to be reaped with its users.
 */
int
uar_destroy(struct request *request)
{
	const struct object *uar =
		attr_object(request, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, MLX5_IB_OBJECT_UAR);

	return uar != NULL && uar->users > 0 ? 0 : uverbs_destroy(request);
}

static void
ring_sq(struct uar *uar, uint64_t doorbell)
{
	const uint32_t number = get((const uint8_t *)&doorbell, CTRL_SQ);
	bool found = false;
	struct sq *sq;

	uar->base.nic->counters.doorbells++;
	OBJECT_FOREACH(sq, uar->base.nic, &sq_class) {
		if (sq->uar != uar)
			continue;
		found |= sq->base.number == number;
		sq_doorbell(sq, sq->base.number == number);
	}
	if (!found)
		rule_broken(RULE_BAD_DOORBELL, &uar->base, "no SQ %#x uses this page", number);
}

static void
ring_cq(struct uar *uar, uint64_t word)
{
	const uint8_t *doorbell = (const uint8_t *)&word;
	const uint32_t number = get(doorbell, ARM_CQ);
	bool found = false;
	struct cq *cq;

	OBJECT_FOREACH(cq, uar->base.nic, &cq_class) {
		if (cq->uar != uar)
			continue;
		found |= cq->base.number == number;
		arm_doorbell(cq, cq->base.number == number ? doorbell : NULL);
	}
	if (!found)
		rule_broken(RULE_BAD_DOORBELL, &uar->base, "no CQ %#x uses this page", number);
}

static void
collect(struct uar *uar, unsigned int at, void (*ring)(struct uar *uar, uint64_t doorbell))
{
	uint64_t *word = (uint64_t *)(uar->page + at);

	/* The acquire orders the doorbell records after the doorbell. */
	if (__atomic_load_n(word, __ATOMIC_RELAXED) != 0)
		ring(uar, __atomic_exchange_n(word, 0, __ATOMIC_ACQUIRE));
}

void
uar_collect(struct uar *uar)
{
	collect(uar, CQ_DOORBELL, ring_cq);
	for (unsigned int at = FIRST_DOORBELL; at < ADAPTER_PAGE; at += DOORBELL_SPACING)
		collect(uar, at, ring_sq);
}
