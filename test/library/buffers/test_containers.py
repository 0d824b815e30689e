# SPDX-License-Identifier: BSD-3-Clause
"""The buffer table and registered slot pages, through their public headers."""

import pytest

from support import c_cases, harness

CASES = c_cases.names("library/buffers/slots.c", "library/buffers/table.c")
MESSAGES = {
    "table_refuses_buffers_that_fit_no_chunk": "of 32769 bytes; give at least one, of 1 to 32768",
    "table_sizes_do_not_wrap": "needs 4295000064 bytes, and the limit is 1073741824; use several",
    "slots_refuse_a_bad_configuration": "records of 4097 bytes do not suit slot pages of 4096",
    "page_that_stays_registered_is_kept": "Input/output error; it stays for reuse",
}


def run(name, argument=""):
    # Preallocated memory makes the many segments that come and go cheap.
    return c_cases.run("library/buffers/containers", name, argument,
                       eal=harness.eal_args(huge=False))


@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith("random_")])
def test_tables_and_slot_pages_keep_their_contract(name):
    log = run(name)
    if name in MESSAGES:
        assert MESSAGES[name] in log


@pytest.mark.parametrize("seed", ["1", "2"])
@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("random_")])
def test_random_operations_keep_the_contract(name, seed):
    run(name, seed)
