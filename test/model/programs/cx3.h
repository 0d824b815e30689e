/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A program that does on real libibverbs and libmlx4 whatever its arguments say, right or wrong,
 * and prints a line of JSON for each outcome. It shares no definition with the model.
 */

#ifndef CX3_H
#define CX3_H

#include <stdio.h>

#include <infiniband/mlx4dv.h>

#include "script.h"

#define PAGE 4096
#define SLOTS 8
#define BUFFER_SIZE 2048
#define BUFFERS 1024
#define MAX_SEGMENTS 32

/* What "set NAME VALUE" can change, with the defaults. They hold for all later verbs. */
/* clang-format off */
#define SETTINGS(X) \
	X(port, 1) X(cqes, 255) X(use_srq, 0) X(log_range, 0) \
	X(send_wr, 64) X(send_sge, 1) X(inline_size, 0) X(recv_wr, 16) X(recv_sge, 1) \
	X(skew, 0) /* bytes by which the allocator misaligns... */ \
	X(skew_after, 0) /* ...once it has made this many more allocations */ \
	X(key_delta, 0) X(address_delta, 0) X(parts, 1) X(send_inline, 0) X(signal, 1) \
	X(flow_type, 0) X(priority, 0) X(vlan, 0) X(vlan_mask, 0) X(source_mask, 0) \
	X(ip_spec, 0) X(ip, 0) X(ip_mask, 0) X(l4_spec, 0) X(l4_port, 0) \
	X(wq_flags, 0) X(qp_flags, 0) X(send_flags, 0) \
	X(owner_bits, 0) X(control_bits, 0) X(mss, 0) X(header_size, 0) /* for "write" */
/* clang-format on */

struct settings {
#define MEMBER(name, initial) uint64_t name;
	SETTINGS(MEMBER)
#undef MEMBER
};

/* Objects are named by a letter and, where there are several, a slot: q0, w3, f1. */
struct rig {
	const struct mlxsim_control *model;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	uint8_t *buffers;
	struct ibv_comp_channel *channel;
	struct ibv_cq *tx_cq;
	struct ibv_cq *rx_cq;
	struct ibv_srq *srq;
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *qps[SLOTS];
	struct ibv_wq *wqs[SLOTS];
	struct ibv_flow *flows[SLOTS];
};

extern struct rig rig;
extern struct settings settings;
extern const struct verb object_verbs[];
extern const struct verb traffic_verbs[];
extern const struct verb event_verbs[];

unsigned int slot_of(const char *name);
struct ibv_cq *cq_named(const char *name);
struct mlx4dv_cq expose_cq(const char *name);
/* Prints the outcome of a verb that may be refused. */
void report(const char *verb, int error);

#endif
