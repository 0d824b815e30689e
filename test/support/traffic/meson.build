# SPDX-License-Identifier: BSD-3-Clause

executable('traffic', files('main.c', 'options.c', 'receive.c', 'report.c', 'send.c'),
        dependencies: [few_plugins, test_support])
