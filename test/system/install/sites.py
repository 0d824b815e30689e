# SPDX-License-Identifier: BSD-3-Clause
"""The places where the install tests act: a clone, a prefix, and a throwaway view of the system."""

import contextlib
import dataclasses
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import harness, testpmd

NOBODY = 65534
BUILD_TIMEOUT = 900
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
AS_USER = (["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
           if os.geteuid() == 0 else [])

# Whatever dpkg, ldconfig and meson install write lands in memory, and goes with the namespace.
OVERLAYS = """
set -e
mount -t tmpfs none "$1"
for folder in /etc /usr /var; do
    mkdir "$1$folder" "$1$folder.work"
    mount -t overlay -o "lowerdir=$folder,upperdir=$1$folder,workdir=$1$folder.work" none "$folder"
done
echo ready
exec cat
"""


def give_to_user(folder):
    if AS_USER:
        harness.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder])


@dataclasses.dataclass(frozen=True)
class Site:
    """Runs commands as a user without root, who has none of the harness's environment."""

    home: Path
    prefix: Path = None
    enter: tuple = ()  # the words that lead into a mount namespace
    settings: tuple = ()

    @property
    def lib(self):
        (folder,) = self.shell(f"find {self.prefix}/lib* -maxdepth 2 -name mlxsim").split()
        return Path(folder).parent

    def with_settings(self, **settings):
        words = tuple(f"{name}={value}" for name, value in settings.items())
        return dataclasses.replace(self, settings=self.settings + words)

    def command(self, words, root=False):
        path = f"{self.prefix}/bin:{PATH}" if self.prefix else PATH
        return [*self.enter, *([] if root else AS_USER), "env", "-i", "-C", self.home,
                f"PATH={path}", f"HOME={self.home}", f"RUNTIME_DIRECTORY={self.home}",
                "CCACHE_DISABLE=1", f"MLXRING_HUGEPAGE_POOL={self.home}/no-pool", *self.settings,
                *words]

    def run(self, *words, root=False, **options):
        return harness.run(self.command(words, root), **options)

    def shell(self, line, **options):
        return self.run("bash", "-ec", line, **options).stdout


class Clone:
    """A clone of the working tree as it is, committed or not. It exists only inside present()."""

    def __init__(self, home):
        self.path, self._away = home / "clone", home / "away"
        origin = home / "origin.git"
        git = ["env", "-i", f"PATH={PATH}", "git", f"--git-dir={origin}"]
        harness.run([*git, "init", "-q", "--bare"])
        git += [f"--work-tree={harness.ROOT}", "-c", "user.name=test", "-c", "user.email="]
        harness.run([*git, "add", "--all"], cwd=harness.ROOT)
        harness.run([*git, "commit", "-qm", "The working tree"])
        give_to_user(home)
        Site(home).run("git", "clone", "-q", origin.as_uri(), self._away)
        # Spares the download.
        if (harness.BUILD / "dpdk-sdk").exists():
            shutil.copytree(harness.BUILD / "dpdk-sdk", self._away / "build/dpdk-sdk")
            give_to_user(self._away)

    @contextlib.contextmanager
    def present(self):
        self._away.rename(self.path)
        try:
            yield
        finally:
            self.path.rename(self._away)

    def run(self, site, *words, **options):
        with self.present():
            return site.run("env", "-C", self.path, *words, timeout=BUILD_TIMEOUT, **options)


@contextlib.contextmanager
def throwaway_system(home, prefix):
    """A Site on which root may install and remove, and the machine stays as it was."""
    if os.geteuid() != 0 or not shutil.which("dpkg"):
        pytest.skip("needs root on a Debian system, to install into overlays")
    layers = home / "layers"
    layers.mkdir(exist_ok=True)
    command = ["unshare", "--mount", "--propagation=private", "sh", "-c", OVERLAYS, "sh", layers]
    with harness.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n", "cannot mount the overlays"
        yield Site(home, Path(prefix), ("nsenter", f"--target={holder.pid}", "--mount"))


class Testpmd(testpmd.Testpmd):
    """testpmd under a site's own mlxsim. The launcher's words come between the two."""

    def __init__(self, site, device_args, launcher=(), **model):
        super().__init__(device_args, huge=False, **model)
        start = self._command.index("--") + 1
        self._command = site.command(["mlxsim", *self._command[1:start], *launcher,
                                      *self._command[start:]])
