/* SPDX-License-Identifier: BSD-3-Clause */

/* What Linux's mlx5e and mlx4_en answer to SIOCETHTOOL, where a veth would answer otherwise. */

#ifndef MLXSIM_PRELOAD_NETDEV_ETHTOOL_H
#define MLXSIM_PRELOAD_NETDEV_ETHTOOL_H

#include <net/if.h>

/* Leaves to the kernel what is not the model's. Returns what it would, or a negative errno. */
int ethtool_ioctl(int fd, struct ifreq *request);
/* In Mb/s: the best that both ends of the cable can do. */
unsigned int ethtool_speed(unsigned int end);

#endif
