/* SPDX-License-Identifier: BSD-3-Clause */

/* The flow rules of ibv_create_flow(), as Linux's RDMA core hands them to any family. */

#ifndef MLXSIM_PRELOAD_UVERBS_FLOW_H
#define MLXSIM_PRELOAD_UVERBS_FLOW_H

#include "device/frame/flowspec.h"
#include "uverbs.h"

enum {
	SPEC_ETH = 0x20,
	SPEC_IPV4 = 0x30,
	SPEC_TCP = 0x40,
	SPEC_UDP = 0x41,
};

/* Decodes a CREATE_FLOW. A spec of another kind gets EINVAL. Returns 0 or a negative errno. */
int flowspec_read(const struct verbs_command *command, struct flowspec *spec);
void flowspec_reply(const struct verbs_command *command, const struct object *flow);

#endif
