/* SPDX-License-Identifier: BSD-3-Clause */

#include "physical.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>

#include "device/wire/ends.h"
#include "preload/process/caller.h"
#include "setup/module.h"
#include "setup/shared.h"

#define BIT(name) ETHTOOL_LINK_MODE_##name##_BIT

/* Each mode's bit for a backplane, and that for a copper cable. */
static const uint8_t mode_bits[LINK_MODES][2] = {
	[MODE_800G_8] = {94, 93}, /* Linux 6.1's header lacks their names. */
	[MODE_400G_4] = {BIT(400000baseKR4_Full), BIT(400000baseCR4_Full)},
	[MODE_200G_2] = {BIT(200000baseKR2_Full), BIT(200000baseCR2_Full)},
	[MODE_200G_4] = {BIT(200000baseKR4_Full), BIT(200000baseCR4_Full)},
	[MODE_100G_1] = {BIT(100000baseKR_Full), BIT(100000baseCR_Full)},
	[MODE_100G_2] = {BIT(100000baseKR2_Full), BIT(100000baseCR2_Full)},
	[MODE_100G_4] = {BIT(100000baseKR4_Full), BIT(100000baseCR4_Full)},
	[MODE_50G_1] = {BIT(50000baseKR_Full), BIT(50000baseCR_Full)},
	[MODE_50G_2] = {BIT(50000baseKR2_Full), BIT(50000baseCR2_Full)},
	[MODE_40G_4] = {BIT(40000baseKR4_Full), BIT(40000baseCR4_Full)},
	[MODE_25G_1] = {BIT(25000baseKR_Full), BIT(25000baseCR_Full)},
	[MODE_10G_1] = {BIT(10000baseKR_Full), BIT(10000baseKR_Full)},
	[MODE_1G_1] = {BIT(1000baseKX_Full), BIT(1000baseKX_Full)},
};

/* ethtool has one name for both Reed-Solomon codes. No mode has both. */
static const struct {
	unsigned int codes;
	uint32_t name;
	unsigned int bit;
} fec_names[] = {
	{FEC_OFF, ETHTOOL_FEC_OFF, BIT(FEC_NONE)},
	{FEC_FIRE_CODE, ETHTOOL_FEC_BASER, BIT(FEC_BASER)},
	{FEC_RS_528 | FEC_RS_544, ETHTOOL_FEC_RS, BIT(FEC_RS)},
	{FEC_LOW_LATENCY, ETHTOOL_FEC_LLRS, BIT(FEC_LLRS)},
};

static const struct nic_config *
config_at(unsigned int end)
{
	return &sim.config.nics[sim.config.ports[end].nic];
}

const struct link_facts *
physical_mode(unsigned int end)
{
	return &link_facts[link_best(link_modes(config_at(end)) &
				     link_modes(config_at(wire_far_end(end))))];
}

/* mlx4_en has no operations for FEC. */
static bool
has_fec(unsigned int end)
{
	return config_at(end)->model->family == FAMILY_MLX5 && link_is_managed_by(config_at(end));
}

static unsigned int
all_codes(unsigned int end)
{
	unsigned int codes = 0;

	LINK_MODE_FOREACH(mode, has_fec(end) ? link_modes(config_at(end)) : 0)
		codes |= link_facts[mode].codes;
	return codes;
}

static void
set_bit(uint32_t *mask, unsigned int bit)
{
	mask[bit / 32] |= 1U << bit % 32;
}

void
physical_supported(unsigned int end, uint32_t mask[MASK_WORDS])
{
	set_bit(mask, BIT(Autoneg));
	set_bit(mask, BIT(FIBRE));
	set_bit(mask, BIT(Pause));
	LINK_MODE_FOREACH(mode, link_modes(config_at(end))) {
		set_bit(mask, mode_bits[mode][0]);
		set_bit(mask, mode_bits[mode][1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fec_names); i++)
		if (all_codes(end) & fec_names[i].codes)
			set_bit(mask, fec_names[i].bit);
}

static uint32_t
name_of(enum fec code)
{
	for (size_t i = 0; i < ARRAY_SIZE(fec_names); i++)
		if (code & fec_names[i].codes)
			return fec_names[i].name;
	return ETHTOOL_FEC_AUTO;
}

int
physical_get_fec(unsigned int end, bool has_link, struct ethtool_fecparam *reply)
{
	const _Atomic uint16_t *own = shared->ports[end].fec;
	const enum link_mode active = physical_mode(end) - link_facts;
	const enum fec far = shared->ports[wire_far_end(end)].fec[active];
	enum fec chosen = FEC_AUTO;

	if (!has_fec(end))
		return -EOPNOTSUPP;
	LINK_MODE_FOREACH(mode, link_modes(config_at(end)))
		chosen |= own[mode];
	*reply = (struct ethtool_fecparam){
		.cmd = ETHTOOL_GFECPARAM,
		.active_fec = name_of(has_link ? link_fec(active, own[active], far) : FEC_AUTO),
		.fec = name_of(chosen),
	};
	return 0;
}

/* As in mlx5e_set_fec_mode(), the link modes that lack the code go back to negotiating one. */
int
physical_set_fec(unsigned int end, const struct ethtool_fecparam *wanted)
{
	unsigned int codes = FEC_AUTO;

	if (!caller_is_capable(CAP_NET_ADMIN))
		return -EPERM;
	if (wanted->fec == 0 || (wanted->fec & ETHTOOL_FEC_NONE))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(fec_names); i++)
		codes |= wanted->fec & fec_names[i].name ? fec_names[i].codes : 0;
	if (!has_fec(end) || __builtin_popcount(wanted->fec) > 1 ||
	    (codes != FEC_AUTO && !(codes & all_codes(end))))
		return -EOPNOTSUPP;
	LINK_MODE_FOREACH(mode, link_modes(config_at(end)))
		shared->ports[end].fec[mode] = codes & link_facts[mode].codes;
	return 0;
}

/* These ioctls know no module that follows CMIS. Only ethtool's netlink interface reads those. */
int
physical_describe_module(unsigned int end, struct ethtool_modinfo *reply)
{
	const struct module module = module_at(&sim.config, end);

	if (!caller_is_capable(CAP_NET_ADMIN))
		return -EPERM;
	if (shared->ports[end].pulled || !link_is_managed_by(config_at(end)) ||
	    module.kind == MODULE_CMIS)
		return -EIO;
	reply->eeprom_len = module.size;
	if (module.kind == MODULE_SFP)
		reply->type = ETH_MODULE_SFF_8472;
	else
		reply->type =
			module.kind == MODULE_QSFP28 ? ETH_MODULE_SFF_8636 : ETH_MODULE_SFF_8436;
	return 0;
}

int
physical_read_module(unsigned int end, struct ethtool_eeprom *request)
{
	const struct module module = module_at(&sim.config, end);
	const int ret = physical_describe_module(end, &(struct ethtool_modinfo){0});

	if (ret < 0)
		return ret;
	if (request->len == 0 || (uint64_t)request->offset + request->len > module.size)
		return -EINVAL;
	memcpy(request->data, module.bytes + request->offset, request->len);
	return 0;
}
