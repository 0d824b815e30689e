# SPDX-License-Identifier: BSD-3-Clause
"""Dependencies point one way in this build, and the checks notice a build where they do not."""

import os

import pytest

from project.structure import parts
from project.structure.build_record import Build
from project.structure.parts import DRIVER
from support import harness

CHECKS = [parts.wrong_includes, parts.wrong_links, parts.wrong_symbols,
          parts.wrong_burst_calls]


@pytest.fixture(scope="module")
def ours():
    return Build(harness.ROOT, harness.built("build.ninja").parent)


@pytest.mark.parametrize("check", CHECKS)
def test_this_build_keeps_the_rules(ours, check):
    assert sorted(check(ours)) == []


def test_the_checks_see_all_of_this_build(ours):
    sources = {str(path.relative_to(harness.ROOT)) for folder in ("lib", "drivers", "examples")
               for path in (harness.ROOT / folder).rglob("*.c")}
    assert sources - {unit.source for unit in ours.units} == set()
    assert {parts.part_of_unit(ours, unit) for unit in ours.units} == {
        *parts.MAY_USE, "tests"}
    assert {part for _, part in parts.checked_binaries(ours)} == {
        "model", "library", "verbs adapters", "driver", "programs"}
    assert all("librte_eal" in binary.needed()
               for binary, part in parts.checked_binaries(ours) if part == "library")
    bursts = parts.burst_units(ours)
    assert {unit.source.removeprefix(DRIVER)[:len("mlx4/rx")] for unit in bursts} == {
        "mlx4/rx", "mlx4/tx", "mlx5/rx", "mlx5/tx"}
    assert all(unit.described() - unit.called() for unit in bursts), "build with -Ddebug=true"


# A project with this one's folders, and with a source file for each entry of these lists.
GOOD_INCLUDES = [
    ("examples/", DRIVER + "own.h"),
    ("app/bench/", "lib/mlxsim/include/own.h"),
    (DRIVER + "mlx4/", DRIVER + "own.h"),
    (DRIVER, "lib/mlxring/own.h"),
    ("lib/mlxring/", "rte_eal.h"),
    ("app/mlxsim/", "lib/mlxsim/own.h"),
]
BAD_INCLUDES = [
    ("app/bench/", "test/own.h"),
    ("examples/", "lib/mlxsim/own.h"),
    (DRIVER, "app/bench/own.h"),
    (DRIVER, "examples/own.h"),
    (DRIVER, "lib/mlxsim/include/own.h"),
    (DRIVER + "mlx5/", "lib/mlxsim/own.h"),
    ("lib/mlxring/", DRIVER + "own.h"),
    ("lib/mlxring/", "lib/mlxsim/include/own.h"),
    ("lib/mlxring/", "rte_ethdev.h"),
    ("lib/mlxring/", "infiniband/verbs.h"),
    ("lib/mlxsim/", "rte_byteorder.h"),
    ("lib/mlxsim/", DRIVER + "mlx5/own.h"),
    ("lib/mlxsim/", "config/own.h"),
    ("app/mlxsim/", "lib/mlxring/own.h"),
]
# The source, its header, its statement, and the function that must be noticed.
BAD_BURSTS = [
    ("mlx4/rx.c", "infiniband/verbs.h", "ibv_destroy_cq(p)", "ibv_destroy_cq"),
    ("mlx4/rx_inline.c", "infiniband/verbs.h", "ibv_poll_cq(p, 1, p)", "ibv_poll_cq"),
    ("mlx4/tx.c", "pthread.h", "pthread_mutex_lock(p)", "pthread_mutex_lock"),
    ("mlx4/tx_inline.c", "rte_spinlock.h", "rte_spinlock_lock(p)", "rte_spinlock_lock"),
    ("mlx5/rx.c", "stdlib.h", "*(void **)p = malloc(1)", "malloc"),
    ("mlx5/rx_eal.c", "rte_malloc.h", "rte_free(p)", "rte_free"),
    ("mlx5/tx.c", "rte_log.h", 'rte_log(1, 1, "%p", p)', "rte_log"),
    ("mlx5/tx_stdio.c", "stdio.h", 'fprintf(p, "%d", 1)', "fprintf"),
]
# Each folder's target, what it links, and what it calls.
TARGETS = {
    "lib/mlxsim/": ("shared_module('mlxsim'", ["rte_eal"], ["rte_exit", "in_mlxring"]),
    "lib/mlxring/": ("shared_library('mlxring'", ["rte_eal", "rte_ethdev", "ibverbs"],
                     ["rte_exit", "rte_eth_dev_start", "ibv_fork_init", "in_net_mlxring"]),
    DRIVER: ("shared_library('rte_net_mlxring'", ["rte_eal", "rte_ethdev", "ibverbs"],
             ["rte_eth_dev_start", "in_mlxring", "in_mlxsim"]),
    "app/": ("static_library('app'", [], []),
    "examples/": ("static_library('examples'", [], []),
}


def include_source(folder, header):
    return f"{folder}includes_{header.replace('/', '_').removesuffix('.h')}.c"


def bad_project():
    files = {}
    for folder, header in GOOD_INCLUDES + BAD_INCLUDES:
        # By way of another header, which a search of the sources would miss.
        source = include_source(folder, header)
        files[source] = f'#include "{source[:-1]}h"\n'
        files[f"{source[:-1]}h"] = f"#include <{header}>\n"
        if header.endswith("own.h"):
            files[header] = ""
    for source, header, statement, _ in [*BAD_BURSTS, ("mlx5/rq.c", "stdlib.h", "free(p)", None)]:
        files[DRIVER + source] = (f"#include <{header}>\n"
                                  f"void in_{source[:-2].replace('/', '_')}(void *p) "
                                  f"{{ {statement}; }}\n")
    for folder, (target, libraries, calls) in TARGETS.items():
        body = "".join(f"void {call}(void); {call}(); " for call in calls)
        name = target.split("'")[1].removeprefix("rte_")
        files[f"{folder}calls.c"] = f"void in_{name}(void) {{ {body}}}\n"
        sources = [file.removeprefix(folder) for file in files
                   if file.startswith(folder) and file.endswith(".c")]
        files[f"{folder}meson.build"] = (
            f"{target}, {sources}, dependencies: headers, link_args: "
            f"['-L' + dpdk.get_variable('libdir')] + {[f'-l{name}' for name in libraries]})\n")
    files["meson.build"] = """
project('bad', 'c', default_options: ['optimization=1', 'debug=true', 'b_lundef=false'])
dpdk = dependency('libdpdk')
# DPDK's other flags would put rte_config.h into every file.
folders = run_command('pkg-config', '--cflags-only-I', 'libdpdk', check: true).stdout().split()
headers = declare_dependency(include_directories: '.',
                             compile_args: folders + ['-U_FORTIFY_SOURCE'])
""" + "".join(f"subdir('{folder}')\n" for folder in TARGETS)
    return files


@pytest.fixture(scope="module")
def bad(tmp_path_factory):
    root = tmp_path_factory.mktemp("bad")
    for name, text in bad_project().items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    harness.run(["meson", "setup", "build"], cwd=root)
    harness.run(["ninja", "-C", "build"], cwd=root)
    return Build(root, root / "build")


def test_each_wrong_include_is_found(bad):
    found = parts.wrong_includes(bad)
    assert {source for source, _ in found} == {include_source(*entry) for entry in BAD_INCLUDES}
    for folder, header in BAD_INCLUDES:
        assert any(source == include_source(folder, header) and name.endswith(header)
                   for source, name in found), (folder, header)


def by_file(pairs):
    return {(os.path.basename(binary), used) for binary, used in pairs}


def test_each_wrong_link_is_found(bad):
    assert by_file(parts.wrong_links(bad)) == {
        ("libmlxsim.so", "librte_eal"),
        ("libmlxring.so", "librte_ethdev"),
        ("libmlxring.so", "libibverbs")}


def test_each_wrong_symbol_is_found(bad):
    assert by_file(parts.wrong_symbols(bad)) == {
        ("libmlxsim.so", "rte_exit"),
        ("libmlxsim.so", "in_mlxring"),
        ("libmlxring.so", "rte_eth_dev_start"),
        ("libmlxring.so", "ibv_fork_init"),
        ("libmlxring.so", "in_net_mlxring"),
        ("librte_net_mlxring.so", "in_mlxsim")}


def test_each_wrong_call_in_a_burst_is_found(bad):
    assert parts.wrong_burst_calls(bad) == {
        (DRIVER + source, function) for source, _, _, function in BAD_BURSTS}
