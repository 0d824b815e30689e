/* SPDX-License-Identifier: BSD-3-Clause */

/* What the launcher tells the library, and the names that both give to an adapter. */

#ifndef MLXSIM_SETUP_CONFIG_H
#define MLXSIM_SETUP_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

#define MAX_NICS 8 /* one per PCI function */
#define MAX_NIC_PORTS 2
#define MAX_PORTS (MAX_NICS * MAX_NIC_PORTS)
#define PCI_VENDOR_MELLANOX 0x15b3
#define FLEX_PROFILES 4

#define NIC_PCI_FORMAT "0000:5e:00.%u"
#define NIC_SF_FORMAT "mlx5_core.sf.%u"
#define NIC_NETDEV_PREFIX "sim"
#define PEER_NETDEV_PREFIX "peer"
#define NETDEV_NAME_SIZE 16
#define NIC_NODE_PREFIX "/dev/infiniband/uverbs"

/*
 * libibverbs wants a character device with the number that sysfs gives, so the model reports the
 * stand-in's status under that number. Linux reserves this major number for local use, so it leads
 * to no real adapter. The minor number is the adapter's index.
 */
#define NODE_STAND_IN "/dev/null"
#define NODE_MAJOR 60

/*
 * Each variable holds the argument of the option of that name. Spaces separate adapters and faults.
 */
#define ENV_NICS "MLXSIM_NICS"
#define ENV_WIRE "MLXSIM_WIRE"
#define ENV_COMPRESS "MLXSIM_COMPRESS"
#define ENV_SRQ_ORDER "MLXSIM_SRQ_ORDER"
#define ENV_PCAP "MLXSIM_PCAP"
#define ENV_RECORD "MLXSIM_RECORD"
#define ENV_FAULTS "MLXSIM_FAULTS"
#define ENV_SEED "MLXSIM_SEED"
#define ENV_STEP "MLXSIM_STEP"
#define ENV_TRACE "MLXSIM_TRACE"
/* The inode of the launcher's user namespace, which stands for the initial one. */
#define ENV_USER_NAMESPACE "MLXSIM_USER_NAMESPACE"
/* The launcher's folder, with the sysfs tree and the shared state. */
#define ENV_ROOT "MLXSIM_ROOT"

/*
 * The launcher hears of broken rules on this socket. It is abstract, so private to the namespace.
 */
#define VERDICT_SOCKET "\0mlxsim"

enum family_id {
	FAMILY_MLX4,
	FAMILY_MLX5,
};

struct nic_model {
	const char *name;
	enum family_id family;
	unsigned int generation; /* the number after "ConnectX-" */
	const char *prefix; /* of the RDMA device's and the kernel driver's names */
	unsigned int uverbs_abi;
	uint16_t pci_device;
	uint16_t vf_pci_device;
	uint16_t firmware[3];
	const char *board_id;
	unsigned int gigabits; /* the speed of its usual card */
	bool vxlan; /* This adapter's firmware has VXLAN offload. */
};

struct nic_config {
	const struct nic_model *model;
	uint16_t pci_device;
	unsigned int first_port; /* in the table of all ports */
	unsigned int port_count;
	unsigned int ib_ports; /* Bit N is set if port N is InfiniBand. */
	bool vf;
	bool bond; /* The ports are in a Linux bond, which the adapter offloads. */
	bool same_card; /* It is another function of the card of the adapter before it. */
	unsigned int card; /* the first adapter of its card */
	unsigned int max_speed; /* in Mb/s */
	unsigned int max_mtu;
	/* The adapter that has the RDMA device: this one, or the first of its bond. */
	unsigned int rdma_owner;
	char rdma_name[16]; /* empty if another adapter is the owner */
	/* mlx4 */
	unsigned int cqe_size;
	bool trap_doorbells;
	bool vxlan; /* Linux is in VXLAN offload mode. */
	bool sriov; /* This is a physical function with virtual functions. */
	bool rx_all; /* The ports pass on frames with a wrong FCS. */
	bool keep_fcs;
	bool udp_rss;
	/* mlx5 */
	bool empw;
	bool compression;
	bool inline_l2;
	bool sf;
	bool switchdev;
	bool esxi; /* The host passes a tagged frame only if the vport lists its VLAN. */
	bool typed_fragments; /* The CQE of a first fragment has an L4 type. */
	bool no_clock; /* Linux hides the clock's page. */
	bool free_running; /* Firmware's REAL_TIME_CLOCK_ENABLE is off. */
	bool real_time_only; /* No queue may have the free-running clock. */
	bool old_umem; /* Linux has pages of 64 KiB, and gives a umem no smaller pages. */
	bool swp; /* the software parser */
	bool no_lro;
	bool lro_from_l2; /* A TIR's size for LRO counts the Ethernet and IP headers too. */
	bool geneve;
	bool fcs_or_decap; /* The adapter says that it cannot keep the FCS of a frame that it
			      decaps. */
	bool reformat_ends; /* An entry that adds or removes a tunnel cannot lead to a table. */
	unsigned int flex_profile; /* firmware's FLEX_PARSER_PROFILE_ENABLE */
	unsigned int log_max_flows; /* of the entries in all tables of one direction */
};

static inline bool
nic_is_pf(const struct nic_config *nic)
{
	return !nic->vf && !nic->sf;
}

/* An InfiniBand port has neither a netdev nor a cable. */
static inline bool
nic_port_is_ib(const struct nic_config *nic, unsigned int number)
{
	return nic->ib_ports & 1U << number;
}

/* An mlx4 adapter bonds its own two ports, and then has only one verbs port. */
static inline bool
nic_bonds_own_ports(const struct nic_config *nic)
{
	return nic->bond && nic->port_count > 1;
}

/* In switchdev mode Linux has a verbs port for each vport: the function's own, then the uplink. */
static inline unsigned int
nic_verbs_ports(const struct nic_config *nic)
{
	if (nic_bonds_own_ports(nic))
		return 1;
	return nic->switchdev ? 2 : nic->port_count;
}

struct port_config {
	unsigned int nic;
	unsigned int number; /* from 1 */
};

enum wire_kind {
	WIRE_LOOP,
	WIRE_PAIR,
	WIRE_NETDEV,
};

enum compress_mode {
	COMPRESS_OFF,
	COMPRESS_MIXED,
	COMPRESS_FULL,
};

enum srq_order {
	SRQ_IN_ORDER,
	SRQ_REVERSED,
	SRQ_RANDOM,
};

struct config {
	struct nic_config nics[MAX_NICS];
	unsigned int nic_count;
	struct port_config ports[MAX_PORTS]; /* in the order in which they are cabled */
	unsigned int port_count;
	enum wire_kind wire;
	enum compress_mode compress;
	enum srq_order srq_order;
	bool stepped;
	char pcap[PATH_MAX]; /* empty without a capture */
	char record[PATH_MAX]; /* empty without --record */
};

/* An end is an index into the table of all ports. */
static inline bool
config_end_is_ib(const struct config *config, unsigned int end)
{
	return nic_port_is_ib(&config->nics[config->ports[end].nic], config->ports[end].number);
}

/* Compares a word of this length with a name, ignoring case. */
bool word_is(const char *word, size_t length, const char *name);

/* These return NULL, or what is wrong with the text. */
const char *config_add_nic(struct config *config, const char *text);
const char *config_set_wire(struct config *config, const char *text);
const char *config_set_compress(struct config *config, const char *text);
const char *config_set_srq_order(struct config *config, const char *text);
const char *config_set_path(char path[PATH_MAX], const char *text);
const char *config_check(const struct config *config);
const char *config_from_environment(struct config *config);

void port_netdev(struct port_config port, const char *prefix, char name[NETDEV_NAME_SIZE]);
void port_mac(struct port_config port, uint8_t mac[6]);
uint64_t nic_guid(unsigned int index);
/* Identifies the caller's user namespace. Returns 0 where /proc does not show it. */
uint64_t user_namespace_id(void);

#endif
