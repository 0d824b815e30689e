/* SPDX-License-Identifier: BSD-3-Clause */

/* What an adapter keeps for fault injection. */

#ifndef MLXSIM_DEVICE_CORE_FAULT_STATE_H
#define MLXSIM_DEVICE_CORE_FAULT_STATE_H

#include "mlxsim.h"
#include "setup/config.h"
#include "setup/fault_spec.h"

/*
 * A deadline passes at the given pass, at the given time or when faults are cleared, whichever is
 * first.
 */
struct deadline {
	uint64_t pass;
	uint64_t ns;
	unsigned int clearings;
};

struct effect {
	bool active;
	struct deadline end;
};

struct fault_state {
	struct fault *set;
	unsigned int count;
	struct mlxsim_fault_counters counters;
	struct effect stall;
	struct effect delay;
	struct effect flaps[MAX_NIC_PORTS];
	bool compresses_errors;
	bool destroy_failed;
	struct delayed_write *delayed;
	size_t delayed_count;
	size_t delayed_room;
};

#endif
