# SPDX-License-Identifier: BSD-3-Clause

# For programs that observe or step the model. They do not link it.
mlxsim_control = declare_dependency(include_directories: 'include', dependencies: dl)
