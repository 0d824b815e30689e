/* SPDX-License-Identifier: BSD-3-Clause */

/* The handlers of mlx5_ib's methods and commands. Each returns 0 or a negative errno. */

#ifndef MLXSIM_PRELOAD_MLX5_METHODS_H
#define MLXSIM_PRELOAD_MLX5_METHODS_H

#include "device/mlx5/queues.h"
#include "preload/process/channel.h"
#include "preload/uverbs/uverbs.h"

/* DevX's channels: two kinds for events, and one for the replies to asynchronous queries. */
enum {
	CHANNEL_WITH_DATA = CHANNEL_FAMILY,
	CHANNEL_WITHOUT_DATA,
	CHANNEL_REPLIES,
};

/* context.c */
int caps_get_context(struct verbs_command *command);
int caps_query_context(struct request *request);
int caps_query_device(struct verbs_command *command);
/* The method behind mlx5dv_query_port(). */
int eswitch_query_port(struct request *request);
/* Unmaps the clock page that caps_get_context() gave the context. */
void clock_close(struct context *context);

/* uar.c */
int uar_alloc(struct request *request);
int uar_destroy(struct request *request);
void uar_unmap(struct uar *uar);

/* rates.c */
int rate_alloc(struct request *request);

/* devx.c and umem.c */
int devx_other(struct request *request);
int devx_create(struct request *request);
int devx_modify(struct request *request);
int devx_query(struct request *request);
int devx_create_reply_channel(struct request *request);
int devx_query_async(struct request *request);
int devx_query_eqn(struct request *request);
int devx_register_umem(struct request *request);

/* subscription.c */
int subscription_create_channel(struct request *request);
int subscription_create(struct request *request);
/* Passes an event of a CQ, an RQ or an SQ to the channels that have subscribed to it. */
void subscriptions_notify(struct object *object, enum object_event raised);
void subscriptions_end(struct object *object);

/* verbs_queues.c */
int verbs_create_cq(struct request *request);
int verbs_destroy_cq(struct request *request);
int verbs_create_srq(struct request *request);
int verbs_create_wq(struct request *request);
int verbs_modify_wq(struct verbs_command *command);
int verbs_create_table(struct verbs_command *command);

/* verbs_qp.c */
int verbs_create_qp(struct request *request);
int verbs_modify_qp(struct verbs_command *command);
int verbs_query_qp(struct verbs_command *command);
/* Returns NULL for a QP that cannot receive. */
struct object *qp_tir(const struct object *qp);

/* flow.c */
int matcher_create(struct request *request);
int flow_create(struct request *request);
int verbs_create_flow(struct verbs_command *command);

/* flow_action.c */
int action_create_rewrite(struct request *request);
int action_create_reformat(struct request *request);

#endif
