/* SPDX-License-Identifier: BSD-3-Clause */

/* The private network namespace in which the adapters' netdevs live. */

#ifndef MLXSIM_NAMESPACE_H
#define MLXSIM_NAMESPACE_H

/* Both return 0 or a negative errno. */
int namespace_enter(void);
int write_file(const char *path, const char *text);

#endif
