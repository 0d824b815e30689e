/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * libmlxring: memory for ConnectX rings in EAL memzones or elsewhere, and the rings' geometry and
 * first state.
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

/* What a buffer is for. Each kind has a policy of its own. */
enum mlxring_kind {
	MLXRING_CQ,
	MLXRING_SQ, /* also an mlx4 or verbs QP's whole buffer */
	MLXRING_RQ,
	MLXRING_SRQ,
	MLXRING_DOORBELL,
	MLXRING_OTHER,
	MLXRING_KINDS,
};

/* What a buffer is made of. EAL and HUGE buffers share segments; any other gets its own. */
enum mlxring_memory {
	MLXRING_MEMORY_EAL, /* a memzone, whatever its page size */
	MLXRING_MEMORY_HUGE, /* a memzone on hugepages */
	MLXRING_MEMORY_CONTIG, /* a memzone of IOVA-contiguous blocks */
	MLXRING_MEMORY_ANON, /* anonymous pages outside EAL */
	MLXRING_MEMORY_EXTERNAL,
	MLXRING_MEMORY_CUSTOM,
	MLXRING_MEMORY_DMABUF,
};

enum mlxring_policy {
	MLXRING_POLICY_DEFAULT, /* what the environment says, or else EAL */
	MLXRING_POLICY_EAL,
	MLXRING_POLICY_HUGE,
	MLXRING_POLICY_CONTIG,
	MLXRING_POLICY_ANON,
	MLXRING_POLICY_PREFER_HUGE, /* huge, then anon */
	MLXRING_POLICY_PREFER_CONTIG, /* contig, then anon */
	MLXRING_POLICY_ALL, /* huge, contig, then anon */
	MLXRING_POLICY_DMABUF,
};

#define MLXRING_POLICY_CHOICES "eal, huge, contig, anon, prefer_huge, prefer_contig, all or dmabuf"

/* Takes one of MLXRING_POLICY_CHOICES, in any letter case. Logs nothing. */
int mlxring_policy_parse(const char *text, enum mlxring_policy *policy);

/*
 * Replaces MLXRING_POLICY_DEFAULT by what the environment says for this kind, as a new heap does.
 * -EINVAL: no such kind, or a bad variable, which is logged with the choices.
 */
int mlxring_policy_resolve(enum mlxring_kind kind, enum mlxring_policy *policy);

/* Lower-case names, or "unknown". */
const char *mlxring_kind_name(enum mlxring_kind kind);
const char *mlxring_memory_name(enum mlxring_memory memory);

/* Contiguous blocks have 2^order bytes. */
#define MLXRING_MIN_ORDER 12u
#define MLXRING_MAX_ORDER 23u

/* A field that is 0 comes from the environment: MLX_CQ_ALLOC_TYPE and the like. */
struct mlxring_rule {
	enum mlxring_policy policy;
	unsigned int min_order;
	unsigned int max_order;
};

/* A custom allocator returns this to leave a request to the kind's policy. */
#define MLXRING_USE_DEFAULT ((void *)-1)

/* A set of segments with one owner, usually a device context. */
struct mlxring_heap;

/* Every field is optional. Callbacks run under the heap's lock and must not call into the heap. */
struct mlxring_heap_config {
	/* Makes a new segment known to the device. *cookie comes back in each of its buffers. */
	int (*register_segment)(void *arg, void *addr, size_t size, void **cookie);
	/* After a failure the segment is kept, since the device may still reach it. */
	int (*deregister_segment)(void *arg, void *cookie);
	void *arg;
	/*
	 * Segments are multiples of this many chunks. 0 wastes least: whole hugepages, less one
	 * chunk.
	 */
	uint32_t segment_chunks;

	struct mlxring_rule rules[MLXRING_KINDS];

	/* Takes the place of register_segment for a dma-buf. Without it the dmabuf policy fails. */
	int (*register_dmabuf)(void *arg, int fd, size_t size, void **cookie);
	/* The device to allocate from. The default is /dev/dma_heap/system. */
	const char *dma_heap;

	/*
	 * Allocators of the caller's own memory. Set both functions of a pair, or neither. Sizes
	 * are multiples of a piece. A result must be aligned to align (custom) or to a piece
	 * (external), and NULL means failure. In order of precedence: the dmabuf policy, custom,
	 * external, other policies.
	 */
	void *(*custom_alloc)(void *arg, size_t size, size_t align, enum mlxring_kind kind);
	void (*custom_free)(void *arg, void *addr, enum mlxring_kind kind);
	void *(*external_alloc)(void *arg, size_t size);
	void (*external_free)(void *arg, void *addr);
};

struct mlxring_buf {
	void *addr;
	size_t size; /* the request, rounded up to its unit */
	size_t offset; /* from the start of the segment */
	void *cookie;
	uint64_t ticket; /* private: tells this buffer from a later one at the same address */
	enum mlxring_memory memory; /* what the buffer got, which may be a fallback */
};

struct mlxring_heap_stats {
	size_t segments;
	size_t reserved_bytes;
	size_t used_bytes;
	size_t buffers;
	size_t fallbacks; /* allocations so far that did not get their policy's first choice */
};

/*
 * config may be NULL. No memory is reserved before the first allocation.
 * -EINVAL: a bad rule or variable, which is logged with the choices, or half a pair of callbacks.
 */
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

/* Like mlxring_alloc(), which uses MLXRING_OTHER, but under this kind's policy. */
int mlxring_alloc_kind(struct mlxring_heap *heap, enum mlxring_kind kind, size_t size, size_t align,
		       int socket, struct mlxring_buf *buf);

/*
 * Frees a buffer and clears *buf. A segment goes back to EAL with its last buffer.
 *
 * -EINVAL: buf is not a live buffer of this heap. Any other error is the hook's: the buffer is
 * free, but its segment stays for reuse.
 */
int mlxring_free(struct mlxring_heap *heap, struct mlxring_buf *buf);

/* Like mlxring_free(), but by address, so it cannot tell if the address has been reused. */
int mlxring_free_addr(struct mlxring_heap *heap, void *addr);

#define MLXRING_OWNER_SIZE 32

/* Names a buffer's owner for mlxring_heap_walk(). A long name is cut short. */
int mlxring_set_owner(struct mlxring_heap *heap, const struct mlxring_buf *buf, const char *owner);

struct mlxring_segment_info {
	uint64_t id; /* never reused in a process */
	const char *memzone; /* NULL outside EAL */
	void *addr;
	size_t size;
	size_t page_size; /* 0 if the caller supplied the memory */
	int socket; /* SOCKET_ID_ANY if unknown */
	enum mlxring_memory memory;
	unsigned int order; /* of its contiguous blocks, or 0 */
	uint32_t chunks; /* 0 unless the segment is shared */
	uint32_t used_chunks;
	size_t used_bytes;
};

struct mlxring_buf_info {
	void *addr;
	size_t size;
	size_t offset;
	enum mlxring_kind kind;
	const char *owner; /* "" if none was named */
};

/* buf is NULL on the first call for each segment. The strings last only for the call. */
typedef void mlxring_walk_fn(void *arg, const struct mlxring_segment_info *segment,
			     const struct mlxring_buf_info *buf);

/* Visits each segment, oldest first, and its buffers in address order, under the heap's lock. */
int mlxring_heap_walk(struct mlxring_heap *heap, mlxring_walk_fn *visit, void *arg);

enum mlxring_family {
	MLXRING_MLX4 = 4,
	MLXRING_MLX5 = 5,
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
 * The next four functions give the geometry that rdma-core's provider gives the same request.
 * -EINVAL: a zero, or a value that the family does not support. -E2BIG: more than the descriptor
 * format can express. An adapter's own limits can be lower.
 */

/*
 * cqe_size is 64 or 128, and on mlx4 also 32 or 256. An mlx4 entry of 128 or 256 bytes has its
 * fields in the first 32. The ring has more slots than entries.
 */
int mlxring_cq_geometry(enum mlxring_family family, uint32_t entries, uint32_t cqe_size,
			struct mlxring_geometry *geometry);

/*
 * Room for wqes WQEs of wqe_size bytes each. mlx5 counts in 64-byte slots. mlx4 has a slot per
 * WQE, and 2 KiB plus one slot to spare for the device's prefetch.
 */
int mlxring_sq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t wqe_size,
			struct mlxring_geometry *geometry);

/*
 * Room for wqes WQEs of sges scatter entries each. For mlx5's cyclic shared ring, change the kind
 * to MLXRING_SRQ: with a main_count of 0 it gets no links.
 */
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
