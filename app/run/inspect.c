/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the commands that would run without the shim, which could therefore report nothing. */

#include <elf.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run.h"

/* The linker gives this name to the program's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

static bool
is_program(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* Finds the file that execvp() will run. */
static bool
find_program(const char *name, char path[PATH_MAX])
{
	const char *folder = getenv("PATH");

	if (strchr(name, '/') != NULL)
		folder = "";
	else if (folder == NULL)
		folder = "/bin:/usr/bin";
	do {
		const int length = strcspn(folder, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length > 0 ? "/" : "", name);
		if (is_program(path))
			return true;
		folder += length;
	} while (*folder++ != '\0');
	return false;
}

/* Returns why the program gains privileges when this user runs it, or NULL if it gains none. */
static const char *
privilege(const char *path)
{
	const bool may_change_id = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
	const mode_t set_gid = S_ISGID | S_IXGRP;
	struct statvfs mount;
	struct stat file;

	if (stat(path, &file) < 0 || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
		return NULL;
	if (may_change_id && (file.st_mode & S_ISUID) && file.st_uid != getuid())
		return "is set-uid";
	if (may_change_id && (file.st_mode & set_gid) == set_gid && file.st_gid != getgid())
		return "is set-gid";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	return NULL;
}

/* Leaves the header as it is if the file cannot be read. */
static void
read_header(const char *path, ElfW(Ehdr) * header)
{
	FILE *file = fopen(path, "r");

	if (file == NULL)
		return;
	if (fread(header, 1, sizeof(*header), file) == 0)
		memset(header, 0, sizeof(*header));
	fclose(file);
}

static bool
is_native(const ElfW(Ehdr) * header)
{
	return header->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
	       header->e_ident[EI_DATA] == __ehdr_start.e_ident[EI_DATA] &&
	       header->e_machine == __ehdr_start.e_machine;
}

static void
warn_of_sudo(const char *user)
{
	fprintf(stderr,
		TOOL
		": warning: %s seems to use sudo, and a DPDK program that sudo starts gets the "
		"stock drivers; put mlxring-run after sudo\n",
		user);
}

void
inspect_command(char **command)
{
	ElfW(Ehdr) header = {0};
	char path[PATH_MAX];
	const char *reason;

	/* execvp() will report a command that is missing. */
	if (!find_program(command[0], path))
		return;
	for (char **word = command + 1; *word != NULL; word++) {
		if (is_sudo(*word) || strstr(*word, "sudo ") != NULL) {
			warn_of_sudo("the command");
			break;
		}
	}
	read_header(path, &header);
	if (memcmp(header.e_ident, "#!", 2) == 0) {
		if (file_contains(path, "sudo "))
			warn_of_sudo(path);
		return;
	}

	reason = privilege(path);
	if (reason != NULL)
		die(EXIT_SETUP,
		    "%s %s, so the loader ignores LD_PRELOAD; run a plain copy of it with the "
		    "privileges that it needs, or add -d " FRONT_END " to its EAL options",
		    path, reason);
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return;
	if (!is_native(&header))
		die(EXIT_SETUP,
		    "%s is for another architecture; use an mlxring that is built for it", path);
	/* A static program without DPDK passes, since it may start a dynamic one. */
	if (has_eal_inside(path))
		die(EXIT_SETUP, STATIC_DPDK, path);
}
