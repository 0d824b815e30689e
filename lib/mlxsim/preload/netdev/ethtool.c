/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethtool.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device/wire/ends.h"
#include "netdev.h"
#include "physical.h"
#include "preload/process/caller.h"
#include "statistics.h"

struct question {
	int fd;
	struct ifreq *request;
	unsigned int end;
	const struct nic_config *nic;
	bool running;
};

static int
ask_kernel(int fd, struct ifreq *request)
{
	const long ret = syscall(SYS_ioctl, fd, SIOCETHTOOL, request);

	return ret < 0 ? -errno : ret;
}

static int
get_settings(const struct question *question, struct ethtool_cmd *reply)
{
	uint32_t modes[MASK_WORDS] = {0};

	physical_supported(question->end, modes);
	*reply = (struct ethtool_cmd){
		.cmd = ETHTOOL_GSET,
		.supported = modes[0],
		.advertising = modes[0],
		.duplex = question->running ? DUPLEX_FULL : DUPLEX_UNKNOWN,
		.port = PORT_DA,
		.autoneg = AUTONEG_ENABLE,
	};
	ethtool_cmd_speed_set(reply, question->running ? physical_mode(question->end)->speed
						       : (uint32_t)SPEED_UNKNOWN);
	return 0;
}

static int
get_link_settings(const struct question *question, struct ethtool_link_settings *reply)
{
	/* Supported, advertised, and advertised by the partner. */
	uint32_t masks[3][MASK_WORDS] = {0};
	const bool agreed = reply->link_mode_masks_nwords == MASK_WORDS;
	struct ethtool_cmd old;

	memset(reply, 0, sizeof(*reply));
	reply->cmd = ETHTOOL_GLINKSETTINGS;
	reply->link_mode_masks_nwords = agreed ? MASK_WORDS : -MASK_WORDS;
	if (!agreed)
		return 0;
	get_settings(question, &old);
	reply->speed = ethtool_cmd_speed(&old);
	reply->duplex = old.duplex;
	reply->port = old.port;
	reply->autoneg = old.autoneg;
	physical_supported(question->end, masks[0]);
	physical_supported(question->end, masks[1]);
	memcpy(reply->link_mode_masks, masks, sizeof(masks));
	return 0;
}

static int
get_pause(const struct question *question, struct ethtool_pauseparam *reply)
{
	reply->autoneg = 0;
	reply->rx_pause = !shared->ports[question->end].rx_pause_off;
	reply->tx_pause = !shared->ports[question->end].tx_pause_off;
	return 0;
}

static int
set_pause(const struct question *question, const struct ethtool_pauseparam *wanted)
{
	if (!caller_is_capable(CAP_NET_ADMIN))
		return -EPERM;
	if (!nic_is_pf(question->nic) && question->nic->model->family == FAMILY_MLX5)
		return -EOPNOTSUPP;
	if (wanted->autoneg)
		return -EINVAL;
	shared->ports[question->end].rx_pause_off = !wanted->rx_pause;
	shared->ports[question->end].tx_pause_off = !wanted->tx_pause;
	return 0;
}

static int
get_driver_info(const struct question *question, struct ethtool_drvinfo *reply)
{
	const struct nic_model *model = question->nic->model;
	const bool mlx5 = model->family == FAMILY_MLX5;

	*reply = (struct ethtool_drvinfo){.cmd = ETHTOOL_GDRVINFO};
	snprintf(reply->driver, sizeof(reply->driver), mlx5 ? "mlx5_core" : "mlx4_en");
	snprintf(reply->version, sizeof(reply->version), mlx5 ? "6.1.0" : "4.0-0");
	if (mlx5)
		snprintf(reply->fw_version, sizeof(reply->fw_version), "%u.%u.%04u (%s)",
			 model->firmware[0], model->firmware[1], model->firmware[2],
			 model->board_id);
	else
		snprintf(reply->fw_version, sizeof(reply->fw_version), "%u.%u.%u",
			 model->firmware[0], model->firmware[1], model->firmware[2]);
	snprintf(reply->bus_info, sizeof(reply->bus_info),
		 question->nic->sf ? NIC_SF_FORMAT : NIC_PCI_FORMAT,
		 sim.config.ports[question->end].nic);
	reply->n_stats = statistics_read(question->end, NULL, NULL);
	return 0;
}

/* The kernel answers for the veth, and the model replaces the length of the set of statistics. */
static int
get_set_lengths(const struct question *question, struct ethtool_sset_info *reply)
{
	const uint64_t bit = 1 << ETH_SS_STATS;
	const int ret = ask_kernel(question->fd, question->request);

	if (ret == 0 && (reply->sset_mask & bit))
		reply->data[__builtin_popcountll(reply->sset_mask & (bit - 1))] =
			statistics_read(question->end, NULL, NULL);
	return ret;
}

static int
get_strings(const struct question *question, struct ethtool_gstrings *reply)
{
	if (reply->string_set != ETH_SS_STATS)
		return ask_kernel(question->fd, question->request);
	reply->len = statistics_read(question->end, (char *)reply->data, NULL);
	return 0;
}

static int
answer(const struct question *question, void *data)
{
	struct ethtool_value *value = data;
	struct ethtool_stats *stats = data;

	switch (value->cmd) {
	case ETHTOOL_GSET:
		return get_settings(question, data);
	case ETHTOOL_GLINKSETTINGS:
		return get_link_settings(question, data);
	case ETHTOOL_GLINK:
		value->data = question->running;
		return 0;
	case ETHTOOL_GPAUSEPARAM:
		return get_pause(question, data);
	case ETHTOOL_SPAUSEPARAM:
		return set_pause(question, data);
	case ETHTOOL_GFECPARAM:
		return physical_get_fec(question->end, question->running, data);
	case ETHTOOL_SFECPARAM:
		return physical_set_fec(question->end, data);
	case ETHTOOL_GMODULEINFO:
		return physical_describe_module(question->end, data);
	case ETHTOOL_GMODULEEEPROM:
		return physical_read_module(question->end, data);
	case ETHTOOL_GDRVINFO:
		return get_driver_info(question, data);
	case ETHTOOL_GSSET_INFO:
		return get_set_lengths(question, data);
	case ETHTOOL_GSTRINGS:
		return get_strings(question, data);
	case ETHTOOL_GSTATS:
		stats->n_stats = statistics_read(question->end, NULL, stats->data);
		return 0;
	default:
		return ask_kernel(question->fd, question->request);
	}
}

int
ethtool_ioctl(int fd, struct ifreq *request)
{
	struct question question = {.fd = fd, .request = request};
	struct ifreq flags = {0};
	int end;

	end = request != NULL && request->ifr_data != NULL ? netdev_find(request->ifr_name) : -1;
	if (end < 0)
		return ask_kernel(fd, request);
	port_netdev(sim.config.ports[end], NIC_NETDEV_PREFIX, flags.ifr_name);
	if (ioctl(fd, SIOCGIFFLAGS, &flags) < 0)
		return -errno;
	question.end = end;
	question.nic = &sim.config.nics[sim.config.ports[end].nic];
	question.running = flags.ifr_flags & IFF_RUNNING;
	return answer(&question, request->ifr_data);
}
