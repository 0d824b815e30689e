/* SPDX-License-Identifier: BSD-3-Clause */

#include "launch.h"

#include <assert.h>
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "build_facts.h"

#define DRIVER_LIBRARY "librte_net_mlxring.so"

void
command_append(struct command *command, ...)
{
	const char *word;
	va_list words;

	va_start(words, command);
	while ((word = va_arg(words, const char *)) != NULL) {
		assert(command->count < MAX_WORDS);
		command->words[command->count++] = word;
	}
	va_end(words);
}

static void
join(char path[PATH_MAX], const char *folder, const char *name)
{
	if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
		errx(EXIT_FAILURE, "the path of %s is too long", folder);
}

/* Looks in the file's build folder and then in its installed one, both seen from this program. */
static void
find_file(char path[PATH_MAX], const char *name, const char *built, const char *installed)
{
	const char *const places[] = {built, installed};
	char self[PATH_MAX], folder[PATH_MAX];

	if (realpath("/proc/self/exe", self) == NULL)
		err(EXIT_FAILURE, "cannot find this program's folder");
	*strrchr(self, '/') = '\0';
	for (size_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
		join(folder, self, places[i]);
		join(path, folder, name);
		if (access(path, R_OK) == 0)
			return;
	}
	errx(EXIT_FAILURE,
	     "%s is missing; run config/setup.sh or install again, and start this program "
	     "where that puts it",
	     path);
}

void
places_open(struct places *places, const char *worker)
{
	const char *temporary = getenv("TMPDIR");

	places->eal_option = NULL;
	find_file(places->mlxsim, "mlxsim", "../mlxsim", ".");
	find_file(places->worker, worker, ".", BIN_TO_WORKERS);
	find_file(places->driver_folder, DRIVER_LIBRARY, "../../drivers/net/mlxring", BIN_TO_LIB);
	*strrchr(places->driver_folder, '/') = '\0';
	/* The worker changes folder, so only an absolute path will do. */
	join(places->scratch, temporary != NULL && temporary[0] == '/' ? temporary : "/tmp",
	     "mlxring-bench.XXXXXX");
	if (mkdtemp(places->scratch) == NULL)
		err(EXIT_FAILURE, "cannot create %s", places->scratch);
}

void
places_close(const struct places *places)
{
	DIR *folder = opendir(places->scratch);
	const struct dirent *entry;

	if (folder == NULL)
		return;
	while ((entry = readdir(folder)) != NULL)
		if (entry->d_name[0] != '.')
			unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
	rmdir(places->scratch);
}

/* NULL after saying why. */
static FILE *
open_scratch(const struct places *places, const char *name)
{
	char path[PATH_MAX];
	FILE *file;

	join(path, places->scratch, name);
	file = fopen(path, "rb");
	if (file == NULL)
		warn("cannot read %s", path);
	return file;
}

static void
show_log(const struct places *places)
{
	FILE *log = open_scratch(places, "log");
	int byte;

	if (log == NULL)
		return;
	while ((byte = fgetc(log)) != EOF)
		fputc(byte, stderr);
	fclose(log);
}

static _Noreturn void
exec_worker(const struct places *places, const struct command *command)
{
	const char *inherited = getenv("LD_LIBRARY_PATH");
	char *search_path;
	int log;

	/* EAL refuses a -d path below a world-writable folder, but takes a bare name. */
	if (asprintf(&search_path, "%s%s%s", places->driver_folder, inherited != NULL ? ":" : "",
		     inherited != NULL ? inherited : "") < 0 ||
	    setenv("LD_LIBRARY_PATH", search_path, 1) != 0 || chdir(places->scratch) != 0)
		err(EXIT_FAILURE, "cannot prepare the worker");
	log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (log < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
		err(EXIT_FAILURE, "cannot create the worker's log");
	execv(command->words[0], (char *const *)command->words);
	err(EXIT_FAILURE, "cannot run %s", command->words[0]);
}

int
read_output(const struct places *places, void *output, size_t size)
{
	FILE *file = open_scratch(places, "output");
	bool complete;

	if (file == NULL)
		return -1;
	complete = fread(output, size, 1, file) == 1 && fgetc(file) == EOF;
	fclose(file);
	if (!complete)
		warnx("the worker's output has the wrong size; run config/setup.sh to rebuild it");
	return complete ? 0 : -1;
}

void
command_append_callgrind(struct command *model)
{
	/* Valgrind runs and counts a string instruction once for each byte, so keep memset() off
	 * it. */
	command_append(model, "env", "GLIBC_TUNABLES=glibc.cpu.x86_rep_stosb_threshold=0x7fffffff",
		       NULL);
	command_append(model, "valgrind", "--tool=callgrind", "--instr-atstart=no",
		       "--collect-atstart=no", "--toggle-collect=counted_*",
		       "--callgrind-out-file=callgrind", NULL);
}

uint64_t
read_dump(const struct places *places, unsigned int number)
{
	static const char key[] = "totals: ";
	uint64_t instructions = 0;
	char name[32], *line = NULL;
	size_t size = 0;
	FILE *dump;

	snprintf(name, sizeof(name), "callgrind.%u", number);
	dump = open_scratch(places, name);
	if (dump == NULL)
		return 0;
	while (getline(&line, &size, dump) > 0)
		if (strncmp(line, key, strlen(key)) == 0)
			instructions = strtoull(line + strlen(key), NULL, 10);
	free(line);
	fclose(dump);
	if (instructions == 0)
		warnx("callgrind counted nothing; the worker must not be stripped");
	return instructions;
}

static void
append_all(struct command *command, const struct command *more)
{
	for (unsigned int i = 0; i < more->count; i++)
		command_append(command, more->words[i], NULL);
}

int
launch(const struct places *places, const struct command *model, const struct command *arguments)
{
	struct command command = {0};
	char lcores[16];
	int status;
	pid_t child;

	snprintf(lcores, sizeof(lcores), "0@%d", sched_getcpu());
	command_append(&command, places->mlxsim, "--wire", "loop", "--step", NULL);
	append_all(&command, model);
	/* The allow list names no device: it keeps EAL from probing any before the worker does. */
	command_append(&command, places->worker, "--lcores", lcores, "--no-huge", "--no-shconf",
		       "-m", "512", "--no-telemetry", "-a", "0000:00:00.0", "-d", DRIVER_LIBRARY,
		       places->eal_option, NULL);
	command_append(&command, "--", NULL);
	append_all(&command, arguments);
	command_append(&command, "output", NULL);

	child = fork();
	if (child == 0)
		exec_worker(places, &command);
	if (child < 0 || waitpid(child, &status, 0) < 0) {
		warn("cannot run the worker");
		return -1;
	}
	if (status == 0)
		return 0;
	show_log(places);
	return -1;
}

int
run_worker(const char *worker, const struct command *model, const struct command *arguments,
	   void *output, size_t size)
{
	struct places places;
	int ret;

	places_open(&places, worker);
	ret = launch(&places, model, arguments);
	if (ret == 0)
		ret = read_output(&places, output, size);
	places_close(&places);
	return ret;
}
