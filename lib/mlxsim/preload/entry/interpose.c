/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The libc functions that the model takes over. Calls that do not concern an adapter go on to libc.
 */

/*
 * This file defines both open() and open64(), and so on, so the headers must not rename or wrap
 * them.
 */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lifecycle.h"
#include "preload/netdev/ethtool.h"
#include "preload/netdev/netdev.h"
#include "preload/process/dmabuf.h"
#include "preload/process/pin.h"
#include "preload/record/record.h"
#include "preload/sysfs/sysfs.h"
#include "setup/shared.h"

#pragma GCC visibility push(default)

/* libc's definition of a function that this file takes over. */
#define NEXT(name) NEXT_NAMED(name, #name)
#define NEXT_NAMED(name, symbol)                         \
	({                                               \
		static void *_Atomic next;               \
		if (next == NULL)                        \
			next = dlsym(RTLD_NEXT, symbol); \
		(__typeof__(&(name)))next;               \
	})

static int
to_errno(int ret)
{
	if (ret >= 0)
		return ret;
	errno = -ret;
	return -1;
}

static struct nic *
nic_at(const char *path)
{
	const size_t prefix = strlen(NIC_NODE_PREFIX);
	/* Libc declares the path non-null, yet answers NULL with EFAULT. */
	const char *volatile maybe_null = path;
	unsigned int index;

	if (maybe_null == NULL || strncmp(path, NIC_NODE_PREFIX, prefix) != 0)
		return NULL;
	sim_init();
	index = path[prefix] - '0';
	if (index >= sim.config.nic_count || path[prefix + 1] != '\0' ||
	    sim.config.nics[index].rdma_owner != index)
		return NULL;
	return &sim.nics[index];
}

/* The adapter on which the descriptor is a context, or NULL. */
static struct nic *
nic_behind(int fd)
{
	const struct context *context;
	struct nic *nic;

	if (!sim_is_watching())
		return NULL;
	sim_lock();
	context = context_find(fd);
	nic = context != NULL ? context->nic : NULL;
	sim_unlock();
	return nic;
}

static int
open_with(int (*next)(const char *, int, ...), const char *path, int flags, va_list args)
{
	const bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	struct nic *nic = nic_at(path);
	int fd;

	if (nic != NULL)
		return to_errno(shared->removed[nic->index] ? -ENOENT : context_open(nic, flags));
	fd = next(path, flags, has_mode ? va_arg(args, mode_t) : 0);
	if (fd < 0 && errno == ENOENT && strcmp(path, DMA_HEAP_PATH) == 0)
		return to_errno(dma_heap_open(flags));
	return fd;
}

int
open(const char *path, int flags, ...)
{
	va_list args;
	int fd;

	va_start(args, flags);
	fd = open_with(NEXT(open), path, flags, args);
	va_end(args);
	return fd;
}

int
open64(const char *path, int flags, ...)
{
	va_list args;
	int fd;

	va_start(args, flags);
	fd = open_with(NEXT(open64), path, flags, args);
	va_end(args);
	return fd;
}

int
close(int fd)
{
	return nic_behind(fd) != NULL ? to_errno(context_close(fd)) : NEXT(close)(fd);
}

/* Makes the stat() result of NODE_STAND_IN show the adapter's device number. Returns ret. */
static int
as_node(int ret, const struct nic *nic, dev_t *number)
{
	*number = makedev(NODE_MAJOR, nic->index);
	return ret;
}

int
stat(const char *path, struct stat *status)
{
	const struct nic *nic = nic_at(path);

	return nic != NULL ? as_node(NEXT(stat)(NODE_STAND_IN, status), nic, &status->st_rdev)
			   : NEXT(stat)(path, status);
}

int
stat64(const char *path, struct stat64 *status)
{
	const struct nic *nic = nic_at(path);

	return nic != NULL ? as_node(NEXT(stat64)(NODE_STAND_IN, status), nic, &status->st_rdev)
			   : NEXT(stat64)(path, status);
}

int
fstat(int fd, struct stat *status)
{
	const struct nic *nic = nic_behind(fd);

	return nic != NULL ? as_node(NEXT(stat)(NODE_STAND_IN, status), nic, &status->st_rdev)
			   : NEXT(fstat)(fd, status);
}

int
fstat64(int fd, struct stat64 *status)
{
	const struct nic *nic = nic_behind(fd);

	return nic != NULL ? as_node(NEXT(stat64)(NODE_STAND_IN, status), nic, &status->st_rdev)
			   : NEXT(fstat64)(fd, status);
}

/*
 * No variable moves the folder in which DPDK looks for auxiliary devices. The bus lists that folder
 * with opendir(), and net_mlx5 finds a device's PCI function with realpath(). Every file that DPDK
 * then reads has a path that realpath() returned.
 */
DIR *
opendir(const char *path)
{
	char buffer[2 * PATH_MAX];

	return NEXT(opendir)(sysfs_redirect(path, buffer));
}

/* A program that was built with _FORTIFY_SOURCE calls this in place of realpath(). */
char *checked_realpath(const char *path, char *resolved, size_t size) __asm__("__realpath_chk");

char *
checked_realpath(const char *path, char *resolved, size_t size)
{
	char buffer[2 * PATH_MAX];

	return NEXT_NAMED(checked_realpath, "__realpath_chk")(sysfs_redirect(path, buffer),
							      resolved, size);
}

/* Before glibc 2.36, NEXT(realpath) would find an old version that refuses a NULL buffer. */
char *
realpath(const char *path, char *resolved)
{
	return checked_realpath(path, resolved, PATH_MAX);
}

int
ioctl(int fd, unsigned long request, ...)
{
	struct context *context;
	va_list args;
	void *argument;
	int ret;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (request == DMA_HEAP_IOCTL_ALLOC && is_model_dma_heap(fd))
		return to_errno(dma_heap_alloc(argument));
	if (request == DMA_BUF_IOCTL_SYNC && is_model_dmabuf(fd))
		return to_errno(dmabuf_sync(argument));
	if (request == SIOCETHTOOL) {
		sim_init();
		return to_errno(ethtool_ioctl(fd, argument));
	}
	if (request == SIOCSIFMTU && argument != NULL && netdev_check_mtu(argument) < 0)
		return to_errno(-EINVAL);
	if (request != RDMA_VERBS_IOCTL || !sim_is_watching())
		return NEXT(ioctl)(fd, request, argument);
	sim_lock();
	context = context_find(fd);
	ret = context != NULL ? recorded_ioctl(context, argument) : 0;
	sim_unlock();
	return context != NULL ? to_errno(ret) : NEXT(ioctl)(fd, request, argument);
}

/*
 * Two kinds of netlink socket are refused. With NETLINK_RDMA, libibverbs and DPDK would not look in
 * the model's sysfs tree. With generic netlink, the ethtool program would not use the ioctl that
 * the model answers.
 */
int
socket(int domain, int type, int protocol)
{
	if (domain == AF_NETLINK && protocol == NETLINK_RDMA)
		return to_errno(-EPROTONOSUPPORT);
	if (domain == AF_NETLINK && protocol == NETLINK_GENERIC &&
	    strcmp(program_invocation_short_name, "ethtool") == 0)
		return to_errno(-EPROTONOSUPPORT);
	return NEXT(socket)(domain, type, protocol);
}

/* Takes the result of a call that has received into this buffer, and returns it. */
static ssize_t
received(int fd, void *buffer, size_t size, ssize_t ret)
{
	const int error = errno;

	/* With MSG_TRUNC, the result can exceed the buffer. */
	if (ret > 0 && (size_t)ret <= size && netdev_is_link_report(fd, buffer, ret)) {
		sim_init();
		netdev_mend_link_report(buffer, ret);
	}
	errno = error;
	return ret;
}

ssize_t
recv(int fd, void *buffer, size_t size, int flags)
{
	return received(fd, buffer, size, NEXT(recv)(fd, buffer, size, flags));
}

ssize_t
recvmsg(int fd, struct msghdr *message, int flags)
{
	const ssize_t ret = NEXT(recvmsg)(fd, message, flags);

	if (ret <= 0 || message->msg_iovlen == 0)
		return ret;
	return received(fd, message->msg_iov->iov_base, message->msg_iov->iov_len, ret);
}

/*
 * Holds the model's lock across an unmapping, so that the device cannot touch pages that have gone
 * before it has been told.
 */
static bool
begin_unmap(bool loses_pages)
{
	if (!loses_pages || !sim_is_watching())
		return false;
	sim_lock();
	return true;
}

static void
end_unmap(bool begun, bool succeeded, const void *addr, size_t length)
{
	if (!begun)
		return;
	if (succeeded)
		memory_unmapped(addr, length);
	sim_unlock();
}

static void
note_mapping(int fd, void *addr, uint64_t offset)
{
	struct context *context;

	if (fd < 0 || addr == MAP_FAILED || !sim_is_watching())
		return;
	sim_lock();
	context = context_find(fd);
	if (context != NULL && context->ready && ib_of(context)->mapped != NULL)
		ib_of(context)->mapped(context, addr, offset);
	sim_unlock();
}

void *
mmap(void *addr, size_t length, int protection, int flags, int fd, off_t offset)
{
	return mmap64(addr, length, protection, flags, fd, offset);
}

void *
mmap64(void *addr, size_t length, int protection, int flags, int fd, off64_t offset)
{
	__typeof__(&mmap64) next = NEXT(mmap64);
	const bool begun = begin_unmap(flags & MAP_FIXED);
	void *result = next(addr, length, protection, flags, fd, offset);

	end_unmap(begun, result != MAP_FAILED, addr, length);
	note_mapping(fd, result, offset);
	return result;
}

int
munmap(void *addr, size_t length)
{
	__typeof__(&munmap) next = NEXT(munmap);
	const bool begun = begin_unmap(true);
	const int ret = next(addr, length);

	end_unmap(begun, ret == 0, addr, length);
	return ret;
}

#pragma GCC visibility pop
