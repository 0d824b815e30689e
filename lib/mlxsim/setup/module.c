/* SPDX-License-Identifier: BSD-3-Clause */

#include "module.h"

#include <stdio.h>
#include <string.h>

#define NAME_SIZE 16
#define CMIS_FLAT_MEMORY 0x80 /* Like a passive cable, it has no pages for monitoring. */
#define USER_AREA 384
#define USER_AREA_SIZE 120

/* Slowest first. The places of the names are those of SFF-8472, SFF-8436, SFF-8636 and CMIS. */
static const struct layout {
	unsigned int max_speed;
	enum module_kind kind;
	uint8_t second_byte;
	unsigned int size, vendor, part, serial;
} layouts[] = {
	{25000, MODULE_SFP, 0x04, 512, 20, 40, 68},
	{40000, MODULE_QSFP_PLUS, 0x00, 640, 148, 168, 196},
	{200000, MODULE_QSFP28, 0x08, 640, 148, 168, 196},
	{UINT_MAX, MODULE_CMIS, 0x50, 640, 129, 148, 166},
};

static void
put_name(uint8_t *field, const char *name)
{
	memcpy(memset(field, ' ', NAME_SIZE), name, strnlen(name, NAME_SIZE));
}

struct module
module_at(const struct config *config, unsigned int end)
{
	const struct nic_config *nic = &config->nics[config->ports[end].nic];
	const struct layout *layout = layouts;
	struct module module;
	char name[NAME_SIZE];

	while (nic->max_speed > layout->max_speed)
		layout++;
	module = (struct module){layout->kind, layout->size, {layout->kind, layout->second_byte}};
	if (layout->kind != MODULE_SFP)
		module.bytes[MODULE_HALF_PAGE] = layout->kind;
	if (layout->kind == MODULE_CMIS)
		module.bytes[2] = CMIS_FLAT_MEMORY;
	put_name(&module.bytes[layout->vendor], "MLXSIM");
	snprintf(name, sizeof(name), "CABLE-%uG", nic->max_speed / 1000);
	put_name(&module.bytes[layout->part], name);
	snprintf(name, sizeof(name), "END-%u", end);
	put_name(&module.bytes[layout->serial], name);
	for (unsigned int i = 0; i < USER_AREA_SIZE; i++)
		module.bytes[USER_AREA + i] = i + 1;
	return module;
}
