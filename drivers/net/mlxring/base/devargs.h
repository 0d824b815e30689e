/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_DEVARGS_H
#define MX_DEVARGS_H

#include <net/if.h>
#include <stdbool.h>

#include <infiniband/verbs.h>
#include <mlxring.h>
#include <rte_ether.h>
#include <rte_pci.h>

#include "limits.h"

#define MX_UNSET UINT16_MAX

/* pci, iface and ibdev select the adapter. Each is an empty string if it was not given. */
struct mx_devargs {
	char pci[PCI_PRI_STR_SIZE]; /* in full, as sysfs spells it */
	char iface[IF_NAMESIZE];
	char ibdev[IBV_SYSFS_NAME_MAX];
	unsigned int port; /* counts from 1; 0 if absent */
	struct rte_ether_addr mac; /* zero if absent */
	enum mx_ring_kind srq; /* MX_RING_PRIVATE if absent */
	/* A kind of ring takes the policy in its alloc_* field if given, and otherwise alloc. */
	enum mlxring_policy alloc;
	enum mlxring_policy alloc_cq;
	enum mlxring_policy alloc_sq;
	enum mlxring_policy alloc_rq;
	enum mlxring_policy alloc_srq;
	enum mlxring_policy alloc_db;
	bool mprq_en;
	uint16_t rxqs_min_mprq;
	uint16_t mprq_log_stride_num;
	uint16_t mprq_log_stride_size;
	uint16_t mprq_max_memcpy_len;
	bool rx_vec_en;
	bool rxq_cqe_comp_en;
	bool txq_mpw_en;
	uint16_t txqs_min_inline;
	uint16_t txq_inline_max;
	uint16_t txq_inline_mpw;
};

int mx_devargs_parse(const char *vdev, const char *text, struct mx_devargs *args);

/* Returns MLXRING_POLICY_DEFAULT if the devargs give no policy for this kind of ring. */
enum mlxring_policy mx_devargs_policy(const struct mx_devargs *args, enum mlxring_kind kind);

#endif
