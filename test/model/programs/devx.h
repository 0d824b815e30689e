/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A program that does on real libibverbs and libmlx5 whatever its arguments say, right or wrong,
 * and prints a line of JSON for each outcome. It shares no definition with the model.
 */

#ifndef DEVX_H
#define DEVX_H

#include <stdio.h>

#include <infiniband/mlx5dv.h>

#include "script.h"
#include "support/fields.h"

#define PAGE 4096
#define RING_SPACE (4 * PAGE)
#define RECORD_SPACE 64
#define BUFFER_SIZE 2048
#define RQ_LOG_SIZE 7
#define RQ_SEGMENTS 2
#define SEND_SPACE (8 * PAGE)

/* Each queue has a ring and a record at this position in the one umem. */
enum part_id {
	TX_CQ,
	RX_CQ,
	SQ0,
	SQ1,
	RQ0,
	RQ1,
	QUEUES,
	DOMAIN = QUEUES,
	TIS,
	COUNTER,
	RQT,
	DIRECT_TIR,
	RSS_TIR,
	/* Only after "share". The RMP takes rq0's ring and record; the others serve rq1. */
	RMP,
	DOMAIN1,
	COUNTER1,
	DIRECT_TIR1,
	PARTS,
};

struct part {
	const char *name;
	struct mlx5dv_devx_obj *object;
	uint32_t number;
	uint8_t *ring;
	__be32 *record;
	unsigned int log_size;
	uint32_t index; /* the next entry to post or poll */
	uint64_t doorbell;
};

enum sharing {
	PRIVATE,
	CYCLIC,
	LINKED,
};

struct rig {
	const struct mlxsim_control *model;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct mlx5dv_devx_uar *uar;
	struct mlx5dv_devx_umem *umem;
	struct ibv_mr *mr;
	uint8_t *rings;
	uint8_t *buffers; /* SEND_SPACE bytes to send from, then one buffer per receive WQE */
	enum sharing sharing;
	struct part parts[PARTS];
};

#define RINGS_SIZE (QUEUES * RING_SPACE + PAGE)
#define BUFFERS_SIZE (SEND_SPACE + 2 * (BUFFER_SIZE << RQ_LOG_SIZE))

extern struct rig rig;

extern const struct verb object_verbs[];
extern const struct verb dmabuf_verbs[];
extern const struct verb event_verbs[];
extern const struct verb flow_verbs[];
extern const struct verb import_verbs[];
extern const struct verb traffic_verbs[];
extern const struct verb library_verbs[];
extern const struct verb library_traffic_verbs[];

struct part *part_named(const char *name);
/* The caller frees the result. */
struct mlx5dv_flow_match_parameters *match_parameters(const char *hex);

/* Applies what "patch" and "add" have asked for, to a mailbox or a WQE about to be used. */
void apply_patches(const char *target, uint8_t *data);

#endif
