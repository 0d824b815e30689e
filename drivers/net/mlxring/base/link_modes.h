/* SPDX-License-Identifier: BSD-3-Clause */

/* What follows from the link modes that a port supports: its speeds, and their FEC. */

#ifndef MX_BASE_LINK_MODES_H
#define MX_BASE_LINK_MODES_H

#include <stdint.h>

/* The first of ethtool's ETHTOOL_LINK_MODE_ bits. They reach 800 Gb/s. */
struct mx_link_modes {
	uint32_t words[4];
};

/* The RTE_ETH_LINK_SPEED_ flags. A speed is left out if this release of DPDK has no flag for it. */
uint32_t mx_speed_flags(const struct mx_link_modes *modes);
/* The lowest supported speed above this one, in Mb/s, or 0. */
uint32_t mx_next_speed(const struct mx_link_modes *modes, uint32_t megabits);
/* The ETHTOOL_FEC_ codes that the port has at one speed. */
uint32_t mx_fec_codes(const struct mx_link_modes *modes, uint32_t megabits);

#endif
