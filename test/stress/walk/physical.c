/* SPDX-License-Identifier: BSD-3-Clause */

/* The FEC and the module, which both ports have in common. Neither may disturb any traffic. */

#include <errno.h>
#include <string.h>

#include "walk.h"

#define FEC(mode) RTE_ETH_FEC_MODE_CAPA_MASK(mode)
#define SMALLEST_MODULE 512

/* On each mlx5 adapter of the walk, RS is a code of the link's speed. */
void
step_change_fec(struct port *port)
{
	static const uint32_t choices[] = {FEC(NOFEC), FEC(AUTO), FEC(RS)};
	const uint32_t chosen = PICK(choices);
	struct rte_eth_link link;
	uint32_t mode;
	int ret;

	call_begin(NO_COMMAND, "rte_eth_fec_set(%c, %#x)", port->name, chosen);
	ret = rte_eth_fec_set(port->id, chosen);
	if (walk.mlx4) {
		call_end_refused(ret, ENOTSUP);
		return;
	}
	call_end(ret, false);
	CHECK_EQ(rte_eth_link_get_nowait(port->id, &link), 0);
	CHECK_EQ(rte_eth_fec_get(port->id, &mode), 0);
	/* The faster links cannot do without a code. */
	expect_equal(mode,
		     chosen == FEC(NOFEC) && link.link_speed <= RTE_ETH_SPEED_NUM_100G ? chosen
										       : FEC(RS),
		     "the FEC mode");
}

void
step_read_module(struct port *port)
{
	uint8_t whole[SMALLEST_MODULE], part[SMALLEST_MODULE];
	struct rte_dev_eeprom_info all = {.data = whole, .length = sizeof(whole)};
	struct rte_dev_eeprom_info some = {.data = part, .offset = roll(0, sizeof(part) - 1)};

	some.length = roll(1, sizeof(part) - some.offset);
	note("port %c reads %u bytes of its module from %u", port->name, some.length, some.offset);
	if (walk.has_cmis_module) {
		CHECK_EQ(rte_eth_dev_get_module_eeprom(port->id, &some), -EIO);
		return;
	}
	CHECK_EQ(rte_eth_dev_get_module_eeprom(port->id, &all), 0);
	CHECK_EQ(rte_eth_dev_get_module_eeprom(port->id, &some), 0);
	EXPECT(memcmp(part, whole + some.offset, some.length) == 0, "the bytes are others");
}
