# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files(
        'core/object.c', 'core/rules.c', 'core/sim.c',
        'engine/effects.c', 'engine/engine.c',
        'fault/fault.c',
        'frame/flowspec.c', 'frame/layers.c', 'frame/offload.c', 'frame/packet.c',
        'memory/dma.c', 'memory/memory.c', 'memory/pages.c',
        'mlx4/arm.c', 'mlx4/cq.c', 'mlx4/family.c', 'mlx4/flow.c', 'mlx4/qp.c', 'mlx4/rq.c',
        'mlx4/rss.c', 'mlx4/sq.c', 'mlx4/srq.c', 'mlx4/uar.c', 'mlx4/wqe.c',
        'mlx5/arm.c', 'mlx5/caps.c', 'mlx5/clock.c', 'mlx5/cq.c', 'mlx5/cqe.c', 'mlx5/eswitch.c',
        'mlx5/flow.c', 'mlx5/flow_caps.c', 'mlx5/flow_command.c', 'mlx5/flow_counter.c',
        'mlx5/flow_entry.c', 'mlx5/flow_parser.c', 'mlx5/flow_reformat.c', 'mlx5/flow_rewrite.c',
        'mlx5/flow_table.c',
        'mlx5/lro.c',
        'mlx5/hairpin.c',
        'mlx5/family.c', 'mlx5/firmware.c', 'mlx5/mailbox.c', 'mlx5/match.c',
        'mlx5/queue.c', 'mlx5/receive.c', 'mlx5/rmp.c', 'mlx5/rq.c', 'mlx5/rqt.c', 'mlx5/send.c',
        'mlx5/sq.c', 'mlx5/stride.c', 'mlx5/tir.c', 'mlx5/tis.c', 'mlx5/uar.c', 'mlx5/wq.c',
        'mlx5/wqe.c',
        'mlx5/event.c', 'mlx5/mkey.c', 'mlx5/null_key.c', 'mlx5/qp.c', 'mlx5/vport.c',
        'queue/completion.c', 'queue/descriptor.c', 'queue/gather.c', 'queue/srq.c',
        'wire/peer.c', 'wire/segment.c', 'wire/wire.c',
)
