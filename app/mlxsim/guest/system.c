/* SPDX-License-Identifier: BSD-3-Clause */

/* The guest's modules and file systems. */

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "init.h"
#include "launch.h"

#define OWN_FOLDER "/run/mlxsim"
#define TEMPORARY_FOLDER "/run/tmp"

/* Bits of /proc/sys/kernel/tainted */
enum {
	TAINT_BAD_PAGE = 1 << 5,
	TAINT_OOPS = 1 << 7,
	TAINT_WARN = 1 << 9,
};

static void
mount_new(const char *type, const char *path, const char *options)
{
	mkdir(path, 0755);
	must(mount(type, path, type, 0, options), "mount", path);
}

static void
put_file(const char *path, const char *text)
{
	const int fd = must(open(path, O_WRONLY | O_CREAT, 0755), "open", path);

	must((int)write(fd, text, strlen(text)), "write", path);
	close(fd);
}

void
mount_kernel_files(void)
{
	static const char *const links[][2] = {
		{"/proc/self/fd", "/dev/fd"},
		{"/proc/self/fd/0", "/dev/stdin"},
		{"/proc/self/fd/1", "/dev/stdout"},
		{"/proc/self/fd/2", "/dev/stderr"},
	};

	mount_new("proc", "/proc", NULL);
	mount_new("sysfs", "/sys", NULL);
	mount_new("devtmpfs", "/dev", NULL);
	mount_new("devpts", "/dev/pts", NULL);
	mount_new("tmpfs", "/dev/shm", NULL);
	mount_new("hugetlbfs", "/dev/hugepages", "mode=1777");
	mount_new("tmpfs", "/run", "mode=755");
	for (size_t i = 0; i < sizeof(links) / sizeof(links[0]); i++)
		must(symlink(links[i][0], links[i][1]), "create", links[i][1]);
}

void
load_modules(bool mlx5)
{
	bool reached = false;
	glob_t found;

	if (glob("/" MODULE_FOLDER "/*", 0, NULL, &found) != 0)
		return;
	for (char **path = found.gl_pathv; *path != NULL; path++) {
		reached |= strstr(*path, "-mlx5") != NULL;
		if (reached == mlx5) {
			const int fd = must(open(*path, O_RDONLY), "open", *path);

			must((int)syscall(SYS_finit_module, fd, "", 0), "load", *path);
			close(fd);
			unlink(*path);
		}
	}
	globfree(&found);
}

int
open_port(unsigned int number)
{
	unsigned int rounds = 0;
	char pattern[32];
	glob_t found;
	int fd;

	snprintf(pattern, sizeof(pattern), "/dev/vport*p%u", number);
	while (glob(pattern, 0, NULL, &found) != 0)
		if (!keep_waiting(&rounds))
			fail("Linux has made no %s", pattern);
	fd = must(open(found.gl_pathv[0], O_RDWR | O_CLOEXEC), "open", pattern);
	globfree(&found);
	return fd;
}

/* The host's /lib/modules is not this kernel's, so modprobe is told where to look. */
static void
offer_modules(const char *modules)
{
	must(mkdir(OWN_FOLDER, 0755), "create", OWN_FOLDER);
	must(symlink(modules, OWN_FOLDER "/kernel"), "link to", modules);
	export_value("MODPROBE_OPTIONS", "-C /dev/null -d " OWN_FOLDER "/kernel");
	put_file(OWN_FOLDER "/modprobe",
		 "#!/bin/sh\nexec modprobe -C /dev/null -d " OWN_FOLDER "/kernel \"$@\"\n");
	put_file("/proc/sys/kernel/modprobe", OWN_FOLDER "/modprobe");
}

void
enter_host(const char *modules)
{
	static const char *const own[] = {"/proc", "/sys", "/dev", "/run"};

	/* Without the cache, each step of each path would be a request to QEMU. */
	mkdir("/host", 0755);
	must(mount(HOST_MOUNT_TAG, "/host", "9p", MS_NOATIME,
		   "trans=virtio,version=9p2000.L,cache=loose,msize=512000"),
	     "mount", "the host's files");
	must(chdir("/host"), "enter", "the host's files");
	for (size_t i = 0; i < sizeof(own) / sizeof(own[0]); i++)
		must(mount(own[i], own[i] + 1, NULL, MS_MOVE, NULL), "move", own[i]);
	/* After a bare chroot(), Linux would refuse to create user namespaces. */
	must(mount(".", "/", NULL, MS_MOVE, NULL), "move", "the root");
	must(chroot("."), "change", "the root");
	/* What the command writes reaches the host within about a second. */
	put_file("/proc/sys/vm/dirty_expire_centisecs", "50");
	put_file("/proc/sys/vm/dirty_writeback_centisecs", "50");
	offer_modules(modules);
	/* Over 9p, a file that has been unlinked cannot be truncated, and no socket can be made. */
	mount_new("tmpfs", TEMPORARY_FOLDER, NULL);
	if (getenv("TMPDIR") == NULL)
		export_value("TMPDIR", TEMPORARY_FOLDER);
}

bool
kernel_has_reported_a_bug(void)
{
	const int fd = must(open("/proc/sys/kernel/tainted", O_RDONLY), "read", "the taint");
	char text[24] = "";

	must((int)read(fd, text, sizeof(text) - 1), "read", "the taint");
	close(fd);
	return strtoul(text, NULL, 10) & (TAINT_BAD_PAGE | TAINT_OOPS | TAINT_WARN);
}
