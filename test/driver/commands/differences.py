# SPDX-License-Identifier: BSD-3-Clause
"""Every way in which this driver's commands differ from those of the stock drivers."""

import dataclasses

from driver.commands.comparison import ISSUED
from support import releases
from support.puppet import MAC
from support.steering import number


@dataclasses.dataclass(frozen=True)
class Listed:
    """Each field, as "COMMAND: field", has a test of the stock driver's value and ours."""

    reason: str
    source: str
    fields: dict
    applies: bool = True  # to the release of DPDK in use


def are(*pairs):
    return lambda stock, ours: (stock, ours) in pairs


def ours_is(*values):
    return lambda stock, ours: ours in values


def smaller(stock, ours):
    return 0 < ours < stock


def only_ours(stock, ours):
    return not stock


def only_stock(stock, ours):
    return not ours


EXACT_REGION = Listed(
    "A region covers the pool's buffers, not the whole pages around them.",
    "Linux's ib_umem_get() takes any address and length.",
    {"REG_MR: length": smaller})

MLX5 = [
    EXACT_REGION,
    Listed("Rings lie at offsets in one writable umem, which so needs pages of 4 KiB.",
           "Linux's devx_umem_reg_cmd_alloc(); txq_mem_algn in later releases of net_mlx5",
           {"DEVX_UMEM_REG: len": ours_is(63 * 32768),
            "DEVX_UMEM_REG: access": are((0, 1)),
            "DEVX_UMEM_REG: pgsz_bitmap": ours_is(4096),
            "CREATE_CQ (Rx): cq_umem_offset": ours_is("whole pages"),
            "CREATE_CQ (Tx): cq_umem_offset": ours_is(0, "whole pages"),
            "CREATE_SQ: wq.wq_umem_offset": ours_is("whole pages"),
            "CREATE_RQ: wq.wq_umem_offset": ours_is("whole pages"),
            "CREATE_RMP: wq.wq_umem_offset": ours_is("whole pages")}),
    Listed("An Rx CQ has one entry for each WQE. net_mlx5 has more, except for its vector code.",
           "Linux's mlx5e_build_rx_cq_param()",
           {"CREATE_CQ (Rx): log_cq_size": are((9, 8), (9, 6), (8, 6))}),
    Listed("A private ring's CQ has the enhanced layout wherever the adapter offers it.",
           "Linux's mlx5e_build_rx_cq_param(); rxq_cqe_comp_en=0x81 in later releases of net_mlx5",
           {"CREATE_CQ (Rx): cqe_compression_layout": are((0, 1))}),
    Listed("A Tx CQ holds the completions that can be due, and an SQ no worst case of inlining. "
           "With scheduling, an SQ has room for a WAIT before each packet.",
           "Both sizes are software's choice: mlx5_txq_devx_obj_new() in net_mlx5",
           {"CREATE_CQ (Tx): log_cq_size": smaller,
            "CREATE_SQ: wq.log_wq_sz": lambda *both: smaller(*both) or both == (12, 13)}),
    Listed("An SQ that has to inline headers sends no multi-packet WQE, and does not ask to.",
           "net_mlx5 with txq_mpw_en=0",
           {"CREATE_SQ: allow_multi_pkt_send_wqe": are((1, 0))}),
    Listed("A stopped Tx queue has no SQ, so none goes back to reset. A hairpin SQ always does, "
           "after its RQ.",
           "Linux's mlx5e_close_txqsq() and mlx5_hairpin_unpair_queues()",
           {"MODIFY_SQ: sq_state": are((1, 0), (0, 1)), "MODIFY_SQ: state": are((0, 1), (1, 0))}),
    Listed("A queue that uses the real-time clock names it, and does not leave that to firmware.",
           "Linux's mlx5e_create_rq() and mlx5e_create_sq()",
           {"CREATE_RQ: ts_format": are((1, 2)), "CREATE_SQ: ts_format": are((1, 2))}),
    Listed("A reset has to name the queue's state, which an error may have changed unseen.",
           "Linux's mlx5e asks too, of an SQ, in en/reporter_tx.c.",
           {f"QUERY_RQ: {ISSUED}": only_ours, f"QUERY_SQ: {ISSUED}": only_ours}),
    Listed("The user index tells the members of a shared ring apart.",
           "net_mlx5 puts the port's number there, which is 0 for the first.",
           {"CREATE_RQ: user_index": only_ours}),
    Listed("An SQ in error is not flushed, so that its counter says what it had sent.",
           "net_mlx5 creates the SQs of its clock and ASO queues so.",
           {"CREATE_SQ: flush_in_error_en": are((1, 0))}),
    Listed("Only an event tells of the error of an SQ, or of a member, that has no completion.",
           "Linux's is_legacy_obj_event_num() lets a DevX SQ or RQ subscribe to it.",
           {f"DEVX_ASYNC_EVENT_FD_ALLOC: {ISSUED}": only_ours,
            f"DEVX_SUBSCRIBE_EVENT: {ISSUED}": only_ours,
            "DEVX_SUBSCRIBE_EVENT: obj_handle": are(("CREATE_CQ", "CREATE_SQ")),
            "DEVX_SUBSCRIBE_EVENT: type_num_list": are((0, 5))}),  # WQ_CATAS_ERROR
    Listed("An RQT keeps its size, and all its entries are in use. The port's own has 512.",
           "Linux's mlx5e_rqt_init()",
           {"CREATE_RQT: rqt_max_size": are((512, 1)),
            "CREATE_RQT: rqt_actual_size": ours_is(512),
            "CREATE_RQT: length": ours_is(272 + 4 * 512)}),
    Listed("Every filter leads to the port's RQT, also for frames that it does not hash.",
           "net_mlx5 has an RQT of the first queue for those.",
           {"CREATE_RQT: rq_num": lambda stock, ours: stock == ours[:1]}),
    Listed("The hash and the table change in place. net_mlx5 builds new objects.",
           "Linux's mlx5e_tir_modify() and mlx5e_rqt_redirect_indir()",
           {f"MODIFY_TIR: {ISSUED}": only_ours, f"MODIFY_RQT: {ISSUED}": only_ours}),
    Listed("A filter has an entry for each hash class even without RSS, so that RSS can start.",
           "net_mlx5 makes the same entries with RSS.",
           {"CREATE_FLOW: flow_type": are((14, 12), (14, 13), (14, 15)),
            "CREATE_FLOW: match_criteria": are((0, 1)),
            "CREATE_FLOW: match_mask.outer.ip_version": are((0, 15)),
            "CREATE_FLOW: match_value.outer.ip_version": are((0, 4), (0, 6)),
            "CREATE_FLOW: match_mask.outer.ip_protocol": are((0, 255)),
            "CREATE_FLOW: match_value.outer.ip_protocol": are((0, 6), (0, 17))}),
    Listed("The entries that hash ports exclude fragments, so that a datagram stays on one queue.",
           "net_mlx5 matches the same bit, in flow_dv_translate_item_ipv4().",
           {"CREATE_FLOW: match_mask.outer.frag": are((0, 1))}),
    Listed("Promiscuous mode has a filter for unicast and one for multicast, and the others stay. "
           "One for all frames would beat the multicast rules of every other port.",
           "Linux's raw_fs_is_multicast(); net_mlx5 has the same mask for all-multicast mode.",
           {"CREATE_FLOW: match_mask.outer.dmac": ours_is(1 << 40),
            "CREATE_FLOW: match_value.outer.dmac": ours_is(1 << 40)}),
    Listed("Only net_mlx5 asks about features that this driver lacks, such as flow counters.",
           "mlx5_devx_cmd_query_hca_attr(); mlx5_os_dev_shared_handler_install()",
           {"QUERY_HCA_CAP: op_mod": lambda stock, ours: stock not in (1, 3),
            f"DEVX_ASYNC_CMD_FD_ALLOC: {ISSUED}": only_stock}),
    Listed("net_mlx5 imports its own context again, for what its ports share.",
           "mlx5_os_get_physical_device_ctx()",
           {f"QUERY_CONTEXT: {ISSUED}": only_stock}, releases.STOCK_IMPORTS_ITS_CONTEXT),
    Listed("The vport is asked only for its inline mode, where the capabilities leave that to it.",
           "net_mlx5 of 22.11. Later ones read the system image's GUID there.",
           {f"QUERY_NIC_VPORT_CONTEXT: {ISSUED}": only_stock},
           releases.STOCK_READS_THE_SYSTEM_IMAGE_GUID),
    Listed("The port has a rule for its own address, which this net_mlx5 leaves out by mistake.",
           "net_mlx5 of 22.11 and 26.07",
           {"CREATE_FLOW: match_value.outer.dmac": ours_is(number(MAC))},
           releases.STOCK_IGNORES_OWN_ADDRESSES),
    Listed("A hairpin RQ counts its drops with the port's other queues.",
           "net_mlx5 of 22.11. Later ones give it a counter of its own, or none.",
           {"CREATE_RQ: counter_set_id": are((0, "ALLOC_Q_COUNTER"))},
           releases.STOCK_COUNTS_HAIRPIN_DROPS_APART),
]

MLX4 = [
    EXACT_REGION,
    Listed("An Rx CQ has one entry for each WQE. net_mlx4's is rounded up to twice that.",
           "Linux's mlx4_en_activate_cq() gives an Rx CQ the size of its ring.",
           {"CQ_CREATE (Rx): cqe": smaller}),
    Listed("The request is for all that the ring holds. The ring is the same.",
           "libmlx4's create_qp_ex()",
           {"QP_CREATE: cap.max_send_wr": are((256, 479))}),
    Listed("The hash covers the types that were asked for, outer headers only. net_mlx4's filters "
           "hash all that the adapter can. With no field, the key is unused.",
           "Linux's set_qp_rss(); net_mlx4's queue action hashes no field either.",
           {"QP_CREATE (RSS): provider.rx_hash_fields_mask": are((255, 0), (1 << 31 | 255, 255)),
            "QP_CREATE (RSS): provider.rx_hash_key": only_stock}),
    Listed("A default rule has no spec, and the filters stay beside it.",
           "Linux's mlx4_ib_create_flow(); ibv_create_flow(3)",
           {"EX_CREATE_FLOW: size": only_stock, "EX_CREATE_FLOW: num_of_specs": only_stock,
            "EX_CREATE_FLOW: eth.size": only_stock, "EX_CREATE_FLOW: type": are((1, 0)),
            "EX_CREATE_FLOW: eth.val.dst_mac": lambda stock, ours: stock == 0xff << 40,
            "EX_CREATE_FLOW: eth.mask.dst_mac": only_ours}),
]

LISTED = {"mlx4": MLX4, "mlx5": MLX5}
