/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_HAIRPIN_H
#define MX5_HAIRPIN_H

#include "mlx5.h"
#include "queue/hairpin.h"

extern const struct mx_hairpin_ops mx5_hairpin_ops;

/* The pages are the first and the second of the general capabilities. */
void mx5_read_hairpin_caps(struct mx5_adapter *adapter, const rte_be32_t *general,
			   const rte_be32_t *second);

#endif
