/* SPDX-License-Identifier: BSD-3-Clause */

/* The guest's first file system: its init, the modules that it loads, and the job. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kernel.h"

char *
find_guest_file(const char *name)
{
	return find_library(".", BIN_TO_LIB "/mlxsim", name);
}

static void
pad(FILE *archive)
{
	fwrite("\0\0\0", 1, -ftell(archive) & 3, archive);
}

/* The format is cpio's "newc". */
static void
add_entry(FILE *archive, const char *name, mode_t mode, const void *bytes, size_t length)
{
	const unsigned int fields[13] = {
		[1] = mode, [4] = 1, [6] = length, [11] = strlen(name) + 1};

	fputs("070701", archive);
	for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]); i++)
		fprintf(archive, "%08x", fields[i]);
	fwrite(name, 1, strlen(name) + 1, archive);
	pad(archive);
	fwrite(bytes, 1, length, archive);
	pad(archive);
}

static void
add_file(FILE *archive, const char *name, int folder, const char *path)
{
	const int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
	const off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
	void *bytes = size < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		die(EXIT_SETUP, "cannot read %s: %s", path, strerror(errno));
	add_entry(archive, name, S_IFREG | 0755, bytes, size);
	munmap(bytes, size);
	close(fd);
}

static void
add_modules(FILE *archive, const char *folder)
{
	char path[PATH_MAX];
	const struct dirent *entry;
	DIR *modules;

	snprintf(path, sizeof(path), "%s/" MODULE_FOLDER, folder);
	modules = opendir(path);
	if (modules == NULL)
		die(EXIT_SETUP, "cannot read %s: %s", path, strerror(errno));
	add_entry(archive, MODULE_FOLDER, S_IFDIR | 0755, "", 0);
	while ((entry = readdir(modules)) != NULL) {
		snprintf(path, sizeof(path), MODULE_FOLDER "/%s", entry->d_name);
		if (entry->d_name[0] != '.')
			add_file(archive, path, dirfd(modules), entry->d_name);
	}
	closedir(modules);
}

static void
put_strings(FILE *stream, char *const *strings)
{
	for (; *strings != NULL; strings++)
		fwrite(*strings, 1, strlen(*strings) + 1, stream);
}

static void
add_job(FILE *archive, const char *folder, const struct job *job, char **command)
{
	char link[PATH_MAX], modules[PATH_MAX], directory[PATH_MAX];
	struct utsname host;
	size_t length;
	char *bytes;
	FILE *stream = open_memstream(&bytes, &length);

	snprintf(link, sizeof(link), "%s/root", folder);
	if (stream == NULL || uname(&host) < 0 || realpath(link, modules) == NULL)
		die(EXIT_SETUP, "cannot describe the job: %s", strerror(errno));
	if (getcwd(directory, sizeof(directory)) == NULL)
		die(EXIT_SETUP, "the working directory has no path: %s; change to another one",
		    strerror(errno));
	fwrite(job, sizeof(*job), 1, stream);
	put_strings(stream, (char *[]){host.nodename, modules, directory, NULL});
	put_strings(stream, command);
	put_strings(stream, environ);
	if (fclose(stream) != 0)
		die(EXIT_SETUP, "cannot describe the job: %s", strerror(errno));
	add_entry(archive, JOB_FILE, S_IFREG | 0600, bytes, length);
	free(bytes);
}

void
initrd_write(const char *folder, const struct job *job, char **command)
{
	char *init = find_guest_file("guest-init");
	char path[PATH_MAX];
	FILE *archive;

	snprintf(path, sizeof(path), "%s/initrd", folder);
	archive = fopen(path, "we");
	if (archive != NULL) {
		add_file(archive, "init", AT_FDCWD, init);
		add_modules(archive, folder);
		add_job(archive, folder, job, command);
		add_entry(archive, "TRAILER!!!", 0, "", 0);
	}
	if (archive == NULL || ferror(archive) || fclose(archive) != 0)
		die(EXIT_SETUP, "cannot write %s: %s; set TMPDIR to another folder", path,
		    strerror(errno));
	free(init);
}
