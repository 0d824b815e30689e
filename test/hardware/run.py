# SPDX-License-Identifier: BSD-3-Clause
"""Runs traffic and feature tests on two ConnectX ports that are cabled to each other, with
net_mlxring and with DPDK's stock driver, and writes a report. See doc/guide/first-adapter.md."""

import argparse
import functools
import os
import signal
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path[0] = str(HERE.parent)
pytest.register_assert_rewrite("hardware.cable")

from hardware import interfaces  # noqa: E402  (these need the path above)
from hardware.report import Report  # noqa: E402
from support import harness  # noqa: E402

SUITES = ["cable_traffic.py", "cable_features.py", "cable_rules.py", "cable_device.py",
          "cable_hairpin.py", "cable_time.py", "cable_port.py", "cable_memory.py",
          "cable_failures.py"]
FIRST_TEST = "frames_cross_the_cable"
MARKERS = ["only_ours: not run with the stock driver", "quick: part of --quick",
           "family(name, both): needs this family at the first interface, or at both",
           "option(name): runs only if this option is given"]


class Plugin:
    """Gives pytest the interfaces, and the report pytest's results."""

    def __init__(self, options, ends, report):
        self.options, self.interfaces, self.report = options, ends, report
        self.stock_works = True

    def pytest_configure(self, config):
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)

    def pytest_generate_tests(self, metafunc):
        drivers = [harness.MLXRING, harness.STOCK][:1 if self.options.no_stock else 2]
        metafunc.parametrize("driver", drivers, ids=lambda driver: driver.name)

    def pytest_collection_modifyitems(self, items):
        def wanted(item):
            if driver_of(item) is harness.STOCK and item.get_closest_marker("only_ours"):
                return False
            if self.options.k:
                return any(word in name_of(item) for word in [FIRST_TEST, *self.options.k])
            option = item.get_closest_marker("option")
            return (not self.options.quick or item.get_closest_marker("quick")
                    or option and getattr(self.options, option.args[0]))

        items[:] = filter(wanted, items)
        names = list(map(name_of, items))
        for word in self.options.k:
            if not any(word in name for name in names):
                self.report.obstacle = f"No test's name contains {word!r}."
                items.clear()

    def pytest_runtest_setup(self, item):
        if driver_of(item) is harness.STOCK and not self.stock_works:
            pytest.skip("no frame crossed")
        for marker in item.iter_markers("family"):
            ends = self.interfaces if marker.kwargs.get("both") else self.interfaces[:1]
            if any(end.family != marker.args[0] for end in ends):
                pytest.skip(f"needs {marker.args[0]}")
        for marker in item.iter_markers("option"):
            if not getattr(self.options, marker.args[0]):
                pytest.skip(f"needs --{marker.args[0]}")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item):
        result = (yield).get_result()
        name, driver = name_of(item), driver_of(item)
        if result.failed and "[list]" in name and "in VXLAN offload mode" in result.capstdout:
            result.outcome, result.longrepr = "skipped", ("", 0, "no SRQ in VXLAN offload mode")
        if result.skipped:
            self.report.add(name, driver.name, "skipped",
                            result.longrepr[2].removeprefix("Skipped: "))
        elif result.failed:
            self.report.add(name, driver.name, "FAILED", result.longreprtext, result.capstdout)
            self.after_failure(item.session, name, driver)
        elif result.when == "call":
            # What an adapter does in such a test is worth reading, whatever the result.
            log = result.capstdout if item.get_closest_marker("option") else ""
            self.report.add(name, driver.name, "passed", log=log)

    def after_failure(self, session, name, driver):
        if down := interfaces.without_link(self.interfaces, self.options.link_wait):
            self.report.obstacle = f"The link of {' and '.join(down)} went down in {name}."
            session.shouldstop = self.report.obstacle
        elif name == FIRST_TEST and driver is harness.STOCK:
            self.stock_works = False
        elif name == FIRST_TEST:
            # The stock driver's turn comes next, and tells a bad cable from a bad driver.
            self.report.obstacle = "No frame crossed the cable, so the other tests did not run."

    def pytest_runtest_teardown(self, item, nextitem):
        if self.report.obstacle and nextitem and name_of(nextitem) != FIRST_TEST:
            item.session.shouldstop = self.report.obstacle

    @pytest.fixture
    def ends(self):
        return self.interfaces

    @pytest.fixture
    def frames(self):
        return self.options.frames

    @pytest.fixture
    def tell(self, pytestconfig):
        """Prints for the operator, at once."""
        capture = pytestconfig.pluginmanager.getplugin("capturemanager")

        def tell(text):
            with capture.global_and_fixture_disabled():
                print(f"\n{text}", flush=True)

        return tell

    @pytest.fixture
    def cable(self, driver):
        from hardware.cable import Cable
        return functools.partial(Cable, self.interfaces, driver)


def driver_of(item):
    return item.callspec.params["driver"]


def name_of(item):
    """test_traffic[mlxring-plain] becomes traffic[plain]."""
    words = [word for word in item.callspec.id.split("-") if word != driver_of(item).name]
    return item.originalname.removeprefix("test_") + (f"[{'-'.join(words)}]" if words else "")


def positive(text):
    if not text.isdecimal() or not 0 < int(text) < 2 ** 31:
        raise argparse.ArgumentTypeError(f"{text!r} is no positive number")
    return int(text)


def parse():
    parser = argparse.ArgumentParser(prog="test/run.sh --hardware", description=__doc__)
    parser.add_argument("names", metavar="IFACE", nargs=2,
                        help="the port under test, and the one at the cable's other end")
    parser.add_argument("--report", type=Path, default=harness.BUILD / "hardware-report.md",
                        metavar="FILE", help="(build/hardware-report.md)")
    parser.add_argument("-k", action="append", default=[], metavar="WORD",
                        help="only the tests whose name contains this; can be repeated")
    parser.add_argument("--quick", action="store_true", help="only a few tests, with few frames")
    parser.add_argument("--no-stock", action="store_true", help="leave the stock driver out")
    parser.add_argument("--provoke", action="store_true",
                        help="add the tests that give the adapter a wrong memory key")
    parser.add_argument("--removal", action="store_true",
                        help="add a last test, which waits for you to unbind the first adapter")
    parser.add_argument("--frames", type=positive, metavar="N",
                        help="that each port sends in a traffic test (210000)")
    parser.add_argument("--link-wait", type=positive, default=30, metavar="SECONDS", help="(30)")
    options = parser.parse_args()
    # Over three laps of a 16-bit counter.
    options.frames = options.frames or (3000 if options.quick else 210000)
    if options.names[0] == options.names[1]:
        parser.error("name two different interfaces")
    if options.report.is_dir() or not os.access(options.report.resolve().parent, os.W_OK):
        parser.error(f"--report takes a file in a writable folder, not {options.report}")
    return options


def run(options, ends):
    selection = ", ".join(options.k) or ("quick" if options.quick else "all")
    report = Report(ends, f"{selection}, with {options.frames} frames")
    try:
        with interfaces.borrowed(ends):
            if down := interfaces.without_link(ends, options.link_wait):
                report.obstacle = (f"The link of {' and '.join(down)} is down after "
                                   f"{options.link_wait} s; check the cable.")
            else:
                status = pytest.main(
                    [*(str(HERE / suite) for suite in SUITES), "-v", "-rN", "--tb=short",
                     "--no-summary", "-p", "no:cacheprovider",
                     "-W", "ignore::pytest.PytestAssertRewriteWarning"],  # harness, loaded above
                    [Plugin(options, ends, report)])
                if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
                    report.obstacle = report.obstacle or "The run was cut short."
    except KeyboardInterrupt:
        report.obstacle = "The run was cut short."
    options.report.write_text(str(report))
    print(f"{report.summary()}\nThe report is {options.report}.")
    return 0 if report.passed else 1


def main():
    options = parse()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    try:
        ends = [interfaces.Interface.find(name) for name in options.names]
        return run(options, ends)
    except (interfaces.Unusable, OSError) as error:
        print(f"test/run.sh --hardware: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
