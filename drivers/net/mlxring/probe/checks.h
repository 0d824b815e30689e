/* SPDX-License-Identifier: BSD-3-Clause */

/* What a probe requires of the process and the port. mlxring-info runs these too, without EAL. */

#ifndef MX_CHECKS_H
#define MX_CHECKS_H

#include "device/adapter.h"

/* A check that fails logs the cause and the remedy. */
int mx_check_privilege(const char *name);
int mx_check_function(const char *name, const struct mx_location *location);
int mx_check_interface(const char *name, const char *iface, unsigned int *ifindex);
int mx_check_ethernet(const struct mx_adapter *adapter, unsigned int port);

#endif
