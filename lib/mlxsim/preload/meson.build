# SPDX-License-Identifier: BSD-3-Clause

mlxsim_preload_sources = files(
        'entry/control.c', 'entry/front_end.c', 'entry/interpose.c', 'entry/lifecycle.c',
        'mlx4/cq.c', 'mlx4/family.c', 'mlx4/flow.c', 'mlx4/qp.c', 'mlx4/rings.c', 'mlx4/rss.c',
        'mlx4/srq.c', 'mlx4/trap.c', 'mlx4/wq.c',
        'mlx5/composite.c', 'mlx5/context.c', 'mlx5/devx.c', 'mlx5/family.c', 'mlx5/flow.c',
        'mlx5/flow_action.c', 'mlx5/flow_tables.c', 'mlx5/rates.c',
        'mlx5/subscription.c', 'mlx5/uar.c', 'mlx5/umem.c', 'mlx5/verbs_qp.c',
        'mlx5/verbs_queues.c',
        'netdev/addresses.c', 'netdev/ethtool.c', 'netdev/netdev.c', 'netdev/physical.c',
        'netdev/statistics.c',
        'process/caller.c', 'process/channel.c', 'process/dmabuf.c', 'process/fds.c',
        'process/gpu.c', 'process/maps.c', 'process/node.c', 'process/pin.c',
        'record/calls.c', 'record/flows.c',
        'record/mailboxes.c', 'record/record.c', 'record/structs.c',
        'uverbs/events.c', 'uverbs/failure.c', 'uverbs/flow.c', 'uverbs/ioctl.c',
        'uverbs/notifier.c', 'uverbs/qp.c', 'uverbs/uverbs.c', 'uverbs/verbs.c', 'uverbs/wq.c',
)
