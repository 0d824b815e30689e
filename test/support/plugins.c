/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * EAL loads every driver in its plugin folder, and has no option against that. With the 190 that
 * Debian installs, this takes longer than most tests do. So the test programs hide the drivers
 * that no test uses when EAL lists the folder. EAL's option -d still loads any of them.
 */

#include <dirent.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static const char *const used_plugins[] = {
	"librte_bus_pci.",	 "librte_bus_vdev.", "librte_mempool_ring.",
	"librte_mempool_stack.", "librte_net_bond.", "librte_net_mlx4.",
	"librte_net_mlx5.",	 "librte_net_null.", "librte_net_ring.",
};

static bool
starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool
is_unused_plugin(const char *file)
{
	for (size_t i = 0; i < sizeof(used_plugins) / sizeof(used_plugins[0]); i++)
		if (starts_with(file, used_plugins[i]))
			return false;
	return starts_with(file, "librte_");
}

struct dirent64 *
readdir64(DIR *folder)
{
	struct dirent64 *(*next)(DIR *) = dlsym(RTLD_NEXT, "readdir64");
	struct dirent64 *entry;

	do
		entry = next(folder);
	while (entry != NULL && is_unused_plugin(entry->d_name));
	return entry;
}
