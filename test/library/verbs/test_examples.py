# SPDX-License-Identifier: BSD-3-Clause
"""The C programs in examples/, run as a user would run them."""

import ipaddress
import random
import struct

import pytest

from support import harness


def example(name, *arguments, nic="cx3", **keywords):
    return harness.run_on_model([harness.built(f"examples/{name}"), *arguments], nics=[nic],
                                **keywords)


@pytest.mark.parametrize("options", [
    pytest.param([], marks=pytest.mark.hugepages, id="huge"),
    pytest.param(["--no-huge --no-shconf -m 64"], id="no-huge"),
])
def test_receiver_prints_every_frame(tmp_path, options):
    rng = random.Random(1)
    lengths = [60, 1514, *(rng.randint(60, 1514) for _ in range(198))]
    frames = [b"\x06" + rng.randbytes(length - 1) for length in lengths]
    path = tmp_path / "frames"
    path.write_bytes(b"".join(struct.pack("=H", len(frame)) + frame for frame in frames))
    env = {"LD_PRELOAD": str(harness.built("test/library/verbs/libfeeder.so")),
           "FEEDER_FRAMES": str(path)}
    result = example("srq_receiver", "mlx4_0", len(frames), *options, env=env)

    # 63 buffers of 9216 bytes, three to a chunk, are taken in turn.
    offsets = [chunk * 32768 + place for chunk in range(21) for place in (0, 9216, 18432)]
    assert result.stdout.splitlines() == [
        f"{n % 63} {offsets[n % 63]} {frame.hex()}" for n, frame in enumerate(frames)]
    assert "feeder: 0 objects left" in result.stderr


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "usage: srq_receiver"),
    (["mlx5_0", "-1"], 2, 'bad number of frames "-1"'),
    (["mlx5_0", "9" * 30], 2, "bad number of frames"),
    (["mlx4_0", "1"], 1, 'no device "mlx4_0"'),
    (["mlx5_0", "1"], 1, "name an mlx4 device"),
])
def test_receiver_refuses(arguments, status, message):
    result = example("srq_receiver", *arguments, nic="cx5", check=False)
    assert result.returncode == status
    assert message in result.stderr


def test_receiver_refuses_an_adapter_that_would_lose_its_srq():
    result = example("srq_receiver", "mlx4_0", "1", nic="cx3pro", check=False)
    assert result.returncode == 1
    assert "in VXLAN offload mode Linux erases" in result.stderr
    assert "rule broken" not in result.stderr


LOCAL = {"port": (1, 2), "pd": (0, 2**24 - 1), "dlid": (1, 2**16 - 1), "path_bits": (0, 127),
         "rate": (0, 15), "sl": (0, 15)}
GLOBAL = {"tclass": (0, 255), "flow": (0, 2**20 - 1), "hops": (0, 255)}
RANGES = {**LOCAL, **GLOBAL, "sgid": (0, 255), "gids": (1, 256)}


def vector(dlid, port=1, pd=0, path_bits=0, rate=0, sl=0, dgid=None, tclass=0, flow=0, hops=0,
           sgid=0, gids=32):
    """The 256 bits, from the first to the last, as (width, value)."""
    routed = dgid is not None
    layout = [(8, port), (24, pd), (8, 0), (1, routed), (7, path_bits), (16, dlid), (8, 0),
              (8, (port - 1) * gids + sgid if routed else 0), (4, 3), (4, rate), (8, hops),
              (4, sl), (8, tclass), (20, flow),
              (128, int(ipaddress.IPv6Address(dgid)) if routed else 2)]
    bits = "".join(f"{value:0{width}b}" for width, value in layout)
    assert len(bits) == 256
    return f"{int(bits, 2):064x}"


def build(destinations, **keywords):
    words = [",".join(f"{name}={value}" for name, value in fields.items())
             for fields in destinations]
    return example("address_vectors", *words, **keywords)


def test_vectors_worked_out_in_full():
    result = example("address_vectors", "dlid=0x1234",
                     "port=2,pd=0xabcdef,dlid=7,path_bits=5,rate=3,sl=9,dgid=fe80::1:2,"
                     "tclass=0x5a,flow=0x12345,hops=64,sgid=4")
    assert [line.split()[2] for line in result.stdout.splitlines()] == [
        "01000000" "00001234" "00003000" "00000000" "00000000000000000000000000000002",
        "02abcdef" "00850007" "00243340" "95a12345" "fe800000000000000000000000010002"]


def random_destination(rng):
    fields = {name: rng.randint(*limits) for name, limits in LOCAL.items()}
    if rng.random() < 0.5:
        gids = rng.randint(1, 128)
        fields |= {name: rng.randint(*limits) for name, limits in GLOBAL.items()}
        fields |= {"dgid": ipaddress.IPv6Address(rng.getrandbits(128)), "gids": gids,
                   "sgid": rng.randrange(gids)}
    return fields


@pytest.mark.parametrize("nic", ["cx3", "cx5"])
def test_vectors_fill_pages_with_one_key_each(nic):
    rng = random.Random(1)
    destinations = [{"dlid": 1, "dgid": "::", name: limit} | ({"gids": 256} if name == "sgid"
                                                              else {})
                    for name, limits in RANGES.items() for limit in limits]
    destinations.append({"dlid": 1, "dgid": "::", "port": 2, "gids": 128, "sgid": 127})
    destinations += [random_destination(rng) for _ in range(300)]
    keys, slots, vectors = zip(*map(str.split, build(destinations, nic=nic).stdout.splitlines()))

    assert list(vectors) == [vector(**fields) for fields in destinations]
    assert [int(slot) for slot in slots] == [n % 128 for n in range(len(destinations))]
    assert list(keys) == [keys[n - n % 128] for n in range(len(destinations))]
    assert len(set(keys)) == 3


def refusal(*words):
    result = example("address_vectors", "dlid=1", *words, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize("name", RANGES)
def test_field_out_of_range(name):
    low, high = RANGES[name]
    values = [low - 1, high + 1, 2**32 + low, 2**64 + low, "", "1x", "+1"]
    log = refusal(*(f"dlid=1,dgid=::1,{name}={value}" for value in values))
    for value in values:
        assert f'bad {name} "{value}"; give a number from {low} to {high}' in log


@pytest.mark.parametrize("word, message", [
    ("port=1", "lacks its LID"),
    ("dlid=1,lid=2", 'unknown field "lid"'),
    ("dlid=1,dgid=fe80", 'bad dgid "fe80"'),
    ("dlid=1,tclass=1", "tclass belongs to a global route"),
    ("dlid=1,dgid=::1,sgid=32", "sgid 32 is outside a table of 32 GIDs"),
    ("dlid=1,dgid=::1,sgid=8,gids=8", "sgid 8 is outside a table of 8 GIDs"),
    ("dlid=1,dgid=::1,port=2,gids=129,sgid=127", "has index 256, beyond 255"),
])
def test_inconsistent_destination(word, message):
    assert message in refusal(word)
