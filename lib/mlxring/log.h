/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MLXRING_LOG_H
#define MLXRING_LOG_H

#include <rte_log.h>

extern int mlxring_logtype;

#define LOG(level, format, ...) \
	rte_log(RTE_LOG_##level, mlxring_logtype, "mlxring: " format "\n", ##__VA_ARGS__)

#endif
