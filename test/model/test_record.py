# SPDX-License-Identifier: BSD-3-Clause
"""mlxsim --record."""

import errno

import pytest

from model import cx3_script, devx_script
from support import harness
from support.recordings import named, read

EXIT_SETUP = 125


@pytest.fixture
def file(tmp_path):
    return tmp_path / "calls"


def test_a_firmware_command_is_decoded(file):
    devx_script.run("open create 1 state sq1 0 1", record=file)
    calls = read(file)
    (umem,) = named(calls, "DEVX_UMEM_REG")
    (modify,) = named(calls, "MODIFY_SQ")
    sq = named(calls, "CREATE_SQ")[1]
    assert (sq["call"], sq["device"], sq["errno"]) == ("DEVX_OBJ_CREATE", "mlx5_0", 0)
    assert sq["in"].items() >= {
        "flush_in_error_en": 1, "user_index": 3, "wq.log_wq_sz": 4, "wq.log_wq_stride": 6,
        "wq.wq_umem_offset": 3 * 16384, "wq.wq_umem_id": umem["out"]["out_id"],
        "cqn": named(calls, "CREATE_CQ")[0]["out"]["number"]}.items()
    assert modify["in"] == {"handle": sq["out"]["handle"], "length": 0x120, "opcode": 0x905,
                            "number": sq["out"]["number"], "state": 1}
    assert named(calls, "CREATE_RQT")[0]["in"]["rq_num"][:2] == [
        rq["out"]["number"] for rq in named(calls, "CREATE_RQ")]
    assert not [key for call in calls for key in call["in"] if "unnamed" in key]


def test_bits_without_a_name_are_shown(file):
    """The first is in a word of which other bits have names."""
    devx_script.run("patch sq0 0x11f 1 1 patch sq0 0x8e0 32 0x1234 open create 1", record=file)
    fields = named(read(file), "CREATE_SQ")[0]["in"]
    assert {key: value for key, value in fields.items() if "unnamed" in key} == {
        "unnamed_at_0x100": "00000001", "unnamed_at_0x8e0": "00001234"}


def test_a_refusal_is_shown(file):
    devx_script.run("patch tis 0x228 24 5 open create 1", breaks="bad-command", record=file)
    (tis,) = named(read(file), "CREATE_TIS")
    assert (tis["errno"], tis["out"]) == (errno.EREMOTEIO, {"status": 5, "syndrome": 0x73696d05})


def test_verbs_are_decoded(file):
    cx3_script.run(f"{cx3_script.WQS} {cx3_script.rss(3)}", record=file)
    calls = read(file)
    wqs = named(calls, "WQ_CREATE")
    sender, spreader = named(calls, "QP_CREATE")
    (flow,) = named(calls, "EX_CREATE_FLOW")
    assert wqs[0]["in"]["provider.log_range_size"] == 1
    assert named(calls, "EX_CREATE_RWQ_IND_TBL")[0]["in"]["wq_handles"][:2] == [
        wq["out"]["handle"] for wq in wqs]
    assert sender["in"]["cap.max_send_wr"] > 0 and sender["in"]["provider.log_sq_stride"] >= 6
    assert spreader["in"]["provider.rx_hash_fields_mask"] == 3
    assert flow["in"].items() >= {"qp_handle": spreader["out"]["handle"], "port": 1,
                                  "eth.val.dst_mac": int(cx3_script.MAC, 16),
                                  "eth.mask.dst_mac": 2 ** 48 - 1}.items()


def test_every_process_writes_to_the_file(file):
    file.write_text("an older run\n")
    harness.run(harness.on_model(["sh", "-c", "cd /; ibv_devinfo & ibv_devinfo; wait"],
                                 record=file.name), cwd=file.parent)
    assert len({call["pid"] for call in named(read(file), "GET_CONTEXT")}) == 2


def test_an_unwritable_file_is_explained(file):
    result = harness.run_on_model(["echo", "ran"], check=False, record=file / "below")
    assert (result.returncode, result.stdout) == (EXIT_SETUP, "")
    assert f"--record {file}/below: No such file or directory" in result.stderr


def test_a_record_that_stops_early_fails_the_run(file):
    result = harness.run_on_model(["sh", "-c", 'rm "$MLXSIM_RECORD"; ibv_devinfo'], check=False,
                                  record=file)
    assert result.returncode == EXIT_SETUP and "the record stops early" in result.stderr
