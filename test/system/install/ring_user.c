/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates a ring with the installed libmlxring and nothing but EAL, and says where it lies. */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <mlxring.h>
#include <rte_eal.h>
#include <rte_memory.h>

int
main(int argc, char **argv)
{
	struct mlxring_geometry geometry;
	struct mlxring_heap *heap;
	struct mlxring_ring cq;

	if (rte_eal_init(argc, argv) < 0 ||
	    mlxring_heap_create(&(struct mlxring_heap_config){0}, &heap) < 0 ||
	    mlxring_cq_geometry(MLXRING_MLX5, 1023, 64, &geometry) < 0 ||
	    mlxring_ring_create(heap, &geometry, SOCKET_ID_ANY, &cq) < 0)
		errx(EXIT_FAILURE, "cannot create a ring");
	printf("%zu bytes %s EAL's memory\n", cq.slots.size,
	       rte_mem_virt2memseg_list(cq.slots.addr) != NULL ? "in" : "outside");
	if (mlxring_ring_destroy(heap, &cq) < 0 || mlxring_heap_destroy(heap) < 0)
		errx(EXIT_FAILURE, "cannot destroy the ring");
	return rte_eal_cleanup();
}
