# SPDX-License-Identifier: BSD-3-Clause

mlxsim_pci_sources = files(
        'bar.c', 'bring_up.c', 'command.c', 'command_queue.c', 'config_space.c', 'eq.c',
        'front_end.c', 'function.c', 'machine.c', 'msix.c', 'physical.c', 'port.c', 'resources.c',
        'serve.c', 'vport.c',
)
