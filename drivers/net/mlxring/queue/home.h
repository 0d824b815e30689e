/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_HOME_H
#define MX_HOME_H

#include <mlxring.h>

/* Where a queue's rings go, and under which name. */
struct mx_home {
	int socket;
	char owner[MLXRING_OWNER_SIZE];
};

#endif
