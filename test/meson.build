# SPDX-License-Identifier: BSD-3-Clause

subdir('support')
subdir('driver')
subdir('kernel/sequence')
subdir('library')
subdir('model/programs')
subdir('stress')
subdir('system/bench')
subdir('system/install')
