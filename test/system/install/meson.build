# SPDX-License-Identifier: BSD-3-Clause

# The tests compile it against the installed files. This gives the linter its flags.
executable('ring_user', files('ring_user.c'), dependencies: mlxring, build_by_default: false)
