/* SPDX-License-Identifier: BSD-3-Clause */

#include "link.h"

#define LANES_OF_10G (FEC_OFF | FEC_FIRE_CODE)
#define LANES_OF_25G (FEC_OFF | FEC_FIRE_CODE | FEC_RS_528)
#define LANES_OF_50G (FEC_RS_544 | FEC_LOW_LATENCY)

const struct link_facts link_facts[LINK_MODES] = {
	[MODE_800G_8] = {800000, 8, 7, FEC_RS_544, FEC_RS_544},
	[MODE_400G_4] = {400000, 4, 7, FEC_RS_544, FEC_RS_544},
	[MODE_200G_2] = {200000, 2, 7, FEC_RS_544, FEC_RS_544},
	[MODE_200G_4] = {200000, 4, 6, LANES_OF_50G, FEC_RS_544},
	[MODE_100G_1] = {100000, 1, 7, FEC_RS_544, FEC_RS_544},
	[MODE_100G_2] = {100000, 2, 6, LANES_OF_50G, FEC_RS_544},
	[MODE_100G_4] = {100000, 4, 5, FEC_OFF | FEC_RS_528, FEC_RS_528},
	[MODE_50G_1] = {50000, 1, 6, LANES_OF_50G, FEC_RS_544},
	[MODE_50G_2] = {50000, 2, 4, LANES_OF_25G, FEC_RS_528},
	[MODE_40G_4] = {40000, 4, 3, LANES_OF_10G, FEC_OFF},
	[MODE_25G_1] = {25000, 1, 4, LANES_OF_25G, FEC_RS_528},
	[MODE_10G_1] = {10000, 1, 3, LANES_OF_10G, FEC_OFF},
	[MODE_1G_1] = {1000, 1, 3, 0, FEC_OFF},
};

uint32_t
link_modes(const struct nic_config *nic)
{
	uint32_t modes = 0;

	for (enum link_mode mode = 0; mode < LINK_MODES; mode++)
		if (link_facts[mode].generation <= nic->model->generation &&
		    link_facts[mode].speed <= nic->max_speed)
			modes |= 1U << mode;
	return modes;
}

enum fec
link_fec(enum link_mode mode, enum fec own, enum fec far)
{
	if (own != FEC_AUTO)
		return own;
	return far != FEC_AUTO ? far : link_facts[mode].negotiated;
}
