# SPDX-License-Identifier: BSD-3-Clause
"""Settings shared by every suite. The helpers are in the package support."""

import fcntl
import os
import signal

import pytest

pytest.register_assert_rewrite("support", "driver.memory.forwarder", "model.stock_testpmd")

from support import harness  # noqa: E402  (must follow the registration above)


def pytest_configure():
    # Unwind as for Ctrl-C, so that the harness ends the programs that it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ["MLXRING_HAVE_HUGEPAGES"] = str(int(harness.have_hugepages()))


def pytest_report_header():
    memory = "hugepages" if harness.have_hugepages() else "--no-huge"
    return f"build: {harness.BUILD}, memory: {memory}"


def pytest_collection_modifyitems(items):
    if not os.environ.get("MLXRING_LONG"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_runtest_setup(item):
    if item.get_closest_marker("hugepages") and not harness.have_hugepages():
        pytest.skip(f"needs {harness.HUGEPAGES_NEEDED} free 2 MiB hugepages; "
                    "run test/run.sh as root")


@pytest.fixture(autouse=True)
def share_the_machine(request):
    """Keeps parallel workers away from a test that is marked alone."""
    with open(__file__) as turnstile, open(harness.__file__) as machine:
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        alone = request.node.get_closest_marker("alone")
        fcntl.flock(machine, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(turnstile, fcntl.LOCK_UN)
        yield
