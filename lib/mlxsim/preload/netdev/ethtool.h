/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What Linux's mlx5e and mlx4_en answer to SIOCETHTOOL, where a veth would answer otherwise.
 *
 * - GSET, GLINKSETTINGS and GLINK give the link. Its speed is unknown while it is down.
 * - GPAUSEPARAM and SPAUSEPARAM keep a setting that starts on in both directions, and has no effect
 *   on frames. Autonegotiation gets EINVAL, and an mlx5 VF gets EOPNOTSUPP.
 * - GFECPARAM, SFECPARAM, GMODULEINFO and GMODULEEEPROM are in physical.c.
 * - GDRVINFO gives mlx5_core or mlx4_en, the PCI address, and the firmware version that verbs and
 *   sysfs give too.
 * - GSSET_INFO, GSTRINGS and GSTATS give the counters of statistics.c.
 */

#ifndef MLXSIM_PRELOAD_NETDEV_ETHTOOL_H
#define MLXSIM_PRELOAD_NETDEV_ETHTOOL_H

#include <net/if.h>

/*
 * Answers for a simN, and passes other requests to the kernel. Returns 0 or more, or a negative
 * errno.
 */
int ethtool_ioctl(int fd, struct ifreq *request);

#endif
