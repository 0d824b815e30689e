/* SPDX-License-Identifier: BSD-3-Clause */

#include "caller.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "setup/config.h"

static uint64_t initial_namespace;

void
caller_set_initial_namespace(uint64_t id)
{
	initial_namespace = id;
}

/*
 * Linux checks capabilities in the initial user namespace. The launcher's namespace takes that role
 * here, so that users other than root can run the model. Capabilities in a namespace below the
 * launcher's do not count.
 */
bool
caller_is_capable(unsigned int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	const uint64_t own = user_namespace_id();

	if (own != 0 && initial_namespace != 0 && own != initial_namespace)
		return false;
	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}
