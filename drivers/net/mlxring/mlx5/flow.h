/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_FLOW_H
#define MX5_FLOW_H

#include "cmd.h"
#include "steer.h"

struct mx5_steering {
	struct mx5_object rqt;
	struct mx5_object tirs[MX_HASH_CLASSES];
};

extern const struct mx_steering_ops mx5_steering_ops;

#endif
