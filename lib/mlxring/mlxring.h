/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * libmlxring: memory for ConnectX rings in EAL memzones, and the rings' geometry and first state.
 *
 * mlxring_srq.h posts to a shared ring. Call rte_eal_init() first. Every function is thread-safe.
 * Those that return int return 0 or a negative errno, and leave their output untouched on failure.
 */

#ifndef MLXRING_H
#define MLXRING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The three units of allocation. Each is cut from the next, and is aligned to its size. */
#define MLXRING_RECORD_SIZE 64u
#define MLXRING_PIECE_SIZE 4096u
#define MLXRING_CHUNK_SIZE 32768u

/* One chunk short of 2 MiB, which leaves room in the same hugepage for EAL's heap header. */
#define MLXRING_SEGMENT_CHUNKS 63u

#define MLXRING_MAX_SIZE ((size_t)1 << 30)

/* A set of segments with one owner, usually a device context. */
struct mlxring_heap;

/* Both hooks are optional. They run under the heap's lock and must not call into the heap. */
struct mlxring_heap_config {
	/* Makes a new segment known to the device. *cookie comes back in each of its buffers. */
	int (*register_segment)(void *arg, void *addr, size_t size, void **cookie);
	/* After a failure the segment is kept, since the device may still reach it. */
	int (*deregister_segment)(void *arg, void *cookie);
	void *arg;
	/* Segments are multiples of this many chunks. 0 gives the cheapest: whole pages less one.
	 */
	uint32_t segment_chunks;
};

struct mlxring_buf {
	void *addr;
	size_t size; /* the request, rounded up to its unit */
	size_t offset; /* from the start of the segment */
	void *cookie;
	uint64_t ticket; /* private: tells this buffer from a later one at the same address */
};

struct mlxring_heap_stats {
	size_t segments;
	size_t reserved_bytes;
	size_t used_bytes;
};

/* config may be NULL. No memory is reserved before the first allocation. */
int mlxring_heap_create(const struct mlxring_heap_config *config, struct mlxring_heap **heap);

/* Fails with -EBUSY while a buffer is allocated, or with the hook's error. The heap then stays. */
int mlxring_heap_destroy(struct mlxring_heap *heap);

int mlxring_heap_stats(struct mlxring_heap *heap, struct mlxring_heap_stats *stats);

/*
 * Allocates zeroed memory on a NUMA socket, or on any with SOCKET_ID_ANY.
 *
 * -EINVAL: size is 0, align is neither 0 nor a power of two up to a chunk, or no such socket.
 * -E2BIG: size exceeds MLXRING_MAX_SIZE. -ENOMEM, -ENOSPC: EAL has no memory or no memzone left.
 */
int mlxring_alloc(struct mlxring_heap *heap, size_t size, size_t align, int socket,
		  struct mlxring_buf *buf);

/*
 * Frees a buffer and clears *buf. A segment goes back to EAL with its last buffer.
 *
 * -EINVAL: buf is not a live buffer of this heap. Any other error is the hook's: the buffer is
 * free, but its segment stays for reuse.
 */
int mlxring_free(struct mlxring_heap *heap, struct mlxring_buf *buf);

enum mlxring_family {
	MLXRING_MLX4 = 4,
	MLXRING_MLX5 = 5,
};

enum mlxring_kind {
	MLXRING_CQ,
	MLXRING_SQ,
	MLXRING_RQ,
	MLXRING_SRQ,
};

struct mlxring_geometry {
	enum mlxring_family family;
	enum mlxring_kind kind;
	uint32_t count; /* slots in the ring, a power of two */
	uint32_t stride; /* bytes in a slot, a power of two */
	size_t size; /* count * stride, rounded up to a piece */
	uint32_t capacity; /* slots that may be outstanding at once */
	uint32_t sges; /* scatter entries in a slot of an RQ or SRQ */
	uint32_t main_count; /* slots in an SRQ's main list; any beyond are its wait queue */
};

/*
 * The geometry that rdma-core's provider gives the same request. -EINVAL: a zero or a value that
 * the family lacks. -E2BIG: beyond the descriptor format. An adapter's own limits can be lower.
 */

/* cqe_size is 32 or 64 (mlx4), 64 or 128 (mlx5). The ring has more slots than entries. */
int mlxring_cq_geometry(enum mlxring_family family, uint32_t entries, uint32_t cqe_size,
			struct mlxring_geometry *geometry);

/*
 * Room for wqes WQEs of wqe_size bytes each. mlx5 counts in 64-byte slots. mlx4 has a slot per
 * WQE, and 2 KiB plus one slot to spare for the device's prefetch.
 */
int mlxring_sq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t wqe_size,
			struct mlxring_geometry *geometry);

/* Room for wqes WQEs of sges scatter entries each. */
int mlxring_rq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t sges,
			struct mlxring_geometry *geometry);

/*
 * A linked list with room for wqes WQEs. On mlx5 it gets a wait queue if 2 * wqes + 1 is within
 * wait_limit, for which the provider takes the device's max_srq_wr. mlx4 ignores wait_limit.
 */
int mlxring_srq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t sges,
			 uint32_t wait_limit, struct mlxring_geometry *geometry);

/* mlx4 keeps the two rings of a queue pair in one buffer. An absent RQ has a count of 0. */
struct mlxring_qp_geometry {
	struct mlxring_geometry sq;
	struct mlxring_geometry rq;
	size_t sq_offset;
	size_t rq_offset;
	size_t size;
};

/* rq is NULL for a QP on an SRQ. sq is NULL for a WQ, which gets a dummy SQ of one slot. */
int mlxring_qp_geometry(const struct mlxring_geometry *sq, const struct mlxring_geometry *rq,
			struct mlxring_qp_geometry *geometry);

/*
 * Puts size bytes of memory, whatever they held, into the state of a new ring.
 * -EINVAL: the geometry is inconsistent, or the memory is too short or not aligned to a piece.
 */
int mlxring_ring_init(const struct mlxring_geometry *geometry, void *addr, size_t size);
int mlxring_qp_init(const struct mlxring_qp_geometry *geometry, void *addr, size_t size);

/* An initialised ring with a zeroed doorbell record. They can lie in different segments. */
struct mlxring_ring {
	struct mlxring_geometry geometry;
	struct mlxring_buf slots;
	struct mlxring_buf record;
};

int mlxring_ring_create(struct mlxring_heap *heap, const struct mlxring_geometry *geometry,
			int socket, struct mlxring_ring *ring);

/* Destroy the device's object first. */
int mlxring_ring_destroy(struct mlxring_heap *heap, struct mlxring_ring *ring);

#ifdef __cplusplus
}
#endif

#endif
