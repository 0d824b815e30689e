# SPDX-License-Identifier: BSD-3-Clause
"""The configurations in which this driver's commands are compared with the stock drivers'."""

from support.ports import IP_CHECKSUMS
from support.puppet import MAC

RSS_TYPES = 0xd34  # IPv4 and IPv6, each also with TCP and UDP


def plain(app):
    app.run()
    app.stats()


def promiscuous(app):
    app.run()
    app.promiscuous()


def rss(app):
    app.run(rx_queues=4, tx_queues=2, rss_types=RSS_TYPES)


def new_key(app):
    rss(app)
    app.set_rss(types=RSS_TYPES, key=bytes(range(40)))


def new_table(app):
    rss(app)
    app.set_reta(table=[3, 2, 1, 0] * (app.info()["reta_size"] // 4))


def mlx4_offloads(app):
    app.run(rx_offloads=[*IP_CHECKSUMS, "KEEP_CRC"], tx_offloads=[*IP_CHECKSUMS, "TCP_TSO"])


def mlx5_offloads(app):
    app.run(rx_offloads=[*IP_CHECKSUMS, "KEEP_CRC", "VLAN_STRIP"],
            tx_offloads=[*IP_CHECKSUMS, "TCP_TSO", "VLAN_INSERT"])
    app.strip_on_queue(on=0)


def timestamps(app):
    app.run(rx_offloads=["TIMESTAMP"])


def scatter(app):
    app.run(mtu=8000, rx_offloads=["SCATTER"], tx_offloads=["MULTI_SEGS"])


def lro(app):
    app.run(rx_offloads=["TCP_LRO", "SCATTER"], max_lro=8192)


def shared_queue(app):
    app.run(rx={"share_group": 1})


def queue_restart(app):
    app.run()
    for step in (app.rx_stop, app.rx_start, app.tx_stop, app.tx_start):
        step()


def interrupts(app):
    app.run(rx_interrupts=1)


def flow_rule(app):
    app.run(rx_queues=2, rss_types=RSS_TYPES)
    app.flow_create(actions=[{"type": "QUEUE", "index": 1}], pattern=[
        {"type": "ETH", "spec": bytes.fromhex(MAC.replace(":", "")).ljust(20, b"\0"),
         "mask": (b"\xff" * 6).ljust(20, b"\0")},
        {"type": "IPV4"},
        {"type": "UDP", "spec": bytes([0, 0, 0, 53, 0, 0, 0, 0]),
         "mask": bytes([0, 0, 255, 255, 0, 0, 0, 0])}])


def scheduling(app):
    app.register_send_time()
    app.run(rx_offloads=["TIMESTAMP"], tx_offloads=["SEND_ON_TIMESTAMP"], tx={"descs": 4096})


def inlining(app):
    app.run(tx_queues=8)


def hairpin(app, rx=(), tx=(), **both):
    """net_mlx5 needs software steering for implicit Tx rules, which the model lacks."""
    app.prepare(rx_queues=2, tx_queues=2)
    app.hairpin_setup(queue=1, explicit=True, **both, **dict(rx))
    app.hairpin_setup(queue=1, explicit=True, tx=True, **both, **dict(tx))
    app.start()
    app.flow_create(actions=[{"type": "QUEUE", "index": 1}], pattern=[{"type": "ETH"}])


def manual_hairpin(app):
    hairpin(app, rx={"locked": True}, tx={"host": True}, manual=True)
    for step in (app.hairpin_bind, app.hairpin_unbind, app.hairpin_bind):
        step()


def loopback(app):
    app.run(loopback=True)


COMMON = [plain, promiscuous, rss, scatter, interrupts, flow_rule]
# The adapter, devargs and steps. net_mlx4 lacks what only mlx5 has here.
CONFIGURATIONS = {
    "mlx5": [*(("cx5", "", steps) for steps in [
        *COMMON, new_key, new_table, mlx5_offloads, timestamps, shared_queue, inlining]),
        ("cx5", "lro_timeout_usec=32", lro),
        ("cx5", "", hairpin), ("cx6dx", "hp_buf_log_sz=14", manual_hairpin),
        ("cx5", "rx_vec_en=0", queue_restart),  # net_mlx5 cannot stop a vector queue
        ("cx5", "rxq_cqe_comp_en=0,txq_mpw_en=0", plain), ("cx5,inline-l2", "", plain),
        ("cx5", "rxq_cqe_comp_en=2", plain), ("cx5", "rxq_cqe_comp_en=4", plain),
        ("cx4lx", "", plain), ("cx5", "mprq_en=1,rxqs_min_mprq=1", plain),
        ("cx5", "rxq_pkt_pad_en=1", plain), ("cx5", "rxq_pkt_pad_en=1", shared_queue),
        ("cx5", "mprq_en=1,rxqs_min_mprq=1,rxq_pkt_pad_en=1", plain),
        ("cx7", "", scheduling),
        ("cx6dx", "decap_en=0", mlx5_offloads), ("cx6dx", "", loopback), ("cx7", "", flow_rule),
        ("cx5", "txq_inline_min=1,sq_db_nc=2", plain)],
    "mlx4": [*(("cx3", "", steps) for steps in [*COMMON, mlx4_offloads]), ("cx3pro", "", rss)],
}
