/* SPDX-License-Identifier: BSD-3-Clause */

/* What Linux's Ethernet drivers tell of a port's link modes, its FEC and its module. */

#ifndef MLXSIM_PRELOAD_NETDEV_PHYSICAL_H
#define MLXSIM_PRELOAD_NETDEV_PHYSICAL_H

#include <linux/ethtool.h>

#include "setup/link.h"

#define MASK_WORDS 4 /* since Linux 6.2, which added the modes of 800 Gb/s */

/* The best mode that both ends of the cable have. */
const struct link_facts *physical_mode(unsigned int end);
/* Sets the bits of ethtool's link modes that the port supports. */
void physical_supported(unsigned int end, uint32_t mask[MASK_WORDS]);

/* These return 0 or a negative errno. */
int physical_get_fec(unsigned int end, bool has_link, struct ethtool_fecparam *reply);
int physical_set_fec(unsigned int end, const struct ethtool_fecparam *wanted);
int physical_describe_module(unsigned int end, struct ethtool_modinfo *reply);
int physical_read_module(unsigned int end, struct ethtool_eeprom *request);

#endif
