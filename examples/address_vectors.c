/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builds an address vector for each argument, in slot pages that are registered with the first RDMA
 * device, and prints its key, its slot and its bytes. No ConnectX reads this format; it stands for
 * any small record that a device fetches by key and address.
 */

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mlxring_slots.h>
#include <mlxring_verbs.h>
#include <rte_eal.h>
#include <rte_memory.h>

#include "mthca_av.h"

static void
check(int status, const char *action)
{
	if (status != 0)
		errx(EXIT_FAILURE, "cannot %s: %s", action, strerror(abs(status)));
}

static int
register_page(void *pd, void *addr, size_t size, uint32_t *key, void **cookie)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, addr, size, 0);

	if (mr == NULL)
		return -errno;
	*key = mr->lkey;
	*cookie = mr;
	return 0;
}

static int
deregister_page(void *pd __rte_unused, void *mr)
{
	return -ibv_dereg_mr(mr);
}

static struct ibv_pd *
open_first_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context;
	struct ibv_pd *pd;

	if (devices == NULL || devices[0] == NULL)
		errx(EXIT_FAILURE, "no RDMA device; load ib_uverbs, or run under mlxsim");
	context = ibv_open_device(devices[0]);
	pd = context != NULL ? ibv_alloc_pd(context) : NULL;
	if (pd == NULL)
		err(EXIT_FAILURE, "cannot use %s", devices[0]->name);
	ibv_free_device_list(devices);
	return pd;
}

static void
print(const struct mlxring_slot *slot)
{
	printf("%#x %u ", slot->key, slot->index);
	for (size_t i = 0; i < sizeof(struct mthca_av); i++)
		printf("%02x", ((const uint8_t *)slot->addr)[i]);
	putchar('\n');
}

/* Prints nothing unless every destination is good. */
static bool
build_all(struct mlxring_slots *slots, char **destinations, int count)
{
	struct mlxring_slot *vectors = calloc(count, sizeof(*vectors));
	bool good = true;

	if (vectors == NULL)
		err(EXIT_FAILURE, "cannot keep %d vectors", count);
	for (int i = 0; i < count; i++) {
		check(mlxring_slot_alloc(slots, &vectors[i]), "allocate a slot");
		good &= mthca_av_build(destinations[i], vectors[i].addr) == 0;
	}
	for (int i = 0; i < count; i++) {
		if (good)
			print(&vectors[i]);
		check(mlxring_slot_free(slots, &vectors[i]), "free a slot");
	}
	free(vectors);
	return good;
}

int
main(int argc, char **argv)
{
	struct mlxring_slots_config config = {
		.record_size = sizeof(struct mthca_av),
		.socket = SOCKET_ID_ANY,
		.register_page = register_page,
		.deregister_page = deregister_page,
	};
	struct ibv_context *context;
	struct mlxring_slots *slots;
	struct mlxring_heap *heap;
	struct ibv_pd *pd;
	bool good;

	if (argc < 2)
		errx(2, "usage: address_vectors dlid=LID[,FIELD=VALUE]... ...");
	config.arg = pd = open_first_device();
	context = pd->context;
	/* A few pages are not worth a hugepage. */
	check(mlxring_verbs_start_eal("--no-huge --no-shconf -m 64"), "start EAL");
	check(mlxring_heap_create(NULL, &heap), "create a heap");
	check(mlxring_slots_create(heap, &config, &slots), "create slot pages");

	good = build_all(slots, argv + 1, argc - 1);

	check(mlxring_slots_destroy(slots), "destroy the slot pages");
	check(mlxring_heap_destroy(heap), "destroy the heap");
	check(ibv_dealloc_pd(pd), "free the PD");
	check(ibv_close_device(context), "close the device");
	check(rte_eal_cleanup(), "stop EAL");
	return good ? EXIT_SUCCESS : 2;
}
