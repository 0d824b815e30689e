/* SPDX-License-Identifier: BSD-3-Clause */

/* Why a WQE failed. The codes are the same in all families. */

#ifndef MLXSIM_BASE_SYNDROME_H
#define MLXSIM_BASE_SYNDROME_H

enum syndrome {
	SYNDROME_NONE = 0x00,
	SYNDROME_LENGTH = 0x01,
	SYNDROME_OPERATION = 0x02,
	SYNDROME_PROTECTION = 0x04,
	SYNDROME_FLUSHED = 0x05,
};

#endif
