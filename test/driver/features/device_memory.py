# SPDX-License-Identifier: BSD-3-Clause
"""Ports with a pool whose buffers the CPU cannot touch. The model ends a program that does."""

import contextlib

HOST, GPU = {"pool": "default"}, {"pool": "gpu"}
SPLIT = [{**HOST, "length": 42}, GPU]
SPLITTING = {"rx_offloads": ["BUFFER_SPLIT", "SCATTER"], "tx_offloads": ["MULTI_SEGS"]}
INLINING = "txqs_min_inline=0"


@contextlib.contextmanager
def with_gpu(puppet, kind="peer"):
    """Adds the pool "gpu", in a block of that kind which is mapped for port 0."""
    with puppet as app:
        app.gpu_alloc(kind=kind)
        app.make_gpu_pool()
        app.gpu_map()
        yield app


def inlined(app):
    return app.model_counters()["tx_inlined"]
