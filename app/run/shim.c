/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The library that mlxring-run preloads. It needs only libc, and loads the PCI front end into a
 * process when that process starts the right EAL.
 *
 * Preloading the front end itself would bring DPDK into every shell that the command starts, and
 * a second EAL into a program that has another one, which then aborts.
 *
 * Just before EAL loads its drivers, it calls dlopen() with its own library's name and RTLD_NOLOAD,
 * to learn whether it is shared or static. The shim watches for that call, because it is made
 * however EAL entered the process: even a static EAL with hidden symbols, in a plugin, makes it.
 */

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <syslog.h>
#include <unistd.h>

#include "run.h"

#define EAL_PREFIX "librte_eal.so."

typedef void *dlopen_fn(const char *name, int flags);

/* Whether this process has been given the front end, or told why not. */
static atomic_bool settled;

static dlopen_fn *
next_dlopen(void)
{
	/* Another library's constructor may call dlopen() before the shim's constructor has run. */
	static _Atomic(dlopen_fn *) next;

	if (next == NULL)
		next = (dlopen_fn *)dlsym(RTLD_NEXT, "dlopen");
	return next;
}

/* A daemon has closed its standard error, or pointed it at /dev/null. */
static bool
stderr_is_unread(void)
{
	struct stat file;

	return fstat(STDERR_FILENO, &file) < 0 ||
	       (S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3));
}

/*
 * Says why this process gets no front end. The command itself then stops. A process that the
 * command started may have nothing to do with the adapters, so it stops only with --strict.
 */
__attribute__((format(printf, 1, 2))) static void
refuse(const char *format, ...)
{
	const char *command = getenv(ENV_PID);
	const bool stop =
		is_set(ENV_STRICT) || (command != NULL && strtol(command, NULL, 10) == getpid());
	const char *outcome = stop ? "" : ". It goes on with its own drivers";
	char reason[2 * PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (stderr_is_unread())
		syslog(LOG_ERR, TOOL ": %s%s", reason, outcome);
	else
		dprintf(STDERR_FILENO, TOOL ": %s%s\n", reason, outcome);
	if (stop)
		_exit(EXIT_SETUP);
}

static int
note_eal(struct dl_phdr_info *object, size_t size __attribute__((unused)), void *path)
{
	if (strncmp(basename(object->dlpi_name), EAL_PREFIX, strlen(EAL_PREFIX)) != 0)
		return 0;
	*(const char **)path = object->dlpi_name;
	return 1;
}

/* Returns the path of the shared EAL in this process, or NULL. */
static const char *
shared_eal(void)
{
	const char *path = NULL;

	dl_iterate_phdr(note_eal, &path);
	return path;
}

/*
 * The library's name is not enough to go by: the three releases of a year share one, and differ in
 * their interface to drivers.
 */
static bool
check_release(const char *eal)
{
	void *handle = next_dlopen()(eal, RTLD_LAZY | RTLD_NOLOAD);
	const char *(*rte_version)(void) = NULL;
	const char *release;
	bool right;

	if (handle != NULL)
		rte_version = (const char *(*)(void))dlsym(handle, "rte_version");
	/* Older releases have that function only inline. */
	release = rte_version != NULL ? rte_version() : "another DPDK";
	right = strstr(release, " " DPDK_RELEASE ".") != NULL;
	if (!right)
		refuse("%s uses %s (%s), but this mlxring is for DPDK " DPDK_RELEASE
		       "; build mlxring with PKG_CONFIG_PATH set to the program's DPDK",
		       program_invocation_name, release, eal);
	if (handle != NULL)
		dlclose(handle);
	return right;
}

static void
load_front_end(void)
{
	char path[2 * PATH_MAX];
	Dl_info shim;
	int folder;

	dladdr(&settled, &shim);
	folder = basename(shim.dli_fname) - shim.dli_fname;
	snprintf(path, sizeof(path), "%.*s" FRONT_END_BUILT "/" FRONT_END, folder, shim.dli_fname);
	if (access(path, F_OK) < 0)
		snprintf(path, sizeof(path), "%.*s../" FRONT_END, folder, shim.dli_fname);
	if (next_dlopen()(path, RTLD_NOW) == NULL)
		refuse("%s cannot load the driver: %s; install what is missing, where the "
		       "program's "
		       "user can read it",
		       program_invocation_name, dlerror());
}

/* Serves a process that has an EAL. If that EAL is static, holder names the file that has it. */
static void
settle(const char *holder)
{
	const char *eal = shared_eal();

	if (atomic_exchange(&settled, true))
		return;
	if (eal == NULL)
		refuse(STATIC_DPDK, *holder != '\0' ? holder : program_invocation_name);
	else if (check_release(eal))
		load_front_end();
}

/* Returns the path of the library that holds some code, or "" if the program itself does. */
__attribute__((noinline)) static const char *
holder_of(const void *code)
{
	struct link_map *object;
	Dl_info info;

	return dladdr1(code, &info, (void **)&object, RTLD_DL_LINKMAP) != 0 ? object->l_name : "";
}

/* EAL asks for a name such as librte_eal.so.23.0, where a program would give just the soname. */
static bool
is_eals_question(const char *name, int flags)
{
	return (flags & RTLD_NOLOAD) && strncmp(name, EAL_PREFIX, strlen(EAL_PREFIX)) == 0 &&
	       strchr(name + strlen(EAL_PREFIX), '.') != NULL;
}

/* With RTLD_DEEPBIND, a plugin's EAL calls libc's dlopen() directly, so the shim acts at once. */
static void *
open_deeply_bound(const char *path, int flags)
{
	void *plugin = next_dlopen()(path, flags);

	if (plugin != NULL && !settled && (shared_eal() != NULL || has_eal_inside(path)))
		settle(path);
	return plugin;
}

__attribute__((visibility("default"))) void *
dlopen(const char *name, int flags)
{
	if (name != NULL) {
		if (is_eals_question(name, flags))
			settle(holder_of(__builtin_return_address(0)));
		else if ((flags & RTLD_DEEPBIND) && strchr(name, '/') && !strchr(name, '$'))
			return open_deeply_bound(name, flags);
	}
	/*
	 * This must compile to a jump. libc takes the search path and $ORIGIN from the file that
	 * its return address lies in, and that has to remain the caller's.
	 */
	return next_dlopen()(name, flags);
}

/*
 * A program that links another release is told before it does anything. That also covers releases
 * before 20.11, whose EAL does not make the call that the shim watches for.
 */
__attribute__((constructor)) static void
check_at_start(void)
{
	const char *eal = shared_eal();

	if (eal != NULL && !settled && !check_release(eal))
		settled = true;
}
