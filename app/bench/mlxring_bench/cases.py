# SPDX-License-Identifier: BSD-3-Clause
"""The cases. A worker gets its case as JSON, and case.c reads it."""

import dataclasses
import json

from .launch import fact


def joined(*devargs: str) -> str:
    return ",".join(filter(None, devargs))


@dataclasses.dataclass(frozen=True)
class Case:
    name: str = ""
    summary: str = ""  # "{}" stands for the number of places
    nic: str = "cx5"  # for mlxsim --nic
    compress: str = "off"  # for mlxsim --compress
    eal_options: tuple[str, ...] = ()
    devargs: str = ""  # for both drivers
    stock_devargs: str = ""  # the setting with which the stock driver does best
    our_devargs: str = ""  # for net_mlxring alone
    length: int = 64  # of a frame, without FCS or tag
    imix: bool = False  # the frames have three lengths instead, in a random order
    mtu: int = 1500
    burst: int = 32  # frames that each poll finds
    queues: int = 1  # for Tx
    pools: int = 1  # each has an Rx queue for every Tx queue
    descriptors: int = 256
    places: int = 0  # if any, the case only sends, and from that many pools in turn
    external: bool = False  # the places are external buffers instead, each in a small page
    secondary: bool = False  # a secondary process sends from the places
    idle: bool = False  # polls find nothing, and are counted in place of packets
    ragged: bool = False  # a poll may leave part of the burst to the next one
    random_bursts: bool = False  # a poll finds from one frame to the whole burst
    rx_only: bool = False  # the application frees what it receives
    tx_only: bool = False  # the application sends new mbufs, and does not poll
    macswap: bool = False  # the application swaps each frame's addresses
    pipeline: bool = False  # one core receives, and another sends
    fast_free: bool = False
    scatter: bool = False  # a long frame takes several mbufs, not a large one
    gpu: bool = False  # frames are received into memory that the CPU cannot touch
    split: int = 0  # so many bytes of a frame go to an ordinary mbuf; the rest to a GPU, or nowhere
    rx_checksums: bool = False  # checksums are checked
    checksums: bool = False  # checksums are checked and filled in
    timestamps: bool = False  # each received packet gets one
    timed: int = 0  # one packet in so many has a time to be sent at
    vlan: bool = False  # tags are stripped and inserted
    tso: bool = False  # the frames are TCP, and leave joined in large sends
    lro: bool = False  # each packet is TCP, and crosses the cable as the frames of a large send
    shared: bool = False  # the Rx queue is the one member of a share group
    stock_private: bool = False  # the stock driver cannot share, and keeps a private queue
    no_rss: bool = False  # neither driver is asked for the hash
    marks: bool = False  # rules give neighbouring frames different marks
    mixed_types: bool = False  # UDP and TCP frames take turns
    enhanced: bool = False  # the stock driver is told to use the enhanced layout, if it has it
    target: float = 1.0  # our instructions over the stock driver's, at most
    headline: bool = False  # the README quotes the case
    since: str = "22.11"  # the first release of DPDK that has the case

    @property
    def tick_targets(self) -> dict[str, float]:
        """Our ticks over the stock driver's, at most, in each of the SERIES of costs.py."""
        chains = self.tso or self.lro or (self.scatter and self.length > 2048)
        return {"replay": 0.60 if chains or self.imix or self.burst == 1 else 0.50,
                "cold": 0.70 if self.macswap else 1.0, "same_core": 0.90, "other_core": 0.90}

    @property
    def side_devargs(self) -> tuple[str, str]:
        return joined(self.devargs, self.stock_devargs), joined(self.devargs, self.our_devargs)

    def scaled(self, factor: int) -> "Case":
        places = self.places * factor
        return dataclasses.replace(self, places=places, summary=self.summary.format(f"{places:,}"))

    def with_devargs(self, stock: str, ours: str) -> "Case":
        """Adds devargs for each side, after the case's own."""
        return dataclasses.replace(self, stock_devargs=joined(self.stock_devargs, stock),
                                   our_devargs=joined(self.our_devargs, ours))

    def as_argument(self) -> str:
        stock, ours = self.side_devargs
        return json.dumps({**dataclasses.asdict(self), "stock_devargs": stock, "our_devargs": ours})


STRIDING = "mprq_en=1,rxqs_min_mprq=1"
INLINING = "txqs_min_inline=0"
# From NVIDIA's performance reports. A port with their many queues inlines by default.
TUNED = f"{STRIDING},mprq_log_stride_num=9,txq_inline_mpw=128,rxq_pkt_pad_en=1,{INLINING}"
SCALAR_RX = "rx_vec_en=0"
NO_MPW = "txq_mpw_en=0"
NO_POOL_KEYS = "mr_mempool_reg_en=0"
NO_AVX2 = ("--force-max-simd-bitwidth=128",)
MERGED = 54 + 4 * 1460  # the headers, and four full segments

CASES = {case.name: case for case in [
    Case("plain", "64 bytes, burst 32, fast free, no compression", fast_free=True, target=0.36),
    Case("compressed", "64 bytes, burst 32, fast free, fully compressed CQEs",
         compress="full", fast_free=True, target=0.37),
    Case("no-fast-free", "64 bytes, burst 32, no fast free, no compression", target=0.35),
    Case("shared", "as plain, on a shared cyclic Rx ring",
         fast_free=True, shared=True, target=0.25),
    # net_mlx4 does not offer fast free, so neither side has it.
    Case("mlx4", "ConnectX-3, 64 bytes, burst 32, no fast free",
         nic="cx3", target=0.23, headline=True),
    Case("rx-checksums", "as plain, checksums checked, so that both fill in the same mbuf fields",
         fast_free=True, rx_checksums=True, target=0.40, headline=True),
    Case("checksums", "as plain, IPv4 and UDP checksums checked and filled in",
         fast_free=True, checksums=True, target=0.34),
    Case("macswap", "as plain, each frame's addresses swapped; net_mlxring with rx_prefetch=1",
         our_devargs="rx_prefetch=1", fast_free=True, macswap=True),
    Case("rx-only", "as plain, every frame freed, and none sent", fast_free=True, rx_only=True),
    Case("tx-only", "as plain, new mbufs sent, and none received", fast_free=True, tx_only=True),
    Case("pipeline", "as plain, received on one core and sent on another",
         fast_free=True, pipeline=True),
    Case("burst-1", "64 bytes, burst 1, fast free, no compression",
         stock_devargs=f"{SCALAR_RX},{NO_MPW}", burst=1, fast_free=True, target=0.45),
    Case("burst-4", "as plain, burst 4", stock_devargs=SCALAR_RX, burst=4, fast_free=True),
    Case("burst-64", "as plain, burst 64", burst=64, fast_free=True),
    Case("burst-random", "as plain, bursts of 1 to 32 at random",
         random_bursts=True, ragged=True, fast_free=True),
    Case("empty", "a poll that finds nothing; the figures are per call",
         stock_devargs=SCALAR_RX, idle=True, fast_free=True, target=0.21),
    Case("imix", "as plain, 64, 590 and 1514 bytes in a random order", imix=True, fast_free=True),
    Case("1500", "as plain, 1500 bytes", length=1500, fast_free=True),
    Case("9000", "as plain, 9000 bytes in one mbuf", length=9000, mtu=9000, fast_free=True),
    # net_mlx5 ignores fast free on a port that sends chains or has a striding RQ.
    Case("9000-scattered", "9000 bytes in five mbufs, no fast free",
         length=9000, mtu=9000, descriptors=1024, scatter=True, target=0.56),
    Case("64-scattered", "64 bytes on a port with MTU 9000 and scatter, no fast free",
         mtu=9000, descriptors=1024, scatter=True, target=0.36),
    Case("9000-mbuf-strides", "as 9000-scattered; net_mlxring with rx_mbuf_strides=1",
         our_devargs="rx_mbuf_strides=1", length=9000, mtu=9000, descriptors=1024, scatter=True),
    Case("64-mbuf-strides", "as 64-scattered; net_mlxring with rx_mbuf_strides=1",
         our_devargs="rx_mbuf_strides=1", mtu=9000, descriptors=1024, scatter=True, target=0.36),
    Case("mixed", "as plain, with plain CQEs among compressed blocks",
         compress="mixed", ragged=True, fast_free=True),
    Case("enhanced", "as plain, on ConnectX-6 Dx, whose CQs have the enhanced layout",
         nic="cx6dx", enhanced=True, fast_free=True, target=0.37),
    Case("enhanced-compressed", "as enhanced, fully compressed CQEs",
         nic="cx6dx", enhanced=True, compress="full", fast_free=True, target=0.40),
    Case("marks-compressed", "as compressed, without RSS; four marks in turn, in the mini CQEs",
         compress="full", devargs="rxq_cqe_comp_en=2", marks=True, no_rss=True, fast_free=True,
         target=0.50),
    Case("types-compressed", "as compressed, without RSS; UDP and TCP in turn, in the mini CQEs",
         compress="full", devargs="rxq_cqe_comp_en=4", mixed_types=True, no_rss=True,
         fast_free=True, target=0.50),
    Case("vlan", "as plain, a tag stripped and inserted",
         stock_devargs=NO_MPW, fast_free=True, vlan=True, target=0.38),
    Case("tso", "1500 bytes of TCP, four frames to a large send, checksums, no fast free",
         length=1500, checksums=True, tso=True, target=0.58),
    # net_mlx5 has no Tx function for all of these unless it inlines.
    Case("all-offloads", "as tso, with a tag stripped and inserted, and inlining on",
         devargs=INLINING, length=1500, checksums=True, vlan=True, tso=True, target=0.58),
    Case("lro", "TCP packets of four frames, merged into one mbuf and sent with TSO, no fast free",
         length=MERGED, checksums=True, lro=True, target=0.60),
    # Each packet has a stride of its own, so that the end of a WQE cuts none short.
    Case("lro-mprq", "as lro, on the striding RQ", devargs=f"{STRIDING},mprq_log_stride_size=13",
         length=MERGED, checksums=True, lro=True, target=0.60),
    Case("timestamps", "as plain, on ConnectX-7, each packet stamped by the real-time clock",
         nic="cx7", fast_free=True, timestamps=True, target=0.6),
    # On the model, net_mlx5 can read only the free-running clock.
    Case("scheduled", "as plain, on ConnectX-7, each packet with a time to be sent at",
         nic="cx7,free-running", fast_free=True, timed=1, target=0.6),
    Case("scheduled-bursts", "as scheduled, only each burst's first packet with a time",
         nic="cx7,free-running", fast_free=True, timed=32, target=0.6),
    # net_mlx5 would crash if it inlined these frames.
    Case("gpu", "as plain, in a GPU's memory; only net_mlxring with inlining on",
         our_devargs=INLINING, gpu=True, fast_free=True, target=0.60),
    Case("gpu-split", "1500 bytes, all but 64 in a GPU's memory, no fast free",
         length=1500, descriptors=512, gpu=True, split=64, target=0.60),
    Case("selective", "as no-fast-free, on a queue that discards all after 64 bytes",
         split=64, since="26.07", target=0.60),
    Case("two-pools", "two Rx queues with a pool each, sent alternately, no fast free", pools=2),
    Case("queues-8", "as plain, 8 queue pairs, frames inlined",
         queues=8, fast_free=True, target=0.43),
    Case("queues-64", "as plain, 64 queue pairs, frames inlined", queues=64, fast_free=True),
    Case("cx4lx", "as plain, on ConnectX-4 Lx: headers inlined, no enhanced MPW",
         nic="cx4lx", fast_free=True, target=0.36),
    Case("no-avx2", "as plain, with vectors of at most 128 bits",
         eal_options=NO_AVX2, fast_free=True),
    Case("mprq", "striding RQ, 64 bytes copied out, no fast free", devargs=STRIDING, target=0.33),
    Case("mprq-compressed", "as mprq, fully compressed CQEs",
         compress="full", devargs=STRIDING, target=0.33),
    Case("mprq-enhanced-compressed", "as mprq-compressed, on ConnectX-6 Dx: the enhanced layout",
         nic="cx6dx", enhanced=True, compress="full", devargs=STRIDING, target=0.36),
    Case("mprq-1500", "striding RQ, 1500 bytes attached in place, no fast free",
         devargs=STRIDING, length=1500),
    Case("mprq-imix", "as imix, on the striding RQ, no fast free", devargs=STRIDING, imix=True),
    Case("tuned", "NVIDIA's devargs: 512 strides, inlining; burst 64, fully compressed CQEs",
         compress="full", devargs=TUNED, burst=64, descriptors=2048, target=0.45),
    Case("shared-list", "as plain, on a shared linked list; stock on its shared cyclic ring",
         our_devargs="srq=list", fast_free=True, shared=True),
    Case("mlx4-burst-1", "as mlx4, burst 1", nic="cx3", burst=1),
    Case("mlx4-empty", "as mlx4, a poll that finds nothing; the figures are per call",
         nic="cx3", idle=True),
    Case("mlx4-checksums", "as mlx4, IPv4 and UDP checksums checked and filled in",
         nic="cx3", checksums=True),
    Case("mlx4-no-avx2", "as mlx4, with vectors of at most 128 bits",
         nic="cx3", eal_options=NO_AVX2),
    Case("mlx4-list", "as mlx4, without RSS, on a shared linked list; stock on a private ring",
         nic="cx3", our_devargs="srq=list", shared=True, stock_private=True, no_rss=True),
    Case("pages", "Tx alone, from external buffers in {} small pages in turn",
         places=4000, external=True),
    Case("pools", "Tx alone, from {} pools in turn", stock_devargs=NO_POOL_KEYS, places=200),
    Case("secondary-pages", "as pages, in a secondary process; {} pages",
         places=4000, external=True, secondary=True),
    Case("secondary-pools", "as pools, in a secondary process; {} pools",
         stock_devargs=NO_POOL_KEYS, places=200, secondary=True),
    Case("secondary-few-pools", "as pools, in a secondary process; {} pools",
         stock_devargs=NO_POOL_KEYS, places=9, secondary=True),
] if case.since <= fact("dpdk")}
