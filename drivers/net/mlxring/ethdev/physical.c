/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's module and its forward error correction (FEC), both by way of the kernel's interface. */

#include <errno.h>
#include <string.h>

#include "base/netdev.h"
#include "ethdev.h"

#define FEC(mode) RTE_ETH_FEC_MODE_CAPA_MASK(mode)
/* A piece of this size fits in a secondary's message. */
#define EEPROM_PIECE 128u

static const struct {
	uint32_t ethdev, ethtool;
} fec_names[] = {
	{FEC(NOFEC), ETHTOOL_FEC_OFF},	 {FEC(AUTO), ETHTOOL_FEC_AUTO},
	{FEC(BASER), ETHTOOL_FEC_BASER}, {FEC(RS), ETHTOOL_FEC_RS},
	{MX_FEC_LLRS, ETHTOOL_FEC_LLRS},
};

static int
module_failed(const struct rte_eth_dev *dev, int ret)
{
	return MX_FAIL(
		-ret, "%s: cannot read the module: %s%s", dev->data->name, rte_strerror(-ret),
		ret == -EPERM ? "; grant CAP_NET_ADMIN"
		: ret == -EIO ? "; there is none, or this is a virtual function, or it follows "
				"CMIS and only ethtool -m can read it"
			      : "");
}

int
mx_module_info(struct rte_eth_dev *dev, struct rte_eth_dev_module_info *info)
{
	struct ethtool_modinfo module = {.cmd = ETHTOOL_GMODULEINFO};
	const int ret = mx_ethtool_get(dev, &module, sizeof(module));

	if (ret < 0)
		return module_failed(dev, ret);
	/* ethdev's RTE_ETH_MODULE_ types have ethtool's numbers. */
	*info = (struct rte_eth_dev_module_info){module.type, module.eeprom_len};
	return 0;
}

int
mx_module_eeprom(struct rte_eth_dev *dev, struct rte_dev_eeprom_info *wanted)
{
	struct rte_eth_dev_module_info module = {0};
	int ret = mx_module_info(dev, &module);

	if (ret < 0)
		return ret;
	if ((uint64_t)wanted->offset + wanted->length > module.eeprom_len)
		return MX_FAIL(EINVAL,
			       "%s: the module has %u bytes; %u from offset %u lie past its end",
			       dev->data->name, module.eeprom_len, wanted->length, wanted->offset);
	for (uint32_t done = 0; done < wanted->length; done += EEPROM_PIECE) {
		const uint32_t length = RTE_MIN(wanted->length - done, EEPROM_PIECE);
		union {
			struct ethtool_eeprom head;
			uint8_t bytes[sizeof(struct ethtool_eeprom) + EEPROM_PIECE];
		} piece = {.bytes = {0}};

		piece.head.cmd = ETHTOOL_GMODULEEEPROM;
		piece.head.offset = wanted->offset + done;
		piece.head.len = length;
		ret = mx_ethtool_get(dev, &piece, sizeof(piece));
		if (ret < 0)
			return module_failed(dev, ret);
		memcpy(RTE_PTR_ADD(wanted->data, done), &piece.bytes[sizeof(piece.head)], length);
	}
	return 0;
}

static uint32_t
to_ethdev(uint32_t codes)
{
	uint32_t modes = 0;

	for (size_t i = 0; i < RTE_DIM(fec_names); i++)
		modes |= (codes & fec_names[i].ethtool) != 0 ? fec_names[i].ethdev : 0;
	return modes;
}

static int
lacks_fec(const struct rte_eth_dev *dev)
{
	return MX_FAIL(ENOTSUP,
		       "%s: the kernel offers no FEC on this port; it takes a physical function of "
		       "ConnectX-4 or later",
		       dev->data->name);
}

int
mx_fec_capability(struct rte_eth_dev *dev, struct rte_eth_fec_capa *speeds, unsigned int room)
{
	const struct mx_link_modes *modes = &mx_port_of(dev)->shared.modes;
	unsigned int count = 0;

	for (uint32_t speed = 0; (speed = mx_next_speed(modes, speed)) != 0;) {
		const uint32_t codes = mx_fec_codes(modes, speed);

		if (codes != 0 && count < room)
			speeds[count] =
				(struct rte_eth_fec_capa){speed, to_ethdev(codes) | FEC(AUTO)};
		count += codes != 0;
	}
	return count > 0 ? (int)count : lacks_fec(dev);
}

/* Linux names no active code while the link is down, and ethdev then wants the chosen one. */
int
mx_fec_get(struct rte_eth_dev *dev, uint32_t *mode)
{
	struct ethtool_fecparam fec = {.cmd = ETHTOOL_GFECPARAM};
	const int ret = mx_ethtool_get(dev, &fec, sizeof(fec));
	const uint32_t active = to_ethdev(fec.active_fec & ~ETHTOOL_FEC_AUTO);

	if (ret == -EOPNOTSUPP)
		return lacks_fec(dev);
	if (ret < 0)
		return MX_FAIL(-ret, "%s: cannot read the FEC mode: %s", dev->data->name,
			       rte_strerror(-ret));
	*mode = active != 0 ? active : to_ethdev(fec.fec);
	return 0;
}

static uint32_t
codes_at_any_speed(const struct mx_link_modes *modes)
{
	uint32_t codes = 0;

	for (uint32_t speed = 0; (speed = mx_next_speed(modes, speed)) != 0;)
		codes |= mx_fec_codes(modes, speed);
	return codes;
}

/* Linux takes one code for all speeds, or leaves the choice among all of them to the adapter. */
int
mx_fec_set(struct rte_eth_dev *dev, uint32_t allowed)
{
	const struct mx_port *port = mx_port_of(dev);
	const uint32_t offered = to_ethdev(codes_at_any_speed(&port->shared.modes));
	const uint32_t named = allowed & ~FEC(AUTO);
	struct ethtool_fecparam fec = {.cmd = ETHTOOL_SFECPARAM};

	if (offered == 0)
		return lacks_fec(dev);
	if ((named & ~offered) != 0)
		return MX_FAIL(EINVAL,
			       "%s: the port lacks the FEC modes %#x; give one of those from "
			       "rte_eth_fec_get_capability()",
			       dev->data->name, named & ~offered);
	if (named == 0 || allowed == (offered | FEC(AUTO)))
		fec.fec = ETHTOOL_FEC_AUTO;
	for (size_t i = 0; fec.fec == 0 && i < RTE_DIM(fec_names); i++)
		fec.fec = named == fec_names[i].ethdev ? fec_names[i].ethtool : 0;
	if (fec.fec == 0)
		return MX_FAIL(ENOTSUP,
			       "%s: the kernel cannot choose among only some FEC modes; give one, "
			       "or RTE_ETH_FEC_AUTO alone",
			       dev->data->name);
	return mx_netdev_ethtool(port->ifindex, &fec, "set the FEC mode");
}
