# SPDX-License-Identifier: BSD-3-Clause

subdir('buffers')
subdir('heap')
subdir('providers')
subdir('verbs')
