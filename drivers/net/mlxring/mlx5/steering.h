/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_STEERING_H
#define MX5_STEERING_H

#include "cmd.h"
#include "steering/rules.h"

struct mx5_target {
	struct mx_target base;
	struct mx5_object rqt;
	struct mx5_object tirs[MX_HASH_CLASSES]; /* each is made when a rule first needs it */
};

struct mx5_steering {
	struct mx5_target own;
};

extern const struct mx_steering_ops mx5_steering_ops;

#endif
