/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdio.h>

#include <rte_errno.h>
#include <rte_log.h>

#include "segment.h"

RTE_LOG_REGISTER(mlxring_logtype, lib.mlxring, NOTICE);

#define PAGE_CHUNKS (RTE_PGSIZE_2M / MLXRING_CHUNK_SIZE)

static const struct rte_memzone *
reserve_zone(uint32_t chunks, int socket)
{
	static unsigned int serial;
	/* Unbounded, a usual segment would straddle two pages of a preallocated heap. */
	unsigned int bound = chunks < PAGE_CHUNKS ? RTE_PGSIZE_2M : 0;
	const struct rte_memzone *zone;
	char name[RTE_MEMZONE_NAMESIZE];

	/* Names are shared with the other processes of this EAL, which count on their own. */
	do {
		snprintf(name, sizeof(name), "mlxring_seg_%u",
			 __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED));
		zone = rte_memzone_reserve_bounded(name, (size_t)chunks * MLXRING_CHUNK_SIZE,
						   socket, 0, MLXRING_CHUNK_SIZE, bound);
	} while (zone == NULL && rte_errno == EEXIST);
	return zone;
}

static void
log_refusal(uint32_t chunks, int socket, int error)
{
	const char *remedy = "reserve more hugepages, or raise -m, --socket-mem or --socket-limit";
	char where[32] = "any socket";

	if (socket != SOCKET_ID_ANY)
		snprintf(where, sizeof(where), "socket %d", socket);
	if (error == ENOSPC)
		remedy = "EAL's memzone table is full: free some memzones or mempools";
	else if (error == EINVAL)
		remedy = "name a socket that exists";
	rte_log(RTE_LOG_ERR, mlxring_logtype,
		"mlxring: cannot reserve %u KiB of ring memory on %s (%s); %s\n",
		chunks * (MLXRING_CHUNK_SIZE / 1024), where, rte_strerror(error), remedy);
}

int
segment_reserve(const struct mlxring_heap_config *config, uint32_t chunks, int socket,
		struct segment *segment)
{
	const struct rte_memzone *zone;
	void *cookie = NULL;

	/* Whole hugepages, less one chunk for EAL's header, which would cost another page. */
	if (config->segment_chunks == 0)
		chunks = RTE_ALIGN_CEIL(chunks + 1, PAGE_CHUNKS) - 1;
	else
		chunks = RTE_ALIGN_MUL_CEIL(chunks, config->segment_chunks);
	zone = reserve_zone(chunks, socket);
	if (zone == NULL) {
		int error = rte_errno;

		log_refusal(chunks, socket, error);
		return -error;
	}
	if (config->register_segment != NULL) {
		int ret = config->register_segment(config->arg, zone->addr, zone->len, &cookie);

		if (ret < 0) {
			rte_memzone_free(zone);
			return ret;
		}
	}
	*segment = (struct segment){
		.zone = zone,
		.cookie = cookie,
		.chunks = chunks,
		/* Without hugepages EAL serves every socket from one heap. */
		.socket = socket == SOCKET_ID_ANY ? zone->socket_id : socket,
	};
	return 0;
}

int
segment_release(const struct mlxring_heap_config *config, struct segment *segment)
{
	if (config->deregister_segment != NULL) {
		int ret = config->deregister_segment(config->arg, segment->cookie);

		if (ret < 0)
			return ret;
	}
	rte_memzone_free(segment->zone);
	return 0;
}
