/* SPDX-License-Identifier: BSD-3-Clause */

#include "namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

int
write_file(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

static int
map_to_itself(const char *path, unsigned int id)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_file(path, line);
}

/* Lets the capabilities that DPDK needs on a real adapter survive exec(). */
static int
pass_on_capabilities(void)
{
	static const unsigned int needed[] = {CAP_NET_ADMIN, CAP_NET_RAW, CAP_IPC_LOCK};
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) < 0)
		return -errno;
	for (size_t i = 0; i < sizeof(needed) / sizeof(needed[0]); i++) {
		sets[CAP_TO_INDEX(needed[i])].inheritable |= CAP_TO_MASK(needed[i]);
		if (syscall(SYS_capset, &header, sets) < 0 ||
		    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, needed[i], 0, 0) < 0)
			return -errno;
	}
	return 0;
}

int
namespace_enter(void)
{
	const uid_t user = geteuid();
	const gid_t group = getegid();
	int ret;

	if (unshare(CLONE_NEWNET) == 0)
		return 0;
	if (errno != EPERM || unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0)
		return -errno;
	/* Keep the user's id: as root, EAL would look for its files in /var/run. */
	ret = write_file("/proc/self/setgroups", "deny");
	if (ret == 0)
		ret = map_to_itself("/proc/self/uid_map", user);
	if (ret == 0)
		ret = map_to_itself("/proc/self/gid_map", group);
	return ret < 0 ? ret : pass_on_capabilities();
}
