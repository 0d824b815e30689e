# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'compression.c',
        'fill.c',
        'group.c',
        'lro_plan.c',
        'mbuf_strides.c',
        'ptype.c',
        'receiver.c',
        'recovery.c',
        'refill.c',
        'reset.c',
        'ring.c',
        'run.c',
        'scatter.c',
        'setup.c',
        'share.c',
        'status.c',
        'stride_frames.c',
        'stride_plan.c',
        'strides.c',
)
