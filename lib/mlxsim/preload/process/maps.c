/* SPDX-License-Identifier: BSD-3-Clause */

#include "maps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

bool
maps_next(FILE *maps, struct mapping *mapping)
{
	unsigned int major = 0, minor = 0;
	char *line = NULL, mode[5] = "";
	uintmax_t inode = 0;
	size_t size = 0;
	int fields = 0;

	mapping->name[0] = '\0';
	if (getline(&line, &size, maps) > 0)
		fields =
			sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNx64 " %x:%x %ju %63[^\n]",
			       &mapping->start, &mapping->end, mode, &mapping->offset, &major,
			       &minor, &inode, mapping->name);
	free(line);
	mapping->readable = mode[0] == 'r';
	mapping->writable = mode[1] == 'w';
	mapping->device = makedev(major, minor);
	mapping->inode = inode;
	return fields >= 7; /* Anonymous memory has no name. */
}
