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

#define MX_MAX_DEVARGS 80
#define MX_UNSET UINT16_MAX
/* The largest txq_inline_min that a Tx queue can follow */
#define MX_MAX_INLINE_MIN UINT8_MAX

/* The values of sq_db_nc */
enum mx_doorbell_mode {
	MX_DOORBELL_FLUSHED, /* in a write-combining page, with a barrier after each */
	MX_DOORBELL_UNCACHED, /* in an uncached page, which needs no barrier */
	MX_DOORBELL_LAZY, /* write-combining, with no barrier if another burst seems to follow */
};

enum mx_bus {
	MX_BUS_VDEV,
	MX_BUS_STOCK, /* a PCI or auxiliary device, whose devargs were written for a stock driver */
};

/* pci, iface and ibdev select the adapter. Each is an empty string if it was not given. */
struct mx_devargs {
	char pci[PCI_PRI_STR_SIZE]; /* in full, as sysfs spells it */
	char iface[IF_NAMESIZE];
	char ibdev[IBV_SYSFS_NAME_MAX];
	unsigned int port; /* of a vdev; counts from 1, and is 0 if absent */
	uint32_t ports; /* of a stock device; bit 0 is the first port, and all are 0 if absent */
	bool has_own_keys; /* a key was given that the stock drivers would refuse */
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
	bool rx_prefetch;
	bool rx_mbuf_strides;
	uint16_t rxq_cqe_comp_en;
	bool rxq_pkt_pad_en;
	uint16_t lro_timeout_usec;
	bool txq_mpw_en;
	uint16_t txqs_min_inline;
	uint16_t txq_inline_max;
	uint16_t txq_inline_mpw;
	uint16_t txq_inline_min;
	uint16_t sq_db_nc; /* an enum mx_doorbell_mode */
	uint16_t tx_pp; /* only whether it is 0 matters */
	int64_t tx_skew;
	int64_t tx_burst_bound;
	int64_t tx_typical_pkt_sz;
	bool vf_nl_en;
	bool decap_en;
	uint16_t hp_buf_log_sz;
	bool allow_duplicate_pattern;
	bool ignored[MX_MAX_DEVARGS]; /* by row of the table of keys: given, but without effect */
};

/*
 * Returns -ENOTSUP if the text asks for something that only a stock driver has, and -EINVAL if it
 * is wrong. Either is logged in one line, as "NAME: cause; remedy".
 */
int mx_devargs_parse(const char *name, const char *text, enum mx_bus bus, struct mx_devargs *args);

/* This is apart from parsing, since a device may yet go to a stock driver, which ignores none. */
void mx_devargs_log_ignored(const char *name, const struct mx_devargs *args);

/* Returns MLXRING_POLICY_DEFAULT if the devargs give no policy for this kind of ring. */
enum mlxring_policy mx_devargs_policy(const struct mx_devargs *args, enum mlxring_kind kind);

#endif
