# SPDX-License-Identifier: BSD-3-Clause

from support import harness


def test_frame_and_leak_checks_notice_faults():
    result = harness.run([harness.built("test/support/selftest"), *harness.eal_args(), "--no-pci"])
    assert "all checks held" in result.stdout
