/* SPDX-License-Identifier: BSD-3-Clause */

/* libmlxring_verbs in a program that has started EAL. The argument is "context" or "domain". */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_eal.h>

#include "rig.h"
#include "support/cases.h"
#include "support/leak.h"

static struct leak_counts baseline;
static struct mlxring_verbs *allocator;

static struct rig
begin(const struct mlxring_verbs_config *config)
{
	struct rig rig = rig_open();

	baseline = leak_baseline();
	if (strcmp(case_argument, "domain") == 0)
		CHECK_EQ(mlxring_verbs_attach_domain(rig.pd, config, &allocator, &rig.domain), 0);
	else
		CHECK_EQ(mlxring_verbs_attach(rig.context, config, &allocator), 0);
	return rig;
}

static void
end(struct rig *rig)
{
	struct leak_counts left;

	CHECK_EQ(mlxring_verbs_detach(allocator), 0);
	left = leak_since(&baseline);
	CHECK(left.memzones == 0 && left.heap_bytes == 0);
	rig_close(rig);
}

static size_t
buffers(void)
{
	struct mlxring_heap_stats stats;

	CHECK_EQ(mlxring_heap_stats(mlxring_verbs_heap(allocator), &stats), 0);
	return stats.buffers;
}

CASE(rings_lie_in_memzones)
{
	struct rig rig = begin(NULL);

	/* The second round gets the first one's memory. */
	for (int round = 0; round < 2; round++) {
		rig_create_queues(&rig);
		rig_check_memzones(rte_eal_has_hugepages() ? RTE_PGSIZE_2M : (size_t)getpagesize());
		CHECK_EQ(mlxring_verbs_detach(allocator), -EBUSY);
		rig_pass_traffic(&rig);
		rig_destroy_queues(&rig);
		CHECK_EQ(buffers(), 0);
	}
	end(&rig);
}

CASE(queue_fails_cleanly_without_memory)
{
	struct rig rig = begin(NULL);
	struct ibv_cq *cq;

	/* 256 MiB of entries, which is all that this EAL has. */
	CHECK(rig_cq(&rig, (1 << 22) - 1) == NULL);
	CHECK_EQ(buffers(), 0);
	cq = rig_cq(&rig, 63);
	CHECK(cq != NULL);
	CHECK_EQ(ibv_destroy_cq(cq), 0);
	end(&rig);
}

CASE(doorbell_page_outlives_its_queue)
{
	struct rig rig = begin(NULL);
	struct ibv_cq *first = rig_cq(&rig, 63), *second = rig_cq(&rig, 63);

	CHECK(first != NULL && second != NULL);
	CHECK_EQ(buffers(), 3);
	CHECK_EQ(ibv_destroy_cq(first), 0);
	CHECK_EQ(buffers(), 2);
	rig_create_queues(&rig);
	CHECK_EQ(ibv_destroy_cq(second), 0);
	rig_pass_traffic(&rig);
	rig_destroy_queues(&rig);
	end(&rig);
}

CASE(detaching_restores_the_provider)
{
	struct rig rig = begin(NULL);
	struct mlxring_verbs *second = NULL;

	CHECK_EQ(mlxring_verbs_attach(rig.context, NULL, &second), -EEXIST);
	CHECK(second == NULL);
	CHECK_EQ(mlxring_verbs_detach(allocator), 0);
	rig_create_queues(&rig);
	CHECK_EQ(leak_since(&baseline).memzones, 0);
	rig_pass_traffic(&rig);
	rig_destroy_queues(&rig);
	CHECK_EQ(mlxring_verbs_attach(rig.context, NULL, &allocator), 0);
	end(&rig);
}

CASE(mlx4_misuse_is_reported)
{
	const struct mlxring_verbs_config no_socket = {.socket = -2};
	struct rig rig = rig_open();
	struct ibv_cq *early;

	baseline = leak_baseline();
	CHECK_EQ(mlxring_verbs_attach_domain(rig.pd, NULL, &allocator, &rig.domain), -ENOTSUP);
	CHECK_EQ(mlxring_verbs_attach(rig.context, &no_socket, &allocator), -EINVAL);
	CHECK_EQ(mlxring_verbs_attach(NULL, NULL, &allocator), -EINVAL);
	CHECK_EQ(mlxring_verbs_detach(NULL), -EINVAL);
	CHECK_EQ(mlxring_verbs_start_eal(NULL), -EALREADY);
	early = rig_cq(&rig, 63);
	CHECK(early != NULL);
	CHECK_EQ(mlxring_verbs_attach(rig.context, NULL, &allocator), 0);
	CHECK_EQ(ibv_destroy_cq(early), 0);
	end(&rig);
}

/* The model has no reliable QPs, but libmlx5 asks for the ring before it learns that. */
CASE(large_alignment_is_left_to_the_provider)
{
	struct rig rig = begin(NULL);
	struct ibv_qp_init_attr attr = {.qp_type = IBV_QPT_RC,
					.cap = {.max_recv_wr = 16384, .max_recv_sge = 16}};

	attr.send_cq = attr.recv_cq = rig_cq(&rig, 63);
	CHECK(attr.send_cq != NULL);
	CHECK(ibv_create_qp(rig.domain, &attr) == NULL);
	CHECK_EQ(ibv_destroy_cq(attr.send_cq), 0);
	end(&rig);
}

static void
print_buffer(void *arg __rte_unused, const struct mlxring_segment_info *segment,
	     const struct mlxring_buf_info *buf)
{
	if (buf != NULL)
		fprintf(stderr, "buffer: %s, %s, %s\n", buf->owner, mlxring_kind_name(buf->kind),
			mlxring_memory_name(segment->memory));
}

/* The caller judges the list. */
CASE(buffers_are_listed)
{
	const struct mlxring_verbs_config config = {.heap.rules[MLXRING_SRQ].policy =
							    MLXRING_POLICY_CONTIG};
	struct rig rig = begin(&config);

	rig_create_queues(&rig);
	CHECK_EQ(mlxring_heap_walk(mlxring_verbs_heap(allocator), print_buffer, NULL), 0);
	rig_pass_traffic(&rig);
	rig_destroy_queues(&rig);
	end(&rig);
}
