/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The module at a port's end of its cable. The adapter's best speed decides which kind it is. Its
 * memory has an identifier, a revision, three names, and a numbered pattern in the user's area.
 */

#ifndef MLXSIM_SETUP_MODULE_H
#define MLXSIM_SETUP_MODULE_H

#include "config.h"

/* The identifiers of SFF-8024 */
enum module_kind {
	MODULE_SFP = 0x03,
	MODULE_QSFP_PLUS = 0x0d,
	MODULE_QSFP28 = 0x11,
	MODULE_CMIS = 0x19, /* an OSFP */
};

#define MODULE_HALF_PAGE 128

/*
 * The bytes lie as ethtool has them. The first 256 are page 0 at the I2C address 0x50. After them,
 * an SFP has the 256 at the address 0x51, and the others have the upper halves of further pages.
 */
struct module {
	enum module_kind kind;
	unsigned int size;
	uint8_t bytes[5 * MODULE_HALF_PAGE];
};

struct module module_at(const struct config *config, unsigned int end);

#endif
