# SPDX-License-Identifier: BSD-3-Clause
"""doc/guide/install.md, followed by a user without root from a fresh clone.

It is one file so that one worker runs it, and the clone is compiled once.
"""

import json
import os
import random
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from kernel.guest import needs_x86
from support import harness
from support.harness import families
from system.install import far_end
from system.install.sites import Clone, Site, Testpmd, throwaway_system
from system.peers.drop_in import TUNED_DEVARGS, circulate, drivers

VERSION = re.search(r" version: '(.*)'", (harness.ROOT / "meson.build").read_text())[1]
TOOLS = ["mlxring-bench", "mlxring-info", "mlxring-run", "mlxsim"]
DEVICE = ["--no-pci", "--vdev", harness.MLXRING.device()]
LINKAGES = pytest.mark.parametrize("static", ["", "--static"], ids=["shared", "static"])


@pytest.fixture(scope="module")
def home():
    """Other users cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@pytest.fixture(scope="module")
def clone(home):
    return Clone(home)


@pytest.fixture(scope="module")
def first_run(home, clone):
    # The main build has the usual flags, and these compile in half the time.
    flags = "-g1" if harness.LONG else "-g1 -O1 -w"
    return clone.run(Site(home).with_settings(CFLAGS=flags), "examples/quickstart.sh")


@pytest.fixture(scope="module")
def prefix(home, clone, first_run):
    site = Site(home, home / "prefix")
    clone.run(site, "config/setup.sh", "-Dtests=false", f"-Dprefix={site.prefix}")
    clone.run(site, "meson", "install", "-C", "build")
    return site


@pytest.fixture(scope="module")
def deb(home, clone, prefix):
    if not shutil.which("dpkg"):
        pytest.skip("needs a Debian system")
    site = Site(home).with_settings(DEBFULLNAME="A. O'Packer", DEBEMAIL="packer@example.org")
    clone.run(site, "cp", clone.run(site, "config/build-deb.sh").stdout.strip(), home)
    (path,) = home.glob(f"mlxring_{VERSION}_*.deb")
    return path


@pytest.fixture(scope="module")
def package(home, deb):
    with throwaway_system(home, "/usr") as site:
        site.run("dpkg", "-i", deb, root=True)
        yield site


@pytest.fixture(params=["prefix", "package"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def developer(site):
    """With the variables that the manual asks for."""
    if site.prefix == Path("/usr"):
        return site
    return site.with_settings(PKG_CONFIG_PATH=site.lib / "pkgconfig", LD_LIBRARY_PATH=site.lib)


def check_quick_start(result):
    packets, size = re.search(r"RX-packets: (\d+) .*RX-bytes: +(\d+)", result.stdout).groups()
    assert int(packets) > 32 and int(size) == 64 * int(packets)
    assert "running with --no-huge" in result.stderr
    assert re.findall(r"^Segment \d+: eal memory, (.*) pages", result.stdout, re.M) == ["4 KiB"]
    assert re.findall(r"^  port 0 (.xq) 0 ", result.stdout, re.M) == ["rxq", "txq"]


def forward(site, *load, nic="cx5"):
    """Lets testpmd circulate packets, and returns the file of the driver that did it."""
    with Testpmd(site, [*load, *DEVICE, "--log-level=pmd.net.mlxring:info"], nics=[nic]) as pmd:
        circulate(pmd)
    (path,) = re.findall(rf"net_mlxring0: driver {VERSION} from (.*)", pmd.output)
    return site.run("realpath", path).stdout.strip()


def compile_example(site, sources, packages):
    """Returns the program, and the names of the libraries that it needs."""
    program = site.home / "program"
    site.shell(f"cd {site.prefix}/share/mlxring/examples; "
               f"cc -o {program} {sources} $(pkg-config --cflags --libs {packages})")
    return program, needed(site, program)


def needed(site, program):
    return set(re.findall(r"NEEDED +(\w+)", site.run("objdump", "-p", program).stdout))


def send(site, mode, nic, *command):
    """Runs command with far_end.py on its cable. Returns the frames and the command's output."""
    rng = random.Random(1)
    header = bytes.fromhex(f"060000000001 020000000099 {far_end.ETHER_TYPE:x}")
    frames = [header + rng.randbytes(rng.randint(46, 1500)) for _ in range(100)]
    (site.home / "frames").write_text("\n".join(frame.hex() for frame in frames))
    (site.home / "frames").chmod(0o644)
    return frames, site.run("mlxsim", "--nic", nic, "--wire", "netdev", "--", "python3", "-c",
                            Path(far_end.__file__).read_text(), mode, "frames", *command).stdout


def check_forwarder(site, program, device=DEVICE):
    frames, output = send(site, "echo", "cx5", program, *harness.eal_args(huge=False), *device)
    counts = f"{len(frames)} packets, {sum(map(len, frames))} bytes"
    assert f"port 0: received {counts}; sent {counts}" in output


def test_the_quick_start_builds_and_runs_in_a_fresh_clone(first_run):
    check_quick_start(first_run)


def test_installing_compiles_no_test(clone, prefix):
    objects = clone.run(prefix, "find", "build", "-name", "*.o").stdout.split()
    assert {path.split("/")[1] for path in objects} == {"app", "drivers", "examples", "lib"}


def test_the_installed_quick_start(site):
    check_quick_start(site.run(site.prefix / "share/mlxring/examples/quickstart.sh"))


@families
def test_testpmd_forwards(developer, nic):
    driver = forward(developer, *harness.LOAD_MLXRING, nic=nic)
    assert driver == str(developer.lib / harness.DRIVER_LIBRARY)


@pytest.mark.parametrize("launcher, driver", [([], "mlx5_pci"), (["mlxring-run"], "net_mlxring")],
                         ids=["stock", "mlxring-run"])
def test_one_command_line_forwards_on_either_driver(site, launcher, driver):
    with Testpmd(site, ["-a", harness.STOCK.device(0, TUNED_DEVARGS)], launcher) as pmd:
        assert drivers(pmd) == [driver]
        circulate(pmd)


def test_nothing_autoloads_by_default(package):
    with Testpmd(package, ["--no-pci"]) as pmd:
        assert "failed to parse device" in pmd.command(f"port attach {harness.MLXRING.device()}")


def test_only_the_tools_are_on_the_path(prefix):
    assert sorted(os.listdir(prefix.prefix / "bin")) == TOOLS


@pytest.mark.parametrize("tool", TOOLS)
def test_help_and_version(site, tool):
    assert site.run(tool, "--version").stdout == f"{tool} {VERSION}\n"
    assert site.run(tool, "--help").stdout.startswith(f"Usage: {tool} ")


def test_info_lists_the_adapter(site):
    (adapter,) = json.loads(site.shell("mlxsim -- mlxring-info --json"))["adapters"]
    assert [(port["iface"], port["ready"]) for port in adapter["ports"]] == [("sim0", True)]


@needs_x86
def test_mlxsim_finds_what_a_guest_needs(site):
    """It gets as far as the kernel, so that nothing has to boot."""
    assert "is no x86 kernel" in site.shell("mlxsim --kernel=/etc/passwd true 2>&1 || true")
    site.run("test", "-x", site.lib / "mlxsim/guest-init")


def test_bench_finds_its_workers(prefix):
    (case,) = json.loads(prefix.shell("mlxring-bench --json --no-count --pairs 1 plain"))["cases"]
    assert case["mlxring"]["driver"] == "net_mlxring" and case["mlxring"]["packets"] > 0
    populations = json.loads(prefix.shell("mlxring-bench --json --alloc"))["populations"]
    assert [population["segments"] > 0 for population in populations] == [True, True]


def test_bench_counts_instructions_in_the_stripped_package(package):
    (case,) = json.loads(package.shell("mlxring-bench --json --pairs 1 plain"))["cases"]
    assert min(case["mlxring"]["instructions"].values()) > 10


def test_the_manual_is_installed(site):
    pages = site.shell(f"cd {site.prefix}/share/doc/mlxring; find *.md doc/*").split()
    sources = [*harness.ROOT.glob("*.md"), *harness.ROOT.glob("doc/**/*")]
    assert set(pages) == {str(path.relative_to(harness.ROOT)) for path in sources}


def test_the_man_pages_are_installed(prefix, deb):
    assert sorted(os.listdir(prefix.prefix / "share/man/man1")) == [f"{tool}.1" for tool in TOOLS]
    # A container's dpkg may be set to unpack no man page, so this looks into the package.
    listing = harness.run(["dpkg-deb", "-c", deb]).stdout
    assert sorted(re.findall(r" \./usr/share/man/man1/(.+)\.1\.gz", listing)) == TOOLS


@LINKAGES
def test_an_application_links_the_driver(developer, static):
    program, libraries = compile_example(developer, "forwarder.c ethdev_app.c",
                                         f"{static} librte_net_mlxring")
    ours = libraries & {"librte_net_mlxring", "libmlxring", "librte_eal"}
    assert ours == (set() if static else {"librte_net_mlxring", "librte_eal"})
    check_forwarder(developer, program)


@LINKAGES
def test_an_application_links_the_front_end(package, static):
    program, libraries = compile_example(package, "forwarder.c ethdev_app.c",
                                         f"{static} librte_net_mlxring_pci")
    assert ("librte_eal" in libraries) == ("librte_net_mlxring_pci" in libraries) == (not static)
    # The stock driver would refuse this devarg.
    check_forwarder(package, program, ["-a", harness.STOCK.device(0, "alloc=eal")])


def test_meson_keeps_the_driver_too(package):
    package.shell("""cp -r /usr/share/mlxring/examples project; cd project
        echo "project('app', 'c')
        executable('app', 'forwarder.c', 'ethdev_app.c',
                   dependencies: dependency('librte_net_mlxring'))" >meson.build
        meson setup build; ninja -C build""")
    check_forwarder(package, "project/build/app")


@LINKAGES
def test_a_verbs_program_links_the_library(developer, static):
    program, libraries = compile_example(developer, "srq_receiver.c", f"{static} libmlxring_verbs")
    shared = {"libmlxring", "libmlxring_verbs", "librte_eal"}
    assert libraries & shared == (set() if static else shared)
    frames, output = send(developer, "offer", "cx3", program, "mlx4_0", 80,
                          "--no-huge --no-shconf -m 64")
    received = [bytes.fromhex(line.split()[2]) for line in output.splitlines()]
    assert len(received) == 80 and set(received) <= set(frames) and len(set(received)) > 1


@LINKAGES
def test_a_program_links_libmlxring_alone(package, static):
    shutil.copy(Path(__file__).with_name("ring_user.c"), package.home)
    program, libraries = compile_example(package, package.home / "ring_user.c",
                                         f"{static} libmlxring")
    assert {name for name in libraries if "mlxring" in name} == (set() if static
                                                                 else {"libmlxring"})
    output = package.run(program, *harness.eal_args(huge=False), "--no-pci").stdout
    assert output == "65536 bytes in EAL's memory\n"


def test_a_program_controls_the_model(developer):
    program, _ = compile_example(developer, "fault_recovery.c", "mlxsim libibverbs")
    output = developer.run("mlxsim", "--step", "--", program).stdout
    assert output == "1000 offered, 1000 delivered, 0 dropped, 0 recoveries\n"


def exported(site, *options):
    lines = site.run("nm", "--extern-only", "--defined-only", *options).stdout.splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3 and words[1] != "A"}


def declared(site, header):
    """The functions that a header declares and does not define. It must compile by itself."""
    site.shell(f"echo '#include <{header.name}>' | gcc -Wall -Wextra -Werror -fsyntax-only "
               f"-aux-info declared $(PKG_CONFIG_PATH={site.lib}/pkgconfig "
               "pkg-config --cflags libmlxring_verbs) -x c -")
    return set(re.findall(rf"/{header.name}:\d+:NC \*/ extern .*?(\w+) \(",
                          (site.home / "declared").read_text()))


@pytest.mark.parametrize("library, version_map", [("libmlxring", "version.map"),
                                                  ("libmlxring_verbs", "verbs.map")])
def test_symbols_equal_the_map_and_the_headers(prefix, library, version_map):
    versioned = set()
    text = (harness.ROOT / "lib/mlxring" / version_map).read_text()
    for node, body in re.findall(r"(\w+) \{(.*?)\}", text, re.S):
        versioned |= {f"{name}@@{node}" for name in re.findall(r"(\w+);", body)}
    names = {symbol.split("@")[0] for symbol in versioned}
    headers = [header for header in prefix.prefix.glob("include/mlxring*.h")
               if ("verbs" in header.name) == ("verbs" in library)]
    assert names and names == set().union(*(declared(prefix, header) for header in headers))
    assert exported(prefix, "--dynamic", prefix.lib / f"{library}.so") == versioned
    assert exported(prefix, prefix.lib / f"{library}.a") == names


def test_the_driver_takes_no_name_from_a_program(prefix):
    """The shared driver exports only what its header declares and its PCI front end calls."""
    public = declared(prefix, prefix.prefix / "include/rte_pmd_mlxring.h")
    called = prefix.run("nm", "-Du", prefix.lib / "librte_net_mlxring_pci.so").stdout
    assert exported(prefix, "--dynamic", prefix.lib / harness.DRIVER_LIBRARY) == public | set(
        re.findall(r" U (mx_\S+)", called))
    assert exported(prefix, prefix.lib / "librte_net_mlxring_pci.a") == set()
    names = exported(prefix, prefix.lib / "librte_net_mlxring.a")
    assert public and {name for name in names if not name.startswith("mx")} == public


def test_pmdinfo_shows_the_devargs_of_the_manual(package):
    harness.run([harness.ROOT / "config/fetch-peers.sh"], timeout=5 * harness.TIMEOUT)
    script = shutil.copy(harness.BUILD / "peers/usr/bin/dpdk-pmdinfo.py", package.home)
    drivers = json.loads(package.shell(f"python3 {script} {package.lib / harness.DRIVER_LIBRARY}"))
    (params,) = [driver["params"] for driver in drivers if driver["name"] == "net_mlxring"]
    keys = re.findall(r"(\w+)=<\S+>", params)
    assert {"pci", "srq", "alloc_db", "txq_inline_mpw"} < set(keys)
    manual = "".join(page.read_text() for page in harness.ROOT.glob("doc/**/*.md"))
    assert [key for key in keys if f"`{key}" not in manual] == []
    with Testpmd(package, ["--no-pci", *harness.LOAD_MLXRING]) as pmd:
        for key in keys:
            assert f"for devarg {key};" in pmd.command(f"port attach net_mlxring0,{key}=")


def test_the_package_has_no_trace_of_its_build(home, deb, tmp_path):
    harness.run(["dpkg-deb", "-x", deb, tmp_path])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if bytes(home) in path.read_bytes()] == []
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert len(binaries) > 10
    assert not re.search(r"\((RPATH|RUNPATH)\)", harness.run(["readelf", "-d", *binaries]).stdout)
    listing = harness.run(["dpkg-deb", "-c", deb]).stdout.splitlines()
    assert {tuple(line.split()[:2]) for line in listing} == {
        (mode, "root/root") for mode in ["drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"]}


def test_the_package_depends_on_what_it_links(package):
    libraries = package.shell("""
        for file in $(dpkg -L mlxring); do objdump -p "$file" 2>/dev/null || true; done |
            awk '$1 == "NEEDED" && $2 !~ /mlxring/ { print $2 }' | sort -u""").split()
    owners = package.run("dpkg", "-S", *(f"*/{package.lib.name}/{name}" for name in libraries))
    depends = package.shell("dpkg-query -W -f '${Depends}' mlxring")
    names = {entry.split()[0] for entry in depends.split(",")}
    linked = set(re.findall(r"^([^:]+):", owners.stdout, re.M))
    (unlinked,) = names - linked
    assert linked < names and unlinked.startswith("librte-mempool-ring")
    assert package.shell("dpkg --verify mlxring") == ""


def test_the_environment_names_the_maintainer(deb):
    field = harness.run(["dpkg-deb", "--field", deb, "Maintainer"]).stdout
    assert field == "A. O'Packer <packer@example.org>\n"


def test_packaging_leaves_the_build_as_it_was(clone, prefix, deb):
    assert clone.run(prefix, "git", "status", "--porcelain", "--ignored", "debian").stdout == ""
    options = json.loads(clone.run(prefix, "meson", "introspect", "--buildoptions", "build").stdout)
    assert [o["value"] for o in options if o["name"] == "prefix"] == [str(prefix.prefix)]
    # ninja uninstall removes what this lists.
    log = clone.run(prefix, "cat", "build/meson-logs/install-log.txt").stdout
    assert f"{prefix.prefix}/bin/mlxsim\n" in log


def leftovers(site):
    """The files that the overlays hold beyond the machine's own, and what ldconfig knows."""
    return site.shell(f"find {site.home}/layers/usr ! -type d; ldconfig -p | grep mlxring || true",
                      root=True).split()


def test_removing_the_package_leaves_nothing(home, deb):
    with throwaway_system(home, "/usr") as site:
        before = leftovers(site)
        site.run("dpkg", "-i", deb, root=True)
        assert "libmlxring.so.0" in leftovers(site)
        site.run("dpkg", "-r", "mlxring", root=True)
        assert leftovers(site) == before


def test_autoloading_from_usr_local_and_uninstalling(home, clone, prefix):
    with throwaway_system(home, "/usr/local") as site:
        before = leftovers(site)
        clone.run(site, "config/setup.sh", "-Dprefix=/usr/local", "-Dautoload=true")
        try:
            clone.run(site, "meson", "install", "-C", "build", root=True)
            installed = str(site.lib / harness.DRIVER_LIBRARY)
            assert forward(site) == installed
            site.run("ldconfig", root=True)
            assert forward(site, *harness.LOAD_MLXRING) == installed
            other = site.with_settings(LD_LIBRARY_PATH=prefix.lib)
            assert forward(other, *harness.LOAD_MLXRING) == str(prefix.lib / harness.DRIVER_LIBRARY)
            clone.run(site, "sh", "-c", "ninja -C build uninstall && ldconfig", root=True)
            assert leftovers(site) == before
        finally:
            clone.run(site, "meson", "configure", f"-Dprefix={prefix.prefix}", "-Dautoload=false",
                      "build")
