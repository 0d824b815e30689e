# SPDX-License-Identifier: BSD-3-Clause
"""What the tests must know of DPDK's releases. Each name holds what is true of the one in use."""

from support import harness


def since(year, month):
    return harness.dpdk_release() >= (year, month)


# testpmd's words
BOND, MEMBER = ("bonding", "member") if since(23, 11) else ("bonded", "slave")
SHOW_LACP = "show bonding config" if since(23, 3) else "show bonding lacp info"
DUMP_MEMZONES = "dump memzone" if since(25, 11) else "dump_memzone"

# The name of a hugepage's file ends with its number, which later follows that of its list.
FIRST_LIST, PAGE_NUMBER = ("0_", r"\d+_\d+") if since(26, 7) else ("", r"\d+")

# ethdev
MOST_GIGABITS = 800 if since(25, 11) else 400 if since(23, 3) else 200  # of RTE_ETH_LINK_SPEED_*
HAS_LLRS = since(23, 7)  # a mode of FEC
HAS_SELECTIVE_RX = since(26, 7)
HAS_HASH_FUNCTION = since(23, 11)  # in struct rte_eth_rss_conf
HAS_TAG_INDEX = since(23, 7)  # in a modify_field action, two bytes after the level
# The level and the offset of such an action's field, for struct.pack()
LEVEL_AND_OFFSET = "I4xI4x" if since(23, 3) else "II8x"

NET_RING_SETS_THE_PORT = since(24, 7)  # of an mbuf

# net_mlx5
STOCK_KEEPS_MBUFS_OF_A_SHARED_RING = not since(23, 3)
STOCK_HAS_ENHANCED_COMPRESSION = since(23, 3)
STOCK_HASHES_SYMMETRICALLY = since(23, 11)
STOCK_READS_THE_SYSTEM_IMAGE_GUID = since(24, 3)
STOCK_COUNTS_HAIRPIN_DROPS_APART = since(24, 7)
STOCK_IMPORTS_ITS_CONTEXT = since(24, 11)
STOCK_FILTERS_BROADCAST_ONLY_AT_START = since(24, 11)  # by VLAN id
STOCK_IGNORES_OWN_ADDRESSES = harness.dpdk_release() == (24, 11)  # in its updates, but on a VF
STOCK_SCALAR_CODE_READS_TYPES_OF_MINI_CQES = since(26, 3)
STOCK_LIMITS_RATES = since(26, 7)


def ignores_own_addresses(driver, nic):
    """Whether a port on this adapter needs promiscuous mode to receive at its own address."""
    model, *options = nic.split(",")
    return (STOCK_IGNORES_OWN_ADDRESSES and driver is harness.STOCK
            and not model.startswith("cx3") and "vf" not in options)
