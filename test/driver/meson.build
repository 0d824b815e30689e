# SPDX-License-Identifier: BSD-3-Clause

subdir('datapath')
subdir('info')
subdir('memory')
subdir('probe')
