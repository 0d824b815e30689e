# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('calls.c', 'mailboxes.c', 'record.c', 'structs.c')
