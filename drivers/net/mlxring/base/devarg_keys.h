/* SPDX-License-Identifier: BSD-3-Clause */

/* The keys that devargs can have: the driver's own, and those of net_mlx5 and net_mlx4. */

#ifndef MX_DEVARG_KEYS_H
#define MX_DEVARG_KEYS_H

#include "devargs.h"

#define MX_MAX_DEVARG_NAME 32

/* What the driver makes of one key with its value. */
enum mx_verdict {
	MX_ABSENT,
	MX_FOLLOWED,
	MX_IGNORED, /* the value only tunes a stock driver, or restates its default */
	MX_LACKING, /* the value asks for something that only a stock driver has */
	MX_BAD_VALUE,
	MX_AMBIGUOUS, /* a word that means 1 here, and 0 to the stock drivers */
};

struct mx_devarg {
	const char *name;
	const char *form;
	const char *expected; /* what the message about a bad value asks for */
	const char *lacking; /* what a value with the verdict MX_LACKING asks for */
	enum mx_verdict (*read)(const struct mx_devarg *key, const char *value, enum mx_bus bus,
				struct mx_devargs *args);
	/* The key's field in struct mx_devargs. The size is 0 if it has none. */
	size_t offset;
	size_t size;
	/* A number is valid from least to most. With lacking, the driver serves only a part. */
	long least;
	long most;
	long least_served;
	long most_served;
	bool is_switch; /* words such as on and off are values too */
	bool is_own; /* the stock drivers do not know the key */
	bool selects_adapter;
};

/* This ends with a row that has no name. */
extern const struct mx_devarg mx_devarg_keys[];

/* Both take a name in any letter case, and return NULL if no key fits. */
const struct mx_devarg *mx_devarg_named(const char *name);
const struct mx_devarg *mx_devarg_nearest(const char *name, enum mx_bus bus);

#endif
