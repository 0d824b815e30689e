/* SPDX-License-Identifier: BSD-3-Clause */

/* The first process of the guest of mlxsim --kernel. It is linked statically, and is the initrd. */

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "init.h"

enum {
	STRING_HOST_NAME,
	STRING_MODULES,
	STRING_DIRECTORY,
	STRING_WORDS,
};

/* Also returns the job's strings, in a list that ends with NULL. */
static const struct job *
read_job(char ***strings)
{
	const int fd = must(open("/" JOB_FILE, O_RDONLY), "open", JOB_FILE);
	const size_t size = lseek(fd, 0, SEEK_END);
	struct job *job = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	char *const text = (char *)(job + 1);

	must(job == MAP_FAILED ? -1 : close(fd), "map", JOB_FILE);
	*strings = calloc(argz_count(text, size - sizeof(*job)) + 1, sizeof(char *));
	must(*strings == NULL ? -1 : 0, "read", JOB_FILE);
	argz_extract(text, size - sizeof(*job), *strings);
	return job;
}

/* Takes the environment off the end of the list, which leaves the command's words. */
static void
adopt_environment(char **variables)
{
	clearenv();
	for (char **variable = variables; *variable != NULL; variable++)
		putenv(*variable);
	*variables = NULL;
}

int
main(void)
{
	char **strings;
	const struct job *job = read_job(&strings);
	int stream_port, status;

	adopt_environment(strings + STRING_WORDS + job->word_count);
	must(sethostname(strings[STRING_HOST_NAME], strlen(strings[STRING_HOST_NAME])),
	     "take the name", strings[STRING_HOST_NAME]);
	mount_kernel_files();
	load_modules(false);
	/* A read finds a port's end until QEMU has connected it, but a write waits for that. */
	control_port = open_port(CONTROL_PORT);
	stream_port = open_port(STREAM_PORT);
	channel_send(control_port, MESSAGE_BOOTED, 0, NULL, 0);
	channel_send(stream_port, MESSAGE_BYTES, STDOUT_FILENO, NULL, 0);

	load_modules(true);
	bring_up_adapters(job);
	enter_host(strings[STRING_MODULES]);
	if (chdir(strings[STRING_DIRECTORY]) < 0)
		fail("cannot enter %s: %s; the guest has its own /dev, /proc, /run and /sys",
		     strings[STRING_DIRECTORY], strerror(errno));
	status = run_command(job, strings + STRING_WORDS, stream_port);

	if (syncfs(must(open("/", O_RDONLY), "open", "/")) < 0)
		fail("cannot write the command's files to the host: %s", strerror(errno));
	if (kernel_has_reported_a_bug())
		channel_send(control_port, MESSAGE_TAINTED, 0, NULL, 0);
	channel_send(control_port, MESSAGE_EXITED, status, NULL, 0);
	for (;;)
		pause();
}
