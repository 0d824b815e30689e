# SPDX-License-Identifier: BSD-3-Clause

install_man('mlxring-bench.1', 'mlxring-info.1', 'mlxring-run.1', 'mlxsim.1')
