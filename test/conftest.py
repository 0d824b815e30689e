# SPDX-License-Identifier: BSD-3-Clause
"""Settings shared by every suite. The helpers are in the package support."""

import fcntl
import os
import signal

import pytest

pytest.register_assert_rewrite("support", "driver", "kernel", "model", "stress", "system")

from support import harness, secondary  # noqa: E402  (must follow the registration above)

# Workers take whole files, in order. These go first, so that no worker is left alone with one.
LONGEST_FILES = ("test_install.py", "test_stress.py", "test_arm64.py", "test_byte_exact.py",
                 "test_hardware_mode.py", "test_one_boot.py", "test_walk.py", "test_bench.py",
                 "test_fuzz.py")


def pytest_configure():
    # Unwind as for Ctrl-C, so that the harness ends the programs that it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ["MLXRING_HAVE_HUGEPAGES"] = str(int(harness.have_hugepages()))


def pytest_report_header():
    memory = "hugepages" if harness.have_hugepages() else "--no-huge"
    return f"build: {harness.BUILD}, memory: {memory}"


def pytest_collection_modifyitems(items):
    if not harness.LONG:
        items[:] = [item for item in items if not item.get_closest_marker("long")]
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


def pytest_runtest_setup(item):
    if item.get_closest_marker("hugepages") and not harness.have_hugepages():
        pytest.skip(f"needs {harness.HUGEPAGES_NEEDED} free 2 MiB hugepages; "
                    "run test/run.sh as root")


@pytest.fixture
def processes():
    with secondary.runtime_folder() as folder:
        yield secondary.Processes(folder)


@pytest.fixture(autouse=True)
def share_the_machine(request):
    """Keeps parallel workers away from a test that is marked alone.

    Every test holds a lock on one file: shared, or exclusive if it is marked. A second file lets
    only one test at a time wait for that lock, so that new tests cannot starve a marked one.
    """
    with open(__file__) as turnstile, open(harness.__file__) as machine:
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        alone = request.node.get_closest_marker("alone")
        fcntl.flock(machine, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(turnstile, fcntl.LOCK_UN)
        yield
