/* SPDX-License-Identifier: BSD-3-Clause */

/* The launcher's side of --kernel: a guest in QEMU, whose adapters a child process serves. */

#ifndef MLXSIM_KERNEL_H
#define MLXSIM_KERNEL_H

#include <sys/types.h>

#include "guest/channel.h"
#include "launcher.h"

/* The launcher's handles on a running guest. */
struct machine {
	pid_t qemu;
	pid_t device;
	int console; /* also has what QEMU prints */
	int control;
	int streams;
	int qemu_status, device_status; /* from waitpid(), once the machine has stopped */
};

/* initrd.c */
/* Returns the path of a file that is installed for --kernel. The caller frees it. */
char *find_guest_file(const char *name);
/* Writes the file "initrd" in the folder that find-kernel.sh has filled. */
void initrd_write(const char *folder, const struct job *job, char **command);

/* tsc.c */
/* The rate of the host's time-stamp counter, which QEMU passes through. */
unsigned int tsc_khz(void);

/* machine.c */
struct machine machine_start(const struct options *options, const struct config *config,
			     const char *folder);
/* Ends QEMU if the adapters' process has failed, because the guest would wait for it. */
void machine_check_device(const struct machine *machine);
/* Ends QEMU, unless it is ending by itself, and waits for both processes. */
void machine_stop(struct machine *machine, bool is_ending);
/* Like fork_child(), for a process that has nothing to do with the terminal or standard input. */
pid_t fork_helper(int last_signal);

/* console.c */
/* With a path that is not NULL, everything is also written to that file. */
void console_open(const char *path);
/* Takes what has arrived. Returns false at the console's end. */
bool console_read(int fd);
/* Prints the lines that matter on stderr. A second call prints nothing. */
void console_show(void);

/* streams.c */
/* Fills in what the job says about the standard streams. */
void streams_describe(struct job *job);
/* Starts to carry them. Returns a socket with a byte for each event; see enum stream_event. */
int streams_start(int port, const struct job *job);
/* Passes keys on as they are typed, if the command has the terminal. Call it again after a stop. */
void streams_take_terminal(void);
void streams_return_terminal(void);
struct winsize streams_window(void);

/* The other events are the numbers of outputs that have lost their readers. */
enum stream_event {
	STREAMS_DRAINED = 0,
	STREAMS_LOST = STREAM_COUNT, /* Output could not be written, for another reason. */
};

/* session.c */
/* Fetches the kernel if it is not in the cache, and fills the folder. */
void kernel_prepare(const struct options *options, const struct config *config, const char *folder,
		    const sigset_t *signals);
/* Runs the command in a guest. Returns the exit status for the launcher. */
int kernel_run(const struct options *options, const struct config *config, const char *folder,
	       const sigset_t *signals);

#endif
