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

#define ADDRESS_SIZE 24

static struct ifreq
request_for(const char *prefix, unsigned int nic)
{
	struct ifreq request = {0};

	snprintf(request.ifr_name, IFNAMSIZ, "%s%u", prefix, nic);
	return request;
}

/* Finds the only entry in a folder of a PCI function. Linux probes while it loads a module. */
static void
find_entry(const char *address, const char *folder, char name[IFNAMSIZ])
{
	char pattern[80];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/sys/bus/pci/devices/%s/%s/*", address, folder);
	if (glob(pattern, 0, NULL, &found) != 0)
		fail("Linux's driver has refused the adapter %s, which has no %s", address, folder);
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
name_netdev(int fd, const char *address, const char *folder, const struct ifreq *named)
{
	struct ifreq renaming = {0};

	find_entry(address, folder, renaming.ifr_name);
	memcpy(renaming.ifr_newname, named->ifr_name, IFNAMSIZ);
	must(ioctl(fd, SIOCSIFNAME, &renaming), "rename", renaming.ifr_name);
}

static void
bring_up_adapter(int fd, unsigned int nic)
{
	const struct ifreq netdev = request_for(NIC_NETDEV_PREFIX, nic);
	char address[ADDRESS_SIZE], node[IFNAMSIZ], path[64];

	snprintf(address, sizeof(address), NIC_PCI_FORMAT, nic);
	name_netdev(fd, address, "net", &netdev);
	/* With IPv6, Linux would send frames that the command has not asked for. */
	snprintf(path, sizeof(path), "/proc/sys/net/ipv6/conf/%s/disable_ipv6", netdev.ifr_name);
	write_file(path, "1");
	set_up(fd, netdev);
	/* Debian's rules for udev do the same. */
	find_entry(address, "infiniband_verbs", node);
	snprintf(path, sizeof(path), "/dev/infiniband/%s", node);
	must(chmod(path, 0666), "change the mode of", path);
}

static void
bring_up_peer(int fd, unsigned int nic)
{
	const struct ifreq netdev = request_for(PEER_NETDEV_PREFIX, nic);
	char address[ADDRESS_SIZE];

	snprintf(address, sizeof(address), "0000:00:%02x.0", FIRST_PEER_SLOT + nic);
	name_netdev(fd, address, "virtio*/net", &netdev);
	set_up(fd, netdev);
}

static void
await_link(int fd, struct ifreq request)
{
	unsigned int rounds = 0;

	while (ioctl(fd, SIOCGIFFLAGS, &request) < 0 || !(request.ifr_flags & IFF_RUNNING))
		if (!keep_waiting(&rounds))
			fail("%s has no link", request.ifr_name);
}

void
bring_up_adapters(const struct job *job)
{
	const int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "open", "a socket");

	set_up(fd, (struct ifreq){.ifr_name = "lo"});
	for (unsigned int nic = 0; nic < job->nic_count; nic++) {
		bring_up_adapter(fd, nic);
		if (job->has_peers)
			bring_up_peer(fd, nic);
	}
	for (unsigned int nic = 0; nic < job->nic_count; nic++)
		await_link(fd, request_for(NIC_NETDEV_PREFIX, nic));
	close(fd);
}
