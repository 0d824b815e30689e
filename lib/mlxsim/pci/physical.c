/* SPDX-License-Identifier: BSD-3-Clause */

/* The registers of a port's physical layer: its link modes, their FEC, and its module. */

#include <string.h>

#include "device/wire/wire.h"
#include "function.h"
#include "setup/module.h"
#include "setup/shared.h"

enum {
	PTYS_NO_AUTONEG = FIELD(0x01, 1),
	PTYS_CAN_FORCE = FIELD(0x02, 1),
	PTYS_EXTENDED_CAPABLE = FIELD(0x40, 32),
	PTYS_CAPABLE = FIELD(0x60, 32),
	PTYS_EXTENDED_ADMIN = FIELD(0xa0, 32),
	PTYS_ADMIN = FIELD(0xc0, 32),
	PTYS_EXTENDED_OPERATIONAL = FIELD(0x100, 32),
	PTYS_OPERATIONAL = FIELD(0x120, 32),

	PPLM_ACTIVE = FIELD(0x68, 24),
	PPLM_SHORT_SIZE = 0x28, /* Linux 6.1's, which lacks the lanes of 100 Gb/s */
	PPLM_LONG_SIZE = 0x50,

	PCAM_HAS_PPLM = FIELD(0x9c, 1),
	PCAM_FEC_OF_100G_LANES = FIELD(0x188, 1),
	PCAM_FEC_OF_50G_LANES = FIELD(0x1a8, 1),
	PCAM_EXTENDED_PTYS = FIELD(0x1b2, 1),

	MCIA_MODULE = FIELD(0x08, 8),
	MCIA_STATUS = FIELD(0x18, 8),
	MCIA_I2C_ADDRESS = FIELD(0x20, 8),
	MCIA_PAGE = FIELD(0x28, 8),
	MCIA_OFFSET = FIELD(0x30, 16),
	MCIA_SIZE = FIELD(0x50, 16),
	MCIA_DATA = BYTES(0x10, 48),
	MCIA_NOT_CONNECTED = 3,
	MCIA_I2C_ERROR = 9,
	I2C_LOW = 0x50,
	I2C_HIGH = 0x51,
	MODULE_PAGE = 2 * MODULE_HALF_PAGE,
};

/*
 * A mode's bits in PTYS, and its fields in PPLM. The legacy fields of PTYS have a bit for a
 * backplane and one for a copper cable, and none for lanes above 25 Gb/s.
 */
static const struct {
	uint32_t legacy, extended;
	uint32_t codes, choice;
} places[LINK_MODES] = {
	[MODE_800G_8] = {0, 1U << 19, FIELD(0x140, 16), FIELD(0x220, 16)},
	[MODE_400G_4] = {0, 1U << 16, FIELD(0x150, 16), FIELD(0x230, 16)},
	[MODE_200G_2] = {0, 1U << 13, FIELD(0x160, 16), FIELD(0x240, 16)},
	[MODE_200G_4] = {0, 1U << 12, FIELD(0xd0, 16), FIELD(0x110, 16)},
	[MODE_100G_1] = {0, 1U << 11, FIELD(0x170, 16), FIELD(0x250, 16)},
	[MODE_100G_2] = {0, 1U << 10, FIELD(0xe0, 16), FIELD(0x120, 16)},
	[MODE_100G_4] = {1U << 22 | 1U << 20, 1U << 9, FIELD(0x90, 4), FIELD(0xb0, 4)},
	[MODE_50G_1] = {0, 1U << 8, FIELD(0xf0, 16), FIELD(0x130, 16)},
	[MODE_50G_2] = {1U << 31 | 1U << 30, 1U << 7, FIELD(0x94, 4), FIELD(0xb4, 4)},
	[MODE_40G_4] = {1U << 7 | 1U << 6, 1U << 5, FIELD(0x9c, 4), FIELD(0xbc, 4)},
	[MODE_25G_1] = {1U << 28 | 1U << 27, 1U << 6, FIELD(0x98, 4), FIELD(0xb8, 4)},
	[MODE_10G_1] = {1U << 4, 1U << 4, FIELD(0x9c, 4), FIELD(0xbc, 4)},
	[MODE_1G_1] = {1U << 1, 1U << 1, 0, 0},
};

static const struct nic_config *
config_of(const struct access *access)
{
	return access->mailbox->context->nic->config;
}

static bool
is_extended(const struct nic_config *config)
{
	return config->model->generation >= 6;
}

static uint32_t
to_bits(uint32_t modes, bool extended)
{
	uint32_t bits = 0;

	LINK_MODE_FOREACH(mode, modes)
		bits |= extended ? places[mode].extended : places[mode].legacy;
	return bits;
}

uint32_t
physical_common_modes(unsigned int end)
{
	return function_at(end)->port.modes & function_at(wire_far_end(end))->port.modes;
}

/* The set of the one mode in use, or the empty set. */
static uint32_t
active_mode(const struct access *access)
{
	const uint32_t common = physical_common_modes(access->end);

	return wire_has_link(access->mailbox->context->nic, 1) ? common & -common : 0;
}

static bool
choose_modes(const struct access *access)
{
	const bool extended = get(access->in, PTYS_EXTENDED_ADMIN) != 0;
	const uint32_t wanted = get(access->in, extended ? PTYS_EXTENDED_ADMIN : PTYS_ADMIN);
	const uint32_t capable = link_modes(config_of(access));

	if ((wanted & ~to_bits(capable, extended)) || (extended && !is_extended(config_of(access))))
		return mailbox_break(access->mailbox, RULE_UNADVERTISED, "a link mode");
	if (extended && get(access->in, PTYS_ADMIN) != 0)
		return mailbox_break(access->mailbox, RULE_BAD_COMMAND,
				     "both legacy and extended link modes");
	access->port->modes = 0;
	LINK_MODE_FOREACH(mode, capable)
		access->port->modes |= wanted & to_bits(1U << mode, extended) ? 1U << mode : 0;
	access->port->forced = get(access->in, PTYS_NO_AUTONEG);
	return true;
}

bool
physical_access_modes(const struct access *access)
{
	const bool extended = is_extended(config_of(access));
	const uint32_t capable = link_modes(config_of(access));
	uint32_t active;

	if (access->in != NULL && !choose_modes(access))
		return false;
	active = to_bits(active_mode(access), extended);
	set(access->out, PTYS_NO_AUTONEG, access->port->forced);
	set(access->out, PTYS_CAN_FORCE, 1);
	set(access->out, PTYS_CAPABLE, to_bits(capable, false));
	set(access->out, PTYS_EXTENDED_CAPABLE, extended ? to_bits(capable, true) : 0);
	set(access->out, extended ? PTYS_EXTENDED_ADMIN : PTYS_ADMIN,
	    to_bits(access->port->modes, extended));
	set(access->out, extended ? PTYS_EXTENDED_OPERATIONAL : PTYS_OPERATIONAL, active & -active);
	return true;
}

/* The modes that have codes, and for which the kernel's copy of PPLM has room. */
static uint32_t
modes_in_pplm(const struct access *access)
{
	const bool is_long = access->mailbox->in_length - HEADER_SIZE >= PPLM_LONG_SIZE;
	uint32_t modes = 0;

	LINK_MODE_FOREACH(mode, link_modes(config_of(access)) & ~(1U << MODE_1G_1))
		if (is_long ||
		    field_at(access->out, places[mode].choice) < access->out + PPLM_SHORT_SIZE)
			modes |= 1U << mode;
	return modes;
}

bool
physical_access_fec(const struct access *access)
{
	_Atomic uint16_t *own = shared->ports[access->end].fec;
	const _Atomic uint16_t *far = shared->ports[wire_far_end(access->end)].fec;
	const uint32_t modes = modes_in_pplm(access), active = active_mode(access);

	if (!link_is_managed_by(config_of(access)))
		return mailbox_break(access->mailbox, RULE_UNADVERTISED, "the register PPLM");
	LINK_MODE_FOREACH(mode, access->in != NULL ? modes : 0) {
		const unsigned int choice = get(access->in, places[mode].choice);

		if ((choice & ~link_facts[mode].codes) || __builtin_popcount(choice) > 1)
			return mailbox_break(access->mailbox, RULE_UNADVERTISED, "FEC %#x", choice);
	}
	LINK_MODE_FOREACH(mode, modes) {
		if (access->in != NULL)
			own[mode] = get(access->in, places[mode].choice);
		set(access->out, places[mode].codes, link_facts[mode].codes);
		set(access->out, places[mode].choice, own[mode]);
	}
	LINK_MODE_FOREACH(mode, active)
		set(access->out, PPLM_ACTIVE, link_fec(mode, own[mode], far[mode]));
	return true;
}

bool
physical_access_abilities(const struct access *access)
{
	const struct nic_config *config = config_of(access);

	set(access->out, PCAM_HAS_PPLM, link_is_managed_by(config));
	set(access->out, PCAM_EXTENDED_PTYS, is_extended(config));
	set(access->out, PCAM_FEC_OF_50G_LANES, is_extended(config));
	set(access->out, PCAM_FEC_OF_100G_LANES, config->model->generation >= 7);
	return true;
}

/* Returns where a byte of the module lies in its array, or the array's size. */
static unsigned int
find_byte(const struct module *module, const uint8_t *request, unsigned int offset)
{
	const unsigned int address = get(request, MCIA_I2C_ADDRESS);
	const unsigned int page = offset < MODULE_HALF_PAGE ? 0 : get(request, MCIA_PAGE);

	if (module->kind != MODULE_SFP)
		return address == I2C_LOW ? offset + page * MODULE_HALF_PAGE : module->size;
	if (page != 0 || (address != I2C_LOW && address != I2C_HIGH))
		return module->size;
	return offset + (address - I2C_LOW) * MODULE_PAGE;
}

bool
physical_access_module(const struct access *access)
{
	const uint8_t *request = access->mailbox->in + HEADER_SIZE;
	const unsigned int offset = get(request, MCIA_OFFSET), size = get(request, MCIA_SIZE);
	const struct module module = module_at(&sim.config, access->end);

	if (access->in != NULL)
		return mailbox_not_modelled(access->mailbox, "a write to a module");
	if (get(request, MCIA_MODULE) != 0 || size > field_bytes(MCIA_DATA) ||
	    offset + size > MODULE_PAGE)
		return mailbox_break(access->mailbox, RULE_BAD_COMMAND,
				     "%u bytes from offset %u of module %u", size, offset,
				     (unsigned int)get(request, MCIA_MODULE));
	if (shared->ports[access->end].pulled || !link_is_managed_by(config_of(access))) {
		set(access->out, MCIA_STATUS, MCIA_NOT_CONNECTED);
		return true;
	}
	for (unsigned int i = 0; i < size; i++) {
		const unsigned int at = find_byte(&module, request, offset + i);

		if (at < module.size)
			field_at(access->out, MCIA_DATA)[i] = module.bytes[at];
		else
			set(access->out, MCIA_STATUS, MCIA_I2C_ERROR);
	}
	return true;
}
