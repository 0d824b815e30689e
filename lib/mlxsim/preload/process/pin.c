/* SPDX-License-Identifier: BSD-3-Clause */

#include "pin.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "caller.h"
#include "device/core/rules.h"
#include "dmabuf.h"
#include "gpu.h"

#define RING_ALIGNMENT 4096
#define ACCESS_NEEDING_LOCAL_WRITE (IB_UVERBS_ACCESS_REMOTE_WRITE | IB_UVERBS_ACCESS_REMOTE_ATOMIC)
#define ACCESS_THAT_WRITES (IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_MW_BIND)
#define ACCESS_SUPPORTED                                                                  \
	(ACCESS_THAT_WRITES | ACCESS_NEEDING_LOCAL_WRITE | IB_UVERBS_ACCESS_REMOTE_READ | \
	 IB_UVERBS_ACCESS_ZERO_BASED | IB_UVERBS_ACCESS_HUGETLB | IB_UVERBS_ACCESS_OPTIONAL_RANGE)

static struct object_class pin_class = {
	.name = "pinned buffer",
	.size = sizeof(struct registration),
	.first_number = 1,
	.limit = 1 << 23,
	.implicit = true,
	.release = memory_release,
};

static struct span
whole_pages(struct span span)
{
	const uintptr_t mask = getpagesize() - 1;

	return (struct span){span.start & ~mask, (span.end + mask) & ~mask};
}

/* Walks the registrations of all adapters, starting from NULL. */
static struct registration *
next_registration(const struct registration *previous)
{
	unsigned int nic = previous != NULL ? previous->base.nic->index : 0;
	struct object *object = previous != NULL ? LIST_NEXT(&previous->base, link)
						 : LIST_FIRST(&sim.nics[0].objects);

	for (;;) {
		for (; object != NULL; object = LIST_NEXT(object, link))
			if (object->class->release == memory_release)
				return (struct registration *)object;
		if (++nic >= sim.config.nic_count)
			return NULL;
		object = LIST_FIRST(&sim.nics[nic].objects);
	}
}

/* As in Linux, a page counts once for each registration that covers it, unless in a dma-buf. */
static int
check_lock_limit(struct span pages)
{
	uint64_t pinned = pages.end - pages.start;
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

	if (!caller_is_capable(CAP_IPC_LOCK))
		getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == 0)
		return refuse(EPERM, "registration with RLIMIT_MEMLOCK 0 and no CAP_IPC_LOCK");
	if (pinned == 0 || pinned / getpagesize() > UINT32_MAX)
		return refuse(EINVAL, "registration of %" PRIu64 " bytes", pinned);
	if (limit.rlim_cur == RLIM_INFINITY)
		return 0;
	for (struct registration *r = next_registration(NULL); r != NULL; r = next_registration(r))
		if (r->backing == NULL)
			pinned += whole_pages(r->span).end - whole_pages(r->span).start;
	if (pinned > limit.rlim_cur)
		return refuse(ENOMEM, "%" PRIu64 " pinned bytes exceed RLIMIT_MEMLOCK", pinned);
	return 0;
}

/*
 * Every page must be accessible. A dma-buf's mapping is refused too: a heap maps its buffers by
 * page frame, and Linux cannot pin such a mapping.
 */
static int
check_mapped(struct span pages, bool writable)
{
	FILE *maps = fopen(MAPS_PATH, "re");
	uintptr_t covered = pages.start;
	struct mapping map;

	if (maps == NULL)
		return refuse(errno, "cannot read " MAPS_PATH);
	while (covered < pages.end && maps_next(maps, &map)) {
		if (map.end <= covered)
			continue;
		if (map.start > covered || !map.readable || (writable && !map.writable) ||
		    is_dmabuf_mapping(&map))
			break;
		covered = map.end;
	}
	fclose(maps);
	if (covered < pages.end)
		return refuse(EFAULT, "registration of inaccessible memory at %#" PRIxPTR, covered);
	return 0;
}

static int
check_access(uint32_t access)
{
	if ((access & ~ACCESS_SUPPORTED) ||
	    ((access & ACCESS_NEEDING_LOCAL_WRITE) && !(access & IB_UVERBS_ACCESS_LOCAL_WRITE)))
		return refuse(EINVAL, "registration with access flags %#x", access);
	return 0;
}

int
memory_register(struct context *context, struct object_class *class, uint64_t addr, uint64_t length,
		uint32_t access, struct registration **result)
{
	const bool writable = access & IB_UVERBS_ACCESS_LOCAL_WRITE;
	struct span span = {addr, addr + length};
	const struct span pages = whole_pages(span);
	int ret = check_access(access);

	if (ret < 0)
		return ret;
	if (span.end < span.start || pages.end < span.end)
		return refuse(EINVAL, "registration of %" PRIu64 " bytes", length);
	ret = check_lock_limit(pages);
	if (ret == 0 && !(class == &mr_class && gpu_claim(&span)))
		ret = check_mapped(pages, access & ACCESS_THAT_WRITES);
	if (ret < 0)
		return ret;
	if (length == 0)
		return refuse(EINVAL, "registration of no bytes");
	*result = object_create(context, class);
	if (*result == NULL)
		return -ENOMEM;
	(*result)->span = span;
	(*result)->writable = writable;
	return 0;
}

int
memory_register_dmabuf(struct context *context, struct object_class *class, int fd, uint64_t offset,
		       uint64_t length, uint32_t access, struct registration **result)
{
	struct dmabuf_view *view = NULL;
	uintptr_t addr = 0;
	int ret = check_access(access);

	if (ret == 0)
		ret = dmabuf_attach(fd, offset, length, &view, &addr);
	if (ret < 0)
		return ret;
	*result = object_create(context, class);
	if (*result == NULL) {
		dmabuf_detach(view);
		return -ENOMEM;
	}
	(*result)->span = (struct span){addr, addr + length};
	(*result)->writable = access & IB_UVERBS_ACCESS_LOCAL_WRITE;
	(*result)->backing = view;
	return 0;
}

static int
check_alignment(const struct object *queue, const char *what, uint64_t addr, size_t alignment)
{
	if (addr % alignment == 0)
		return 0;
	rule_broken(RULE_MISALIGNED, queue, "the %s at %#" PRIx64 " is not on %zu bytes", what,
		    addr, alignment);
	return -EINVAL;
}

static int
pin(struct registration **result, struct object *queue, struct span span)
{
	return memory_register(queue->context, &pin_class, span.start, span.end - span.start,
			       IB_UVERBS_ACCESS_LOCAL_WRITE, result);
}

/*
 * Linux gives the adapter a ring's pages without an offset, and does not check the alignment
 * itself.
 */
int
window_pin_ring(struct window *window, struct object *queue, uint64_t addr, size_t length)
{
	struct registration *pinned = NULL;
	int ret = check_alignment(queue, "ring", addr, RING_ALIGNMENT);

	if (ret == 0)
		ret = pin(&pinned, queue, (struct span){addr, addr + length});
	if (pinned == NULL)
		return ret;
	object_use(queue, &pinned->base);
	*window = (struct window){pinned, (uint8_t *)(uintptr_t)addr, length};
	return 0;
}

/*
 * As in Linux, a context pins each page of doorbell records once, and finds the page by its
 * address.
 */
int
window_pin_dbrec(struct window *window, struct object *queue, uint64_t addr, size_t length)
{
	const struct span page = whole_pages((struct span){addr, addr + length});
	struct registration *pinned;
	int ret = check_alignment(queue, "doorbell record", addr, length);

	if (ret < 0)
		return ret;
	OBJECT_FOREACH(pinned, queue->nic, &pin_class)
		if (pinned->base.context == queue->context && pinned->span.start == page.start &&
		    pinned->span.end == page.end)
			break;
	if (pinned == NULL)
		ret = pin(&pinned, queue, page);
	if (pinned == NULL)
		return ret;
	object_use(queue, &pinned->base);
	*window = (struct window){pinned, (uint8_t *)(uintptr_t)addr, length};
	return 0;
}

/* The backing of a registration is the view of its dma-buf, if it has one. */
void
memory_unpin(struct object *object)
{
	const struct registration *registration = (const struct registration *)object;

	if (object->class->release == memory_release && registration->backing != NULL)
		dmabuf_detach(registration->backing);
}

/* The device runs in the program's process, so a span holds addresses that it can use. */
uint8_t *
memory_dma_address(const struct registration *memory, uint64_t offset)
{
	return (uint8_t *)(memory->span.start + offset);
}

static void
add_hole(struct registration *registration, struct span hole)
{
	for (unsigned int i = 0; i < registration->hole_count; i++)
		if (registration->holes[i].start <= hole.start &&
		    hole.end <= registration->holes[i].end)
			return;
	registration->holes =
		must_realloc(registration->holes, (registration->hole_count + 1) * sizeof(hole));
	registration->holes[registration->hole_count++] = hole;
}

/*
 * Only the unmapped pages go stale, since net_mlx5 goes on using an MR after EAL frees a part of
 * it.
 */
void
memory_unmapped(const void *addr, size_t length)
{
	const struct span hole =
		whole_pages((struct span){(uintptr_t)addr, (uintptr_t)addr + length});

	for (struct registration *r = next_registration(NULL); r != NULL; r = next_registration(r))
		if (spans_overlap(r->span, hole))
			add_hole(r, hole);
}
