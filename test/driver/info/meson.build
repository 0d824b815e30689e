# SPDX-License-Identifier: BSD-3-Clause

# It defines both open() and open64(), which 64-bit offsets would give one name.
shared_module('info_faults', 'faults.c', c_args: '-U_FILE_OFFSET_BITS', dependencies: dl)
