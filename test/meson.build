# SPDX-License-Identifier: BSD-3-Clause

subdir('support')
subdir('traffic')
subdir('model')
subdir('unit')
subdir('driver')
subdir('memory')
subdir('situations')
subdir('providers')
subdir('info')
subdir('library')
subdir('puppet')
