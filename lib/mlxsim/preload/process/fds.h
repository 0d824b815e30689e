/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds the descriptors that lead to one file. The model does not see the program duplicate them.
 */

#ifndef MLXSIM_PRELOAD_PROCESS_FDS_H
#define MLXSIM_PRELOAD_PROCESS_FDS_H

#include <stdbool.h>
#include <sys/types.h>

struct file_id {
	dev_t device;
	ino_t inode; /* 0 for a descriptor that is not open */
};

static inline bool
file_id_equals(struct file_id a, struct file_id b)
{
	return a.device == b.device && a.inode == b.inode;
}

struct file_id file_id_of(int fd);
/* Returns a descriptor of this process for the file, other than "except". Returns -1 if none. */
int file_find_fd(struct file_id file, int except);

#endif
