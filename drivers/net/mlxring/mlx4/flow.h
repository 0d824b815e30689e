/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX4_FLOW_H
#define MX4_FLOW_H

#include <infiniband/verbs.h>

#include "steer.h"

struct mx4_steering {
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *rss_qp;
};

extern const struct mx_steering_ops mx4_steering_ops;

uint64_t mx4_rss_types(uint64_t hash_fields);

#endif
