/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The link modes of the adapters, and their forward error correction (FEC).
 *
 * A mode is a speed on a number of lanes. A set of modes has a bit for each. The codes of a mode
 * are those that IEEE 802.3 and the Ethernet Technology Consortium define for its lanes. They
 * change no frame, and a link stays up even if its ends have chosen different ones.
 */

#ifndef MLXSIM_SETUP_LINK_H
#define MLXSIM_SETUP_LINK_H

#include "config.h"

/* The best comes first. */
enum link_mode {
	MODE_800G_8,
	MODE_400G_4,
	MODE_200G_2,
	MODE_200G_4,
	MODE_100G_1,
	MODE_100G_2,
	MODE_100G_4,
	MODE_50G_1,
	MODE_50G_2,
	MODE_40G_4,
	MODE_25G_1,
	MODE_10G_1,
	MODE_1G_1,
	LINK_MODES,
};

/* The values are the bits of the register PPLM. */
enum fec {
	FEC_AUTO = 0,
	FEC_OFF = 1 << 0,
	FEC_FIRE_CODE = 1 << 1,
	FEC_RS_528 = 1 << 2,
	FEC_RS_544 = 1 << 7,
	FEC_LOW_LATENCY = 1 << 9,
};

struct link_facts {
	unsigned int speed; /* in Mb/s */
	unsigned int lanes;
	unsigned int generation; /* the first that can have the mode */
	unsigned int codes;
	enum fec negotiated;
};

extern const struct link_facts link_facts[LINK_MODES];

#define LINK_MODE_FOREACH(mode, set)                                 \
	for (enum link_mode mode = 0; (mode) < LINK_MODES; (mode)++) \
		if ((set) >> (mode)&1)

uint32_t link_modes(const struct nic_config *nic);

/* The set must not be empty. */
static inline enum link_mode
link_best(uint32_t modes)
{
	return __builtin_ctz(modes);
}

/* ASSUMED: only a physical function may choose the code, or read the module. */
static inline bool
link_is_managed_by(const struct nic_config *nic)
{
	return nic_is_pf(nic) || nic->model->family == FAMILY_MLX4;
}

/* The code in use, given the choices of this end and of the other. */
enum fec link_fec(enum link_mode mode, enum fec own, enum fec far);

#endif
