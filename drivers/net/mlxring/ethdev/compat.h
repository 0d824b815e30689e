/* SPDX-License-Identifier: BSD-3-Clause */

/* What differs between DPDK's releases. No other file of the driver asks for the version. */

#ifndef MX_COMPAT_H
#define MX_COMPAT_H

#include <ethdev_driver.h>
#include <rte_flow.h>
#include <rte_version.h>

#define MX_DPDK_SINCE(year, month) (RTE_VERSION >= RTE_VERSION_NUM(year, month, 0, 0))

#if !MX_DPDK_SINCE(23, 3)
#define rte_tel_data_add_dict_uint rte_tel_data_add_dict_u64
#endif

/* Defines a dev_supported_ptypes_get operation for a list that ends with RTE_PTYPE_UNKNOWN. */
#if MX_DPDK_SINCE(24, 3)
#define MX_PTYPES_OP(name, types)                                                        \
	static const uint32_t *name(struct rte_eth_dev *dev __rte_unused, size_t *count) \
	{                                                                                \
		for (*count = 0; (types)[*count] != RTE_PTYPE_UNKNOWN;)                  \
			++*count;                                                        \
		return types;                                                            \
	}
#else
#define MX_PTYPES_OP(name, types)                                         \
	static const uint32_t *name(struct rte_eth_dev *dev __rte_unused) \
	{                                                                 \
		return types;                                             \
	}
#endif

/*
 * The q_ counters have left struct rte_eth_stats for a struct of their own. MX_STATS_OP() defines a
 * stats_get operation from int read(struct rte_eth_dev *, struct mx_stats *).
 */
#if MX_DPDK_SINCE(25, 11)
struct mx_stats {
	struct rte_eth_stats port;
	struct eth_queue_stats queues;
};

#define MX_STATS_OP(name, read)                                              \
	static int name(struct rte_eth_dev *dev, struct rte_eth_stats *port, \
			struct eth_queue_stats *queues)                      \
	{                                                                    \
		struct mx_stats stats = {0};                                 \
		int ret = read(dev, &stats);                                 \
                                                                             \
		*port = stats.port;                                          \
		if (queues != NULL)                                          \
			*queues = stats.queues;                              \
		return ret;                                                  \
	}
#else
struct mx_stats {
	union {
		struct rte_eth_stats port, queues;
	};
};

#define MX_STATS_OP(name, read)                                              \
	static int name(struct rte_eth_dev *dev, struct rte_eth_stats *port) \
	{                                                                    \
		struct mx_stats stats = {0};                                 \
		int ret = read(dev, &stats);                                 \
                                                                             \
		*port = stats.port;                                          \
		return ret;                                                  \
	}
#endif

/* A port's hash function has a field of its own, which ethdev checks against a capability. */
#if MX_DPDK_SINCE(23, 11)
#define mx_offer_hash(info, function) ((info)->rss_algo_capa |= RTE_ETH_HASH_ALGO_TO_CAPA(function))
#define mx_report_hash(conf, function) ((conf)->algorithm = (function))
#define mx_hash_asked(conf) ((conf)->algorithm)
#else
#define mx_offer_hash(info, function) RTE_SET_USED(info)
#define mx_report_hash(conf, function) RTE_SET_USED(conf)
#define mx_hash_asked(conf) RTE_ETH_HASH_FUNCTION_DEFAULT
#endif

#if MX_DPDK_SINCE(23, 7)
#define MX_NEW_TAG_INDEX(conf) ((conf)->dst.tag_index)
#else
#define MX_NEW_TAG_INDEX(conf) 0u
#endif

/* The index of the tag that a modify_field action changes. Its old place still counts. */
static inline uint32_t
mx_tag_index(const struct rte_flow_action_modify_field *conf)
{
	return MX_NEW_TAG_INDEX(conf) != 0 ? MX_NEW_TAG_INDEX(conf) : conf->dst.level;
}

/* The member of a table of operations that reads a Tx queue's rate, or else one that stays NULL. */
#if MX_DPDK_SINCE(26, 7)
#define MX_GET_RATE_OP(function) .get_queue_rate_limit = (function)
#else
#define MX_GET_RATE_OP(function) .set_eeprom = NULL
#endif

/* A release that cannot name the low-latency code calls it RS, of which it is a kind. */
#if MX_DPDK_SINCE(23, 7)
#define MX_FEC_LLRS RTE_ETH_FEC_MODE_CAPA_MASK(LLRS)
#else
#define MX_FEC_LLRS RTE_ETH_FEC_MODE_CAPA_MASK(RS)
#endif

/* Before this, ethdev refuses a split segment that has no pool. */
#if MX_DPDK_SINCE(26, 7)
#define mx_offer_selective_rx(info, can) ((info)->rx_seg_capa.selective_rx = (can))
#else
#define mx_offer_selective_rx(info, can) RTE_SET_USED(info)
#endif

/* What rx_queue_count returns. */
#if MX_DPDK_SINCE(25, 11)
typedef int mx_queue_count_t;
#else
typedef uint32_t mx_queue_count_t;
#endif

#endif
