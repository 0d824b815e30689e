/* SPDX-License-Identifier: BSD-3-Clause */

#include "config.h"

#include <linux/if_ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "link.h"

#ifdef __x86_64__
#define CAN_SINGLE_STEP true
#else
#define CAN_SINGLE_STEP false
#endif

/* ASSUMED: what a ConnectX-3's firmware reports, and Linux keeps as eth_mtu_cap. */
#define MLX4_MAX_MTU 9900
#define MLX5_MAX_MTU 9978
#define LOG_MAX_FLOWS 24
#define LARGEST_MTU 16000 /* Frames of this MTU still fit in MAX_FRAME. */

/* clang-format off */
static const struct nic_model models[] = {
	{"cx3", FAMILY_MLX4, 3, "mlx4", 4, 0x1003, 0x1004, {2, 42, 5000}, "MLXSIM_CX3", 40, false},
	{"cx3pro", FAMILY_MLX4, 3, "mlx4", 4, 0x1007, 0x1004, {2, 42, 5000},
	 "MLXSIM_CX3PRO", 40, true},
	{"cx4lx", FAMILY_MLX5, 4, "mlx5", 1, 0x1015, 0x1016, {14, 32, 1010},
	 "MLXSIM_CX4LX", 25, false},
	{"cx5", FAMILY_MLX5, 5, "mlx5", 1, 0x1017, 0x1018, {16, 35, 2000},
	 "MLXSIM_CX5", 100, false},
	{"cx6dx", FAMILY_MLX5, 6, "mlx5", 1, 0x101d, 0x101e, {22, 43, 1014},
	 "MLXSIM_CX6DX", 200, false},
	{"cx7", FAMILY_MLX5, 7, "mlx5", 1, 0x1021, 0x101e, {28, 43, 1014},
	 "MLXSIM_CX7", 400, false},
};
/* clang-format on */

bool
word_is(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

#define MLX4 (1U << FAMILY_MLX4)
#define MLX5 (1U << FAMILY_MLX5)
#define EVERY_PORT UINT_MAX
#define MEMBER(name) offsetof(struct nic_config, name)

/* The sub-options that set or clear one flag. */
static const struct {
	const char *name;
	size_t offset;
	unsigned int families;
	bool value;
} switches[] = {
	{"vf", MEMBER(vf), MLX4 | MLX5, true},
	{"bond", MEMBER(bond), MLX4 | MLX5, true},
	{"sriov", MEMBER(sriov), MLX4, true},
	{"rx-all", MEMBER(rx_all), MLX4, true},
	{"no-keep-fcs", MEMBER(keep_fcs), MLX4, false},
	{"no-udp-rss", MEMBER(udp_rss), MLX4, false},
	{"trap-doorbells", MEMBER(trap_doorbells), MLX4, true},
	{"no-empw", MEMBER(empw), MLX5, false},
	{"no-swp", MEMBER(swp), MLX5, false},
	{"no-lro", MEMBER(no_lro), MLX5, true},
	{"lro-from-l2", MEMBER(lro_from_l2), MLX5, true},
	{"no-compression", MEMBER(compression), MLX5, false},
	{"inline-l2", MEMBER(inline_l2), MLX5, true},
	{"sf", MEMBER(sf), MLX5, true},
	{"same-card", MEMBER(same_card), MLX5, true},
	{"switchdev", MEMBER(switchdev), MLX5, true},
	{"esxi", MEMBER(esxi), MLX5, true},
	{"typed-fragments", MEMBER(typed_fragments), MLX5, true},
	{"no-clock", MEMBER(no_clock), MLX5, true},
	{"free-running", MEMBER(free_running), MLX5, true},
	{"real-time-only", MEMBER(real_time_only), MLX5, true},
	{"old-umem", MEMBER(old_umem), MLX5, true},
	{"fcs-or-decap", MEMBER(fcs_or_decap), MLX5, true},
	{"reformat-ends", MEMBER(reformat_ends), MLX5, true},
};

static const char *
parse_max_mtu(struct nic_config *nic, const char *digits, const char *end)
{
	char *stop;
	const unsigned long mtu = strtoul(digits, &stop, 10);

	if (stop != end || mtu < ETH_DATA_LEN || mtu > LARGEST_MTU)
		return "max-mtu needs a number from 1500 to 16000";
	nic->max_mtu = mtu;
	return NULL;
}

static const char *
parse_max_speed(struct nic_config *nic, const char *digits, const char *end)
{
	char *stop;
	const unsigned long gigabits = strtoul(digits, &stop, 10);

	stop += stop < end && (*stop == 'g' || *stop == 'G');
	for (const struct link_facts *mode = link_facts; mode < link_facts + LINK_MODES; mode++) {
		if (stop == end && mode->speed / 1000 == gigabits &&
		    mode->generation <= nic->model->generation) {
			nic->max_speed = mode->speed;
			return NULL;
		}
	}
	return "max-speed needs a speed in Gb/s: 1, 10 or 40; from cx4lx on, 25 or 50; from cx5 "
	       "on, 100; from cx6dx on, 200; on cx7, 400 or 800";
}

static const char *
parse_mlx4_option(struct nic_config *nic, const char *word, size_t length)
{
	if (word_is(word, length, "ports=1") || word_is(word, length, "ports=2"))
		nic->port_count = word[length - 1] - '0';
	else if (word_is(word, length, "ib=1") || word_is(word, length, "ib=2"))
		nic->ib_ports |= 1U << (word[length - 1] - '0');
	else if (word_is(word, length, "cqe32"))
		nic->cqe_size = 32;
	else if (word_is(word, length, "cqe128"))
		nic->cqe_size = 128;
	else if (word_is(word, length, "no-vxlan") && nic->model->vxlan)
		nic->vxlan = false;
	else
		return "unknown sub-option; use ports=1, ports=2, cqe32, cqe128, vf, sriov, bond, "
		       "ib, ib=1, ib=2, rx-all, no-keep-fcs, no-udp-rss, max-mtu=N, max-speed=N, "
		       "trap-doorbells or, on cx3pro, no-vxlan";
	return NULL;
}

static const char *
parse_max_flows(struct nic_config *nic, const char *digits, const char *end)
{
	char *stop;
	const unsigned long count = strtoul(digits, &stop, 0);

	if (stop != end || __builtin_popcountl(count) != 1 || count > 1 << LOG_MAX_FLOWS)
		return "max-flows needs a power of two up to 16777216";
	nic->log_max_flows = __builtin_ctzl(count);
	return NULL;
}

static const char *
parse_flex_profile(struct nic_config *nic, const char *digits, const char *end)
{
	if (nic->model->generation < 5)
		return "a cx4lx has no flexible parser; leave out flex";
	if (end != digits + 1 || *digits < '0' || *digits >= '0' + FLEX_PROFILES)
		return "flex needs a profile from 0 to 3";
	nic->flex_profile = *digits - '0';
	nic->geneve = nic->flex_profile <= 1 || nic->model->generation >= 6;
	return NULL;
}

static const char *
parse_mlx5_option(struct nic_config *nic, const char *word, size_t length)
{
	static const char flex[] = "flex=", max_flows[] = "max-flows=";

	if (strncasecmp(word, flex, strlen(flex)) == 0)
		return parse_flex_profile(nic, word + strlen(flex), word + length);
	if (strncasecmp(word, max_flows, strlen(max_flows)) == 0)
		return parse_max_flows(nic, word + strlen(max_flows), word + length);
	return "unknown sub-option; use no-empw, no-compression, no-swp, inline-l2, vf, sf, "
	       "no-lro, lro-from-l2, same-card, "
	       "reformat-ends, "
	       "free-running, real-time-only, "
	       "esxi, typed-fragments, max-mtu=N, max-speed=N, "
	       "switchdev, bond, ib, no-clock, old-umem, fcs-or-decap, flex=N or max-flows=N";
}

static const char *
parse_option(struct nic_config *nic, const char *word, size_t length)
{
	static const char max_mtu[] = "max-mtu=", max_speed[] = "max-speed=";

	for (size_t i = 0; i < sizeof(switches) / sizeof(switches[0]); i++) {
		if ((switches[i].families & 1U << nic->model->family) &&
		    word_is(word, length, switches[i].name)) {
			*(bool *)((char *)nic + switches[i].offset) = switches[i].value;
			return NULL;
		}
	}
	if (word_is(word, length, "ib")) {
		nic->ib_ports = EVERY_PORT;
		return NULL;
	}
	if (strncasecmp(word, max_mtu, strlen(max_mtu)) == 0)
		return parse_max_mtu(nic, word + strlen(max_mtu), word + length);
	if (strncasecmp(word, max_speed, strlen(max_speed)) == 0)
		return parse_max_speed(nic, word + strlen(max_speed), word + length);
	if (nic->model->family == FAMILY_MLX4)
		return parse_mlx4_option(nic, word, length);
	return parse_mlx5_option(nic, word, length);
}

static const char *
check_nic(const struct nic_config *nic)
{
	if (nic->vf && nic->sf)
		return "a function is either vf or sf; give one of them";
	if (nic->esxi && !nic->vf)
		return "ESXi filters only for a virtual function; add vf";
	if (!nic_is_pf(nic) && (nic->switchdev || nic->bond || nic->sriov))
		return "only a physical function has this mode; leave out vf and sf";
	if (nic->bond && nic->model->family == FAMILY_MLX4 && nic->port_count != 2)
		return "a ConnectX-3 bonds its own two ports; add ports=2";
	if (nic->ib_ports != 0 && (nic->sf || nic->switchdev || nic->bond))
		return "sf, switchdev and bond need Ethernet; leave out ib";
	if (nic->ib_ports != EVERY_PORT && nic_port_is_ib(nic, nic->port_count + 1))
		return "ib=2 needs a second port; add ports=2";
	if (nic->real_time_only && (nic->free_running || nic->model->generation < 6))
		return "real-time-only needs a real-time clock; use cx6dx or cx7, without "
		       "free-running";
	/* As mlx4_enable_ignore_fcs() in Linux. */
	if (nic->rx_all && (nic->vf || nic->sriov || !nic->keep_fcs))
		return "Linux has no rx-all with vf, sriov or no-keep-fcs; leave one out";
	return NULL;
}

/* Takes one adapter, which ends at a space or with the text. */
static const char *
parse_nic(struct nic_config *nic, const char *text)
{
	size_t length = strcspn(text, ", ");
	const char *error = NULL;

	*nic = (struct nic_config){.port_count = 1, .cqe_size = 64, .compression = true};
	for (size_t i = 0; i < sizeof(models) / sizeof(models[0]); i++)
		if (word_is(text, length, models[i].name))
			nic->model = &models[i];
	if (nic->model == NULL)
		return "this adapter is not modelled; use cx7, cx6dx, cx5, cx4lx, cx3 or cx3pro";
	nic->vxlan = nic->model->vxlan;
	nic->keep_fcs = nic->udp_rss = true;
	nic->max_mtu = nic->model->family == FAMILY_MLX4 ? MLX4_MAX_MTU : MLX5_MAX_MTU;
	nic->max_speed = nic->model->gigabits * 1000;
	nic->fcs_or_decap = nic->model->generation == 6; /* as net_mlx5's guide says */
	nic->empw = nic->model->generation >= 5;
	nic->swp = nic->model->family == FAMILY_MLX5;
	nic->geneve = nic->model->generation >= 5;
	nic->log_max_flows = LOG_MAX_FLOWS;
	nic->inline_l2 = nic->model->generation == 4;
	for (text += length; *text == ',' && error == NULL; text += length) {
		length = strcspn(++text, ", ");
		error = parse_option(nic, text, length);
	}
	nic->vxlan &= !nic->vf; /* Linux chooses that mode only on a physical function. */
	nic->pci_device = nic->vf ? nic->model->vf_pci_device : nic->model->pci_device;
	return error != NULL ? error : check_nic(nic);
}

/*
 * Bonded mlx5 functions pair up in order. As in Linux, only the first of a pair has an RDMA device.
 */
static void
name_rdma_device(struct config *config, unsigned int index)
{
	struct nic_config *nic = &config->nics[index];
	unsigned int members = 0;

	nic->rdma_owner = index;
	if (!nic->bond || nic->model->family != FAMILY_MLX5) {
		snprintf(nic->rdma_name, sizeof(nic->rdma_name), "%s_%u", nic->model->prefix,
			 index);
		return;
	}
	for (unsigned int i = 0; i < index; i++)
		if (config->nics[i].bond && config->nics[i].model->family == FAMILY_MLX5)
			nic->rdma_owner = ++members % 2 != 0 ? i : index;
	if (nic->rdma_owner == index)
		snprintf(nic->rdma_name, sizeof(nic->rdma_name), "mlx5_bond_%u",
			 (uint8_t)(members / 2));
}

const char *
config_add_nic(struct config *config, const char *text)
{
	for (text += strspn(text, " ");; text += strspn(text, " ")) {
		struct nic_config *nic = &config->nics[config->nic_count];
		const char *error;

		if (config->nic_count == MAX_NICS)
			return "too many adapters; use at most 8";
		error = parse_nic(nic, text);
		if (error != NULL)
			return error;
		if (nic->same_card && (nic == config->nics || nic[-1].model != nic->model))
			return "same-card needs an adapter of the same model before it";
		nic->card = nic->same_card ? nic[-1].card : config->nic_count;
		name_rdma_device(config, config->nic_count);
		nic->first_port = config->port_count;
		for (unsigned int number = 1; number <= nic->port_count; number++)
			config->ports[config->port_count++] =
				(struct port_config){config->nic_count, number};
		config->nic_count++;
		text += strcspn(text, " ");
		if (*text == '\0')
			return NULL;
	}
}

const char *
config_set_wire(struct config *config, const char *text)
{
	if (strcasecmp(text, "loop") == 0)
		config->wire = WIRE_LOOP;
	else if (strcasecmp(text, "pair") == 0)
		config->wire = WIRE_PAIR;
	else if (strcasecmp(text, "netdev") == 0)
		config->wire = WIRE_NETDEV;
	else
		return "this wire is not modelled; use loop, pair or netdev";
	return NULL;
}

const char *
config_set_compress(struct config *config, const char *text)
{
	if (strcasecmp(text, "off") == 0)
		config->compress = COMPRESS_OFF;
	else if (strcasecmp(text, "mixed") == 0)
		config->compress = COMPRESS_MIXED;
	else if (strcasecmp(text, "full") == 0)
		config->compress = COMPRESS_FULL;
	else
		return "unknown mode; use off, mixed or full";
	return NULL;
}

const char *
config_set_srq_order(struct config *config, const char *text)
{
	if (strcasecmp(text, "in-order") == 0)
		config->srq_order = SRQ_IN_ORDER;
	else if (strcasecmp(text, "reversed") == 0)
		config->srq_order = SRQ_REVERSED;
	else if (strcasecmp(text, "random") == 0)
		config->srq_order = SRQ_RANDOM;
	else
		return "unknown order; use in-order, reversed or random";
	return NULL;
}

const char *
config_set_path(char path[PATH_MAX], const char *text)
{
	if (*text == '\0' || strlen(text) >= PATH_MAX)
		return "the path is empty or too long; name a file";
	memcpy(path, text, strlen(text) + 1);
	return NULL;
}

const char *
config_check(const struct config *config)
{
	if (config->wire == WIRE_PAIR && config->port_count % 2 != 0)
		return "--wire pair needs an even number of ports; give --nic once for each "
		       "adapter";
	for (unsigned int i = 0; config->wire == WIRE_PAIR && i < config->port_count; i += 2)
		if (config_end_is_ib(config, i) != config_end_is_ib(config, i + 1))
			return "--wire pair would join InfiniBand to Ethernet; use loop or netdev";
	for (unsigned int i = 0; i < config->nic_count; i++)
		if (config->nics[i].trap_doorbells && !(config->stepped && CAN_SINGLE_STEP))
			return "trap-doorbells needs --step, and works only on x86-64";
	return NULL;
}

const char *
config_from_environment(struct config *config)
{
	const char *nics = getenv(ENV_NICS);
	const char *wire = getenv(ENV_WIRE);
	const char *compress = getenv(ENV_COMPRESS);
	const char *srq_order = getenv(ENV_SRQ_ORDER);
	const char *pcap = getenv(ENV_PCAP);
	const char *record = getenv(ENV_RECORD);
	const char *error;

	if (nics == NULL || wire == NULL || compress == NULL || srq_order == NULL)
		return "its settings are missing from the environment";
	config->stepped = getenv(ENV_STEP) != NULL;
	error = config_add_nic(config, nics);
	if (error == NULL)
		error = config_set_wire(config, wire);
	if (error == NULL)
		error = config_set_compress(config, compress);
	if (error == NULL)
		error = config_set_srq_order(config, srq_order);
	if (error == NULL && pcap != NULL)
		error = config_set_path(config->pcap, pcap);
	if (error == NULL && record != NULL)
		error = config_set_path(config->record, record);
	return error != NULL ? error : config_check(config);
}

void
port_netdev(struct port_config port, const char *prefix, char name[NETDEV_NAME_SIZE])
{
	if (port.number == 1)
		snprintf(name, NETDEV_NAME_SIZE, "%s%u", prefix, port.nic);
	else
		snprintf(name, NETDEV_NAME_SIZE, "%s%up%u", prefix, port.nic, port.number);
}

void
port_mac(struct port_config port, uint8_t mac[6])
{
	memcpy(mac, (uint8_t[]){0x02, 0, 0, port.number - 1, 0x5e, port.nic}, 6);
}

uint64_t
nic_guid(unsigned int index)
{
	return UINT64_C(0x020000fffe005e00) | index;
}

uint64_t
user_namespace_id(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) == 0 ? status.st_ino : 0;
}
