# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files(
        'caps.c',
        'clock.c',
        'cq.c',
        'event.c',
        'family.c',
        'firmware.c',
        'flow.c',
        'kernel.c',
        'match.c',
        'rmp.c',
        'rq.c',
        'sq.c',
        'stride.c',
        'tir.c',
        'uar.c',
        'umem.c',
        'verbs_qp.c',
        'verbs_queues.c',
        'wq.c',
        'wqe.c',
)
