/* SPDX-License-Identifier: BSD-3-Clause */

/* The handlers of mlx4_ib's methods and commands. An int result is 0 or a negative errno. */

#ifndef MLXSIM_PRELOAD_MLX4_METHODS_H
#define MLXSIM_PRELOAD_MLX4_METHODS_H

#include "device/mlx4/queues.h"
#include "preload/uverbs/uverbs.h"

/* What mlx4_ib keeps for a context. */
struct mlx4_context {
	struct uar uar; /* first, as the context's family_state points to it */
	uint8_t *trapped; /* with trap-doorbells, the program's mapping of the doorbell page */
	/* The open range of WQ numbers. Those from range_next on are still free. */
	uint32_t range_start;
	uint32_t range_next;
	uint32_t range_end;
};

static inline unsigned int
log2_up(uint32_t value)
{
	return value <= 1 ? 0 : 32 - __builtin_clz(value - 1);
}

/* In a bond Linux overrides the port: QPs get the two in turn (mlx4_ib_bond_next_port()). */
static inline unsigned int
mlx4_qp_choose_port(struct nic *nic, unsigned int asked)
{
	return nic->config->bond ? ++nic->bond_turn % nic->config->port_count + 1 : asked;
}

/* trap.c */
void mlx4_trap_mapping(struct context *context, void *addr, uint64_t offset);

/* cq.c */
int mlx4_cq_create(struct request *request);
int mlx4_cq_destroy(struct request *request);

/* srq.c */
int mlx4_srq_create(struct request *request);

/* rings.c, for both QPs and WQs */
/* Sizes the receive ring, and rounds both arguments up to what the ring has. */
int mlx4_qp_size_rq(struct qp *qp, uint32_t *wqes, uint32_t *segments);
int mlx4_qp_pin(struct qp *qp, uint64_t buffer, uint64_t dbrec);

/* wq.c */
int mlx4_wq_create(struct request *request);
int mlx4_wq_modify(struct verbs_command *command);
/* An RSS QP starts to use the WQ on a port. */
int mlx4_wq_attach(struct qp *wq, unsigned int port);
void mlx4_wq_put(const struct object *wq);

/* rss.c */
int mlx4_table_create(struct verbs_command *command);
int mlx4_rss_create(struct request *request);
int mlx4_rss_modify(struct object *object, const struct ib_uverbs_modify_qp *in);
void mlx4_rss_put(const struct object *object);

/* qp.c */
int mlx4_qp_create(struct request *request);
int mlx4_qp_modify(struct verbs_command *command);
int mlx4_qp_query(struct verbs_command *command);

/* flow.c */
int mlx4_flow_create(struct verbs_command *command);

#endif
