# SPDX-License-Identifier: BSD-3-Clause
"""Small programs that get their DPDK in each of the ways that mlxring-run has to tell apart."""

import functools

from support import harness

SOURCES = {
    "ports": r"""
        #include <rte_ethdev.h>
        int main(int argc, char **argv) {
            struct rte_eth_dev_info info;
            uint16_t port;
            uint64_t id;
            if (rte_eal_init(argc, argv) < 0)
                return 1;
            RTE_ETH_FOREACH_DEV(port) {
                bool ours = rte_eth_xstats_get_id_by_name(port, "mlxring_rings", &id) == 0;
                if (rte_eth_dev_info_get(port, &info) != 0 || rte_eth_dev_close(port) != 0)
                    return 1;
                printf("%s port on %s\n", ours ? "our" : "stock", info.driver_name);
            }
            return rte_eal_cleanup();
        }""",
    "start": r"""
        #include <stdio.h>
        int rte_eal_init(int, char **);
        int main(int argc, char **argv) {
            return rte_eal_init(argc, argv) < 0 || puts("EAL has started") < 0;
        }""",
    # Like VPP, it has no DPDK until it loads the plugin that its first argument names.
    "host": r"""
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            void *plugin = dlopen(argv[1], RTLD_LAZY | FLAGS);
            if (plugin == NULL)
                return puts(dlerror()), 1;
            return ((int (*)(int, char **))dlsym(plugin, "main"))(argc - 1, argv + 1);
        }""",
    # A system has only one DPDK, so this stands in for the EAL of another release.
    "other_eal": r"""
        #include <dlfcn.h>
        const char *rte_version(void) { return "DPDK 99.03.0"; }
        int rte_eal_init(int argc, char **argv) {
            return dlopen(SONAME ".1", RTLD_LAZY | RTLD_NOLOAD) == 0;
        }""",
    "exec": """
        #include <unistd.h>
        int main(int argc, char **argv) { return execvp(argv[1], argv + 1); }""",
}


def pkg_config(*options):
    return harness.run(["pkg-config", *options, "libdpdk"]).stdout.split()


@functools.cache
def static_eal():
    """The linker's options for EAL's archives, without any driver."""
    flags = pkg_config("--static", "--libs")
    archives = [flag for flag in flags if flag.startswith("-l:")]
    others = [flag for flag in flags if flag[:2] in ("-L", "-l") and "rte_" not in flag]
    return ["-Wl,--as-needed,--exclude-libs=ALL,--start-group", *archives, "-Wl,--end-group",
            *others]


class Programs:
    """Compiles each program when it is first asked for."""

    def __init__(self, folder):
        self.folder = folder

    def _compile(self, name, source, *flags):
        path = self.folder / name
        if not path.exists():
            (self.folder / f"{source}.c").write_text(SOURCES[source])
            harness.run(["cc", "-fPIC", "-s", "-o", path, self.folder / f"{source}.c", *flags])
        return path

    def host(self, flags="0"):
        return self._compile(f"host-{flags}", "host", f"-DFLAGS={flags}", "-ldl",
                             "-Wl,--enable-new-dtags,-rpath,$ORIGIN")

    def shared_plugin(self):
        return self._compile("shared.so", "ports", "-shared", *pkg_config("--cflags", "--libs"))

    def static_plugin(self):
        return self._compile("static.so", "start", "-shared", *static_eal())

    def static_dpdk(self):
        return self._compile("static-dpdk", "start", *static_eal())

    def fully_static_dpdk(self):
        """It cannot run, since not every library that EAL needs has an archive."""
        return self._compile("fully-static", "start", "-static", *pkg_config("--libs-only-L"),
                             "-l:librte_eal.a", "-Wl,--unresolved-symbols=ignore-all")

    def fully_static_wrapper(self):
        return self._compile("wrapper", "exec", "-static")

    def other_release(self, soname, plugin=False):
        (self.folder / "other").mkdir(exist_ok=True)
        eal = self._compile(f"other/{soname}", "other_eal", "-shared", f'-DSONAME="{soname}"',
                            f"-Wl,-soname,{soname}", "-ldl")
        return self._compile(f"other-{plugin}-{soname}", "start", eal, *["-shared"] * plugin,
                             f"-Wl,-rpath,{eal.parent}")
