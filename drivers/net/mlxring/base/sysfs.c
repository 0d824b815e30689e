/* SPDX-License-Identifier: BSD-3-Clause */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "sysfs.h"

bool
mx_device_text(const struct ibv_device *device, const char *name, const char *prefix, char *value,
	       size_t size)
{
	char text[PATH_MAX];
	bool found = false;
	FILE *file;

	snprintf(text, sizeof(text), "%s/device/%s", device->ibdev_path, name);
	file = fopen(text, "re");
	if (file == NULL)
		return false;
	while (!found && fgets(text, sizeof(text), file) != NULL) {
		text[strcspn(text, "\n")] = '\0';
		found = strncmp(text, prefix, strlen(prefix)) == 0;
	}
	if (found)
		rte_strlcpy(value, text + strlen(prefix), size);
	fclose(file);
	return found;
}

int
mx_device_number(const struct ibv_device *device, const char *name, int absent)
{
	char value[32];

	if (!mx_device_text(device, name, "", value, sizeof(value)))
		return absent;
	return strtol(value, NULL, 0);
}
