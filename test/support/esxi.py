# SPDX-License-Identifier: BSD-3-Clause
"""Makes a DPDK program believe that it runs under VMware ESXi."""

from support import harness


def disguise(folder):
    """Builds a library in the folder, and returns a prefix for the program's command."""
    source, library = folder / "esxi.c", folder / "esxi.so"
    source.write_text("int rte_hypervisor_get(void) { return 3; /* RTE_HYPERVISOR_VMWARE */ }\n")
    harness.run(["cc", "-shared", "-fPIC", "-o", library, source])
    return ["env", f"LD_PRELOAD={library}"]
