/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives the adapters the names and the state that they have without --kernel. */

#include <glob.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"
#include "namespace.h"
#include "setup/config.h"

static struct ifreq
request_for(unsigned int nic)
{
	struct ifreq request = {0};

	snprintf(request.ifr_name, IFNAMSIZ, NIC_NETDEV_PREFIX "%u", nic);
	return request;
}

/* Finds the only entry in a folder of the adapter's. Linux probes while it loads a module. */
static void
find_entry(unsigned int nic, const char *folder, const char *driver, char name[IFNAMSIZ])
{
	char pattern[80];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/sys/bus/pci/devices/" NIC_PCI_FORMAT "/%s/*", nic,
		 folder);
	if (glob(pattern, 0, NULL, &found) != 0)
		fail("%s has not taken the adapter " NIC_PCI_FORMAT, driver, nic);
	snprintf(name, IFNAMSIZ, "%s", strrchr(found.gl_pathv[0], '/') + 1);
	globfree(&found);
}

static void
set_up(int fd, struct ifreq request)
{
	must(ioctl(fd, SIOCGIFFLAGS, &request), "find", request.ifr_name);
	request.ifr_flags |= IFF_UP;
	must(ioctl(fd, SIOCSIFFLAGS, &request), "bring up", request.ifr_name);
}

static void
bring_up_netdev(int fd, unsigned int nic)
{
	const struct ifreq named = request_for(nic);
	struct ifreq renaming = {0};
	char path[64];

	find_entry(nic, "net", "mlx5_core", renaming.ifr_name);
	memcpy(renaming.ifr_newname, named.ifr_name, IFNAMSIZ);
	must(ioctl(fd, SIOCSIFNAME, &renaming), "rename", renaming.ifr_name);
	/* With IPv6, Linux would send frames that the command has not asked for. */
	snprintf(path, sizeof(path), "/proc/sys/net/ipv6/conf/%s/disable_ipv6", named.ifr_name);
	write_file(path, "1");
	set_up(fd, named);
}

/* Debian's rules for udev do the same. */
static void
open_node_to_all(unsigned int nic)
{
	char name[IFNAMSIZ], path[64];

	find_entry(nic, "infiniband_verbs", "mlx5_ib", name);
	snprintf(path, sizeof(path), "/dev/infiniband/%s", name);
	must(chmod(path, 0666), "change the mode of", path);
}

static void
await_link(int fd, unsigned int nic)
{
	struct ifreq request = request_for(nic);
	unsigned int rounds = 0;

	while (ioctl(fd, SIOCGIFFLAGS, &request) < 0 || !(request.ifr_flags & IFF_RUNNING))
		if (!keep_waiting(&rounds))
			fail("%s has no link", request.ifr_name);
}

void
bring_up_adapters(unsigned int count)
{
	const int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "open", "a socket");

	set_up(fd, (struct ifreq){.ifr_name = "lo"});
	for (unsigned int nic = 0; nic < count; nic++) {
		bring_up_netdev(fd, nic);
		open_node_to_all(nic);
	}
	for (unsigned int nic = 0; nic < count; nic++)
		await_link(fd, nic);
	close(fd);
}
