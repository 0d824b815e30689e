/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "rss.h"

const struct mx_hash_class mx_hash_classes[MX_HASH_CLASSES] = {
	{RTE_ETH_RSS_NONFRAG_IPV4_TCP, 4, IPPROTO_TCP},
	{RTE_ETH_RSS_NONFRAG_IPV4_UDP, 4, IPPROTO_UDP},
	{RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX, 6, IPPROTO_TCP},
	{RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX, 6, IPPROTO_UDP},
	/* Only a rule that takes nothing but ESP can have that type. */
	{MX_RSS_IPV4 | RTE_ETH_RSS_ESP, 4, 0},
	{MX_RSS_IPV6 | RTE_ETH_RSS_ESP, 6, 0},
	{0, 0, 0},
};

/* The stock drivers' key, so that a flow keeps its hash when an application changes driver. */
const uint8_t mx_default_rss_key[MX_RSS_KEY_SIZE] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};
