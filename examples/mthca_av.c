/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses a destination, and writes it as a libmthca address vector. */

#include "mthca_av.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define GLOBAL_ROUTE 0x80
#define MESSAGES_OF_2_KIB 0x30

#define REFUSE(...) (warnx(__VA_ARGS__), -EINVAL)

/* The fields from TCLASS on belong to a global route. */
enum field {
	PORT,
	PD,
	DLID,
	PATH_BITS,
	RATE,
	SL,
	TCLASS,
	FLOW,
	HOPS,
	SGID,
	GIDS,
	FIELDS,
};

/* Each field's range is checked, since a value that is too large would spill into its neighbour. */
static const struct {
	const char *name;
	uint32_t min, max, usual;
} fields[FIELDS] = {
	[PORT] = {"port", 1, 2, 1},	   [PD] = {"pd", 0, 0xffffff, 0},
	[DLID] = {"dlid", 1, 0xffff, 0},   [PATH_BITS] = {"path_bits", 0, 0x7f, 0},
	[RATE] = {"rate", 0, 15, 0},	   [SL] = {"sl", 0, 15, 0},
	[TCLASS] = {"tclass", 0, 0xff, 0}, [FLOW] = {"flow", 0, 0xfffff, 0},
	[HOPS] = {"hops", 0, 0xff, 0},	   [SGID] = {"sgid", 0, 0xff, 0},
	[GIDS] = {"gids", 1, 256, 32}, /* the length of each port's GID table */
};

struct destination {
	uint32_t values[FIELDS];
	const char *global_field; /* one that was given, if any */
	bool global;
	uint8_t dgid[16];
};

static int
parse_field(const char *name, const char *text, struct destination *to)
{
	unsigned long long value;
	enum field f = 0;
	char *end;

	if (strcmp(name, "dgid") == 0) {
		to->global = inet_pton(AF_INET6, text, to->dgid) == 1;
		return to->global ? 0 : REFUSE("bad dgid \"%s\"; write it like fe80::1", text);
	}
	while (f < FIELDS && strcmp(name, fields[f].name) != 0)
		f++;
	if (f == FIELDS)
		return REFUSE(
			"unknown field \"%s\"; give port, pd, dlid, path_bits, rate, sl, dgid, "
			"tclass, flow, hops, sgid or gids",
			name);
	value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
	if (!isdigit((unsigned char)text[0]) || *end != '\0' || value < fields[f].min ||
	    value > fields[f].max)
		return REFUSE("bad %s \"%s\"; give a number from %u to %u", name, text,
			      fields[f].min, fields[f].max);
	to->values[f] = value;
	if (f >= TCLASS)
		to->global_field = name;
	return 0;
}

/* The ports' GID tables follow each other. */
static uint32_t
gid_index(const uint32_t *values)
{
	return (values[PORT] - 1) * values[GIDS] + values[SGID];
}

static int
parse(char *text, struct destination *to)
{
	const uint32_t *v = to->values;

	for (enum field f = 0; f < FIELDS; f++)
		to->values[f] = fields[f].usual;
	while (text != NULL) {
		char *value = strsep(&text, ",");
		const char *name = strsep(&value, "=");

		if (parse_field(name, value != NULL ? value : "", to) < 0)
			return -EINVAL;
	}
	if (v[DLID] == 0)
		return REFUSE("a destination lacks its LID; give dlid");
	if (to->global_field != NULL && !to->global)
		return REFUSE("%s belongs to a global route; give dgid too", to->global_field);
	if (v[SGID] >= v[GIDS])
		return REFUSE("sgid %u is outside a table of %u GIDs; lower it, or give gids",
			      v[SGID], v[GIDS]);
	if (gid_index(v) > UINT8_MAX)
		return REFUSE("GID %u of port %u has index %u, beyond 255; lower sgid or gids",
			      v[SGID], v[PORT], gid_index(v));
	return 0;
}

int
mthca_av_build(char *text, struct mthca_av *av)
{
	struct destination to = {0};
	const uint32_t *v = to.values;

	if (parse(text, &to) < 0)
		return -EINVAL;
	*av = (struct mthca_av){
		.port_and_pd = rte_cpu_to_be_32(v[PORT] << 24 | v[PD]),
		.global_and_path_bits = (to.global ? GLOBAL_ROUTE : 0) | v[PATH_BITS],
		.dlid = rte_cpu_to_be_16(v[DLID]),
		.gid_index = to.global ? gid_index(v) : 0,
		.message_size_and_rate = MESSAGES_OF_2_KIB | v[RATE],
		.hop_limit = v[HOPS],
		.sl_class_and_flow = rte_cpu_to_be_32(v[SL] << 28 | v[TCLASS] << 20 | v[FLOW]),
	};
	if (to.global)
		memcpy(av->dgid, to.dgid, sizeof(av->dgid));
	else
		av->dgid[15] = 2; /* libmthca's workaround for the Arbel chip */
	return 0;
}
