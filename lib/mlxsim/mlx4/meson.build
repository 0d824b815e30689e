# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files(
        'arm.c',
        'cq.c',
        'family.c',
        'flow.c',
        'qp.c',
        'rq.c',
        'rss.c',
        'sq.c',
        'srq.c',
        'trap.c',
        'uar.c',
        'wq.c',
        'wqe.c',
)
