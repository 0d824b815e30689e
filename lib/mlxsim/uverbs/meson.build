# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('channel.c', 'events.c', 'flowspec.c', 'notifier.c', 'qp_state.c',
        'uverbs.c', 'verbs.c', 'wq.c')
