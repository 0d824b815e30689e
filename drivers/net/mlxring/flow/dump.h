/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_FLOW_DUMP_H
#define MX_FLOW_DUMP_H

#include <stdio.h>

#include "steering/steering.h"

/*
 * Describes one rule, or with NULL all the rules and filters of a port, in the order of a search.
 */
int mx_flow_dump(struct mx_steering *steering, const struct rte_flow *flow, FILE *file);

#endif
