/* SPDX-License-Identifier: BSD-3-Clause */

#include <linux/ethtool.h>

#include <rte_ethdev.h>

#include "link_modes.h"

/* The codes that IEEE 802.3 and the Ethernet Technology Consortium define, by a lane's speed. */
#define LANES_10G (ETHTOOL_FEC_OFF | ETHTOOL_FEC_BASER)
#define LANES_25G (ETHTOOL_FEC_OFF | ETHTOOL_FEC_BASER | ETHTOOL_FEC_RS)
#define FOUR_LANES_25G (ETHTOOL_FEC_OFF | ETHTOOL_FEC_RS)
#define LANES_50G (ETHTOOL_FEC_RS | ETHTOOL_FEC_LLRS)
#define FASTER_LANES ETHTOOL_FEC_RS

/* Runs of ETHTOOL_LINK_MODE_*_BIT, by number since older headers lack the later names. */
/* clang-format off */
static const struct run {
	uint8_t first, last;
	uint32_t megabits;
	uint32_t codes;
} runs[] = {
	{3, 3, 100, 0},
	{5, 5, 1000, 0}, {17, 17, 1000, 0}, {41, 41, 1000, 0},
	{15, 15, 2500, 0}, {47, 47, 2500, 0},
	{48, 48, 5000, 0},
	{12, 12, 10000, 0}, {18, 20, 10000, LANES_10G}, {42, 46, 10000, LANES_10G},
	{21, 22, 20000, 0},
	{31, 33, 25000, LANES_25G},
	{23, 26, 40000, LANES_10G},
	{34, 35, 50000, LANES_25G}, {40, 40, 50000, LANES_25G}, {52, 56, 50000, LANES_50G},
	{27, 30, 56000, 0},
	{36, 39, 100000, FOUR_LANES_25G}, {57, 61, 100000, LANES_50G},
	{75, 79, 100000, FASTER_LANES},
	{62, 66, 200000, LANES_50G}, {80, 84, 200000, FASTER_LANES},
	{103, 108, 200000, FASTER_LANES},
	{69, 73, 400000, LANES_50G}, {85, 89, 400000, FASTER_LANES},
	{109, 114, 400000, FASTER_LANES},
	{93, 98, 800000, FASTER_LANES}, {115, 120, 800000, FASTER_LANES},
};
/* clang-format on */

static bool
has_bit(const struct mx_link_modes *modes, unsigned int bit)
{
	return (modes->words[bit / 32] & RTE_BIT32(bit % 32)) != 0;
}

static bool
has_run(const struct mx_link_modes *modes, const struct run *run)
{
	for (unsigned int bit = run->first; bit <= run->last; bit++)
		if (has_bit(modes, bit))
			return true;
	return false;
}

/* The runs are in the order of their speeds. */
uint32_t
mx_next_speed(const struct mx_link_modes *modes, uint32_t megabits)
{
	for (const struct run *run = runs; run < runs + RTE_DIM(runs); run++)
		if (run->megabits > megabits && has_run(modes, run))
			return run->megabits;
	return 0;
}

uint32_t
mx_speed_flags(const struct mx_link_modes *modes)
{
	uint32_t flags = 0;

	for (uint32_t speed = 0; (speed = mx_next_speed(modes, speed)) != 0;)
		flags |= rte_eth_speed_bitflag(speed, RTE_ETH_LINK_FULL_DUPLEX);
	return flags;
}

/* Linux tells only which codes the port has at all, so the standards say at which speeds. */
uint32_t
mx_fec_codes(const struct mx_link_modes *modes, uint32_t megabits)
{
	const uint32_t supported =
		(has_bit(modes, ETHTOOL_LINK_MODE_FEC_NONE_BIT) ? ETHTOOL_FEC_OFF : 0) |
		(has_bit(modes, ETHTOOL_LINK_MODE_FEC_BASER_BIT) ? ETHTOOL_FEC_BASER : 0) |
		(has_bit(modes, ETHTOOL_LINK_MODE_FEC_RS_BIT) ? ETHTOOL_FEC_RS : 0) |
		(has_bit(modes, ETHTOOL_LINK_MODE_FEC_LLRS_BIT) ? ETHTOOL_FEC_LLRS : 0);
	uint32_t defined = 0;

	for (const struct run *run = runs; run < runs + RTE_DIM(runs); run++)
		if (run->megabits == megabits && has_run(modes, run))
			defined |= run->codes;
	return supported & defined;
}
