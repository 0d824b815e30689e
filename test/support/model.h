/* SPDX-License-Identifier: BSD-3-Clause */

/* Uses the device model where there is one, so that the same test also runs on an adapter. */

#ifndef SUPPORT_MODEL_H
#define SUPPORT_MODEL_H

#include <stdbool.h>

#include <rte_memzone.h>

#include <mlxsim.h>

/* NULL on hardware. */
const struct mlxsim_control *model_get(void);

bool model_is_stepped(void);

/* Lets a stepped model do the work that is due. Returns the number of frames moved. */
unsigned int model_step(void);

/* Returns the regions that the device can reach. The caller frees the array. */
struct mlxsim_region *model_regions(unsigned int *count);

/* The memzone that holds the whole region, or NULL. */
const struct rte_memzone *model_region_memzone(const struct mlxsim_region *region);

#endif
