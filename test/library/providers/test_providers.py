# SPDX-License-Identifier: BSD-3-Clause
"""libmlxring builds the rings that the installed libmlx4 and libmlx5 do, in the same places."""

import ctypes
import os
import re

import pytest

from support import c_cases, harness

# Without a floor, a grid that had shrunk to a few points would still pass.
GRID_POINTS = 100
SINGLE_REQUESTS = ["mlx4_srq_beyond_its_links", "mlx4_zero_requests", "mlx5_zero_requests"]


def compare(name, nic, argument=""):
    """Returns the number of requests that the case compared."""
    stderr = c_cases.run("library/providers/providers", name, argument, nics=[nic], step=True)
    return int(re.search(r"(\d+) requests compared", stderr)[1])


@pytest.mark.parametrize("name", c_cases.names("library/providers/mlx4.c",
                                               "library/providers/mlx5.c"))
def test_rings_equal_the_providers(name):
    requests = compare(name, "cx3" if name.startswith("mlx4") else "cx5")
    assert requests >= (1 if name in SINGLE_REQUESTS else GRID_POINTS)


@pytest.mark.parametrize("size", ["32", "128"])
def test_mlx4_cq_with_other_entries(size):
    assert compare("mlx4_cq", f"cx3,cqe{size}", size) >= GRID_POINTS


@pytest.fixture
def system_v_hugepages():
    ipc_private, ipc_rmid, shm_hugetlb = 0, 0, 0o4000
    libc = ctypes.CDLL(None, use_errno=True)
    segment = libc.shmget(ipc_private, ctypes.c_size_t(harness.HUGEPAGE_SIZE), shm_hugetlb | 0o600)
    if segment < 0:
        pytest.skip(f"libmlx5 needs System V hugepages ({os.strerror(ctypes.get_errno())}); "
                    "run as root, or join vm.hugetlb_shm_group")
    libc.shmctl(segment, ipc_rmid, None)


@pytest.mark.hugepages
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_rings_lie_where_libmlx5_puts_them(system_v_hugepages, seed):
    assert compare("random_placement", "cx5", str(seed)) == 2000


@pytest.mark.hugepages
@pytest.mark.parametrize("name, rings", [("small_rings_share_a_chunk", 8),
                                         ("default_segment_is_a_chunk_short", 64)])
def test_placement_differs_from_libmlx5_only_on_purpose(system_v_hugepages, name, rings):
    assert compare(name, "cx5") == rings
