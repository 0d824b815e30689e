# SPDX-License-Identifier: BSD-3-Clause
"""Runs each fuzzer from an empty corpus, for a fixed number of inputs."""

import re

from stress import sanitized
from support import harness
from support.harness import EXIT_RULE_BROKEN


def fuzz(name, folder, runs, options=(), nics=None):
    """Returns the number of edges covered. An input that fails is left in the folder."""
    command = [sanitized.ASAN.file(f"test/stress/fuzz/{name}"), f"-seed={sanitized.SEED}",
               f"-runs={runs:.0f}", f"-artifact_prefix={folder}/", "-timeout=120", "-print_funcs=0",
               "-verbosity=1", *options]
    env = {"MLXRING_SMALL_PAGES": "1"}
    if nics:
        command = harness.on_model([*command, "-detect_leaks=0"], nics=nics, step=True)
        # The ports stay open, and LeakSanitizer does not follow pointers in EAL's memory.
        env["LSAN_OPTIONS"] = "detect_leaks=0"
    result = harness.run(command, check=False, timeout=sanitized.TIMEOUT, env=env,
                         build=sanitized.ASAN)
    # The model objects to doorbells that answer completions which it never wrote.
    assert result.returncode in (0, EXIT_RULE_BROKEN), result.stderr[-3000:]
    return int(re.search(r"DONE\s+cov: (\d+)", result.stderr)[1])


def test_any_devargs_are_taken_or_refused(tmp_path):
    usage = (harness.ROOT / "drivers/net/mlxring/base/devarg_keys.c").read_text()
    keys = re.findall(r'\bX\((\w+), "<', usage)
    assert len(keys) > 50
    words = [*(f"{key}=" for key in keys), ",", "0", "1", "2", "-1", "0x81", "0200", "on", "list",
             "cyclic", "prefer_huge", "eth", "vdpa", ":regex", "pf0vf[0,1]", "[", "]", "; ",
             "65536", "0000:5e:00.0", "02:00:00:00:00:01"]
    (tmp_path / "words").write_text("".join(f'"{word}"\n' for word in words))
    assert fuzz("devargs", tmp_path, sanitized.size(100_000, 10_000_000),
                [f"-dict={tmp_path}/words", "-max_len=256"]) > 120


def test_any_flow_rule_is_taken_or_refused(tmp_path):
    assert fuzz("flow", tmp_path, sanitized.size(100_000, 10_000_000),
                ["-max_len=256", "-len_control=0"]) > 200


def test_any_completion_stays_within_bounds(tmp_path):
    assert fuzz("completions", tmp_path, sanitized.size(4_000, 400_000),
                ["-max_len=400", "-len_control=0"],
                nics=["cx5", "cx3", "cx3,cqe32", "cx6dx"]) > 1500
