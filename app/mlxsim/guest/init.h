/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the guest's first process share. */

#ifndef MLXSIM_GUEST_INIT_H
#define MLXSIM_GUEST_INIT_H

#include "channel.h"

/* failure.c */
extern int control_port; /* -1 until it is open */
/* Tells the launcher why the command cannot run. The launcher then ends the guest. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns the result of a system call, or fails with its errno. */
int must(int result, const char *action, const char *object);
/* Call it in a loop that waits for something. It pauses, and returns false after a minute. */
bool keep_waiting(unsigned int *rounds);

/* system.c */
void mount_kernel_files(void);
/* Loads the initrd's modules in their order: those before the first of mlx5, or the rest. */
void load_modules(bool mlx5);
int open_port(unsigned int number);
/* Makes the host's files the root. modules is the folder with the kernel's lib/modules. */
void enter_host(const char *modules);
bool kernel_has_reported_a_bug(void);

/* adapters.c */
void bring_up_adapters(const struct job *job);

/* command.c */
/* Returns the command's status once every process has ended, and all output is on its way. */
int run_command(const struct job *job, char **words, int stream_port);

#endif
