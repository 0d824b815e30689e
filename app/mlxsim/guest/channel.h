/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the launcher and the guest's init tell each other. The job comes in the initrd. Messages
 * then cross two virtio-serial ports: one for the command's streams, and one for everything else,
 * so that a stream that nobody reads cannot hold up a signal.
 */

#ifndef MLXSIM_GUEST_CHANNEL_H
#define MLXSIM_GUEST_CHANNEL_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <termios.h>

#define JOB_FILE "job"
#define MODULE_FOLDER "modules"
#define HOST_MOUNT_TAG "host"

enum {
	STREAM_COUNT = 3, /* A stream's number is that of its descriptor. */
	CONTROL_PORT = 1,
	STREAM_PORT = 2,
	FIRST_PEER_SLOT = 0x10, /* on PCI bus 0 */
};

/*
 * Strings follow it: the host's name, the folder with the kernel's lib/modules, the working
 * directory, the command's words, and the environment.
 */
struct job {
	unsigned int nic_count;
	bool has_peers;
	unsigned int word_count;
	bool is_terminal[STREAM_COUNT];
	bool one_output; /* Standard output and error are one file, so their order counts. */
	struct termios modes;
	struct winsize window;
	mode_t umask;
	struct rlimit open_files;
	sigset_t ignored;
};

enum message_kind {
	/* On the stream port */
	MESSAGE_BYTES, /* value: the stream. An input without bytes is its end. */
	MESSAGE_DRAINED, /* No more output will come. */
	/* To the guest */
	MESSAGE_SIGNAL, /* value: the signal, negative if it is for the whole process group */
	MESSAGE_WINDOW, /* bytes: struct winsize */
	MESSAGE_UNREAD, /* value: an output that has lost its reader */
	/* To the launcher */
	MESSAGE_BOOTED,
	MESSAGE_STARTED,
	MESSAGE_FAILED, /* bytes: why the command cannot start */
	MESSAGE_TAINTED, /* The kernel has reported a bug. */
	MESSAGE_EXITED, /* value: the status, as a shell gives it */
};

struct message {
	uint32_t kind;
	int32_t value;
	uint32_t length;
	char bytes[16384];
};

/* These return false once the other side has gone, or after another error. */
bool write_all(int fd, const void *bytes, size_t length);
/* Only one thread at a time may send on a port. length is at most the size of a message's bytes. */
bool channel_send(int fd, enum message_kind kind, int value, const void *bytes, size_t length);
bool channel_receive(int fd, struct message *message);

#endif
