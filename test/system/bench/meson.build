# SPDX-License-Identifier: BSD-3-Clause

shared_module('unrepeatable', files('unrepeatable.c'), gnu_symbol_visibility: 'default')
