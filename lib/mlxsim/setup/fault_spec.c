/* SPDX-License-Identifier: BSD-3-Clause */

#include "fault_spec.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/syndrome.h"
#include "config.h"

#define KIND(name) (1U << FAULT_##name)
#define EVERY_KIND ((1U << FAULT_KINDS) - 1)
#define CQE_ERRORS (KIND(RX_ERROR) | KIND(TX_ERROR))
#define QUEUE_ERRORS (KIND(RX_QUEUE_ERROR) | KIND(TX_QUEUE_ERROR))
#define TRIGGERED (QUEUE_ERRORS | KIND(STALL) | KIND(LINK_FLAP) | KIND(REMOVE))
#define LASTING (KIND(DELAY) | KIND(REORDER) | KIND(STALL) | KIND(LINK_FLAP))
#define AT(member) offsetof(struct fault_spec, member)
#define MAX_NUMBER INT64_MAX

/* A word that a key accepts as its value. A table of words ends with a NULL name. */
struct word {
	const char *name;
	uint64_t value;
};

/* A key takes one of its words, or a number if max is not 0. A key with neither takes no value. */
struct key {
	const char *name;
	unsigned int kinds;
	size_t offset;
	uint64_t min, max;
	const struct word *words;
};

/* kinds[], classes[] and parts[] are in the order of their enums, which index them. */
static const struct word kinds[] = {
	{"command", FAULT_COMMAND},
	{"rx-error", FAULT_RX_ERROR},
	{"tx-error", FAULT_TX_ERROR},
	{"rx-queue-error", FAULT_RX_QUEUE_ERROR},
	{"tx-queue-error", FAULT_TX_QUEUE_ERROR},
	{"delay", FAULT_DELAY},
	{"reorder", FAULT_REORDER},
	{"corrupt", FAULT_CORRUPT},
	{"stall", FAULT_STALL},
	{"link-flap", FAULT_LINK_FLAP},
	{"remove", FAULT_REMOVE},
	{0},
};

static const struct word counts[] = {{"all", MAX_NUMBER}, {0}};
static const struct word sides[] = {{"rx", SIDE_RX}, {"tx", SIDE_TX}, {0}};
static const struct word triggers[] = {
	{"pass", ON_PASS}, {"frame", ON_FRAME}, {"command", ON_COMMAND}, {0}};
static const struct word syndromes[] = {{"length", SYNDROME_LENGTH},
					{"operation", SYNDROME_OPERATION},
					{"protection", SYNDROME_PROTECTION},
					{"flushed", SYNDROME_FLUSHED},
					{0}};
static const struct word classes[] = {
	{"registration", COMMAND_REGISTRATION},
	{"create", COMMAND_CREATE},
	{"modify", COMMAND_MODIFY},
	{"query", COMMAND_QUERY},
	{"destroy", COMMAND_DESTROY},
	{0},
};
static const struct word errors[] = {
	{"EAGAIN", EAGAIN},
	{"EBUSY", EBUSY},
	{"EFAULT", EFAULT},
	{"EINVAL", EINVAL},
	{"EIO", EIO},
	{"ENOMEM", ENOMEM},
	{"EPERM", EPERM},
	{"ETIMEDOUT", ETIMEDOUT},
	{0},
};
static const struct word parts[] = {
	{"bytes", PART_BYTES},
	{"length", PART_LENGTH},
	{"count", PART_COUNT},
	{"index", PART_INDEX},
	{"opcode", PART_OPCODE},
	{"format", PART_FORMAT},
	{"owner", PART_OWNER},
	{"queue", PART_QUEUE},
	{"strides", PART_STRIDES},
	{"any", PART_ANY},
	{0},
};

static const struct key keys[] = {
	{"nic", EVERY_KIND, AT(nic), 0, MAX_NICS - 1, NULL},
	{"at", EVERY_KIND, AT(at), 1, MAX_NUMBER, NULL},
	{"count", EVERY_KIND, AT(count), 0, MAX_NUMBER, counts},
	{"every", EVERY_KIND, AT(every), 1, MAX_NUMBER, NULL},
	{"rate", EVERY_KIND, AT(rate), 1, MAX_NUMBER, NULL},
	{"queue", CQE_ERRORS | QUEUE_ERRORS, AT(queue), 0, UINT16_MAX, NULL},
	{"only", KIND(COMMAND), AT(only), 0, 0, classes},
	{"spare-destroys", KIND(COMMAND), AT(spare_destroys), 0, 0, NULL},
	{"errno", KIND(COMMAND), AT(error), 1, EHWPOISON, errors},
	{"status", KIND(COMMAND), AT(status), 1, UINT8_MAX, NULL},
	{"syndrome", CQE_ERRORS, AT(syndrome), 1, UINT8_MAX, syndromes},
	{"compressed", KIND(RX_ERROR) | KIND(RX_QUEUE_ERROR), AT(compressed), 0, 0, NULL},
	{"field", KIND(CORRUPT), AT(field), 0, 0, parts},
	{"value", KIND(CORRUPT), AT(value), 0, UINT32_MAX, NULL},
	{"side", KIND(CORRUPT) | KIND(DELAY), AT(side), 0, 0, sides},
	{"on", TRIGGERED, AT(on), 0, 0, triggers},
	{"passes", LASTING, AT(passes), 1, UINT32_MAX, NULL},
	{"ms", LASTING, AT(ms), 1, UINT32_MAX, NULL},
	{"port", KIND(LINK_FLAP), AT(port), 1, MAX_NIC_PORTS, NULL},
	{0},
};

static char complaint[256];

static const char *complain(const char *format, ...) PRINTF(1);

/* Appends to the error message, and returns the whole message. */
static const char *
complain(const char *format, ...)
{
	const size_t used = strlen(complaint);
	va_list args;

	va_start(args, format);
	vsnprintf(complaint + used, sizeof(complaint) - used, format, args);
	va_end(args);
	return complaint;
}

static const char *
list_words(const struct word *words)
{
	for (const struct word *word = words; word->name != NULL; word++)
		complain("%s%s", word == words ? "" : word[1].name ? ", " : " or ", word->name);
	return complaint;
}

static bool
read_word(const struct word *words, const char *text, size_t length, uint64_t *value)
{
	for (; words != NULL && words->name != NULL; words++) {
		if (word_is(text, length, words->name)) {
			*value = words->value;
			return true;
		}
	}
	return false;
}

static bool
read_number(const char *text, size_t length, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)*text) && errno == 0 && end == text + length;
}

/* The text is what follows the key's name. */
static const char *
parse_value(const struct key *key, const char *text, uint64_t *value)
{
	const size_t length = *text == '=' ? strcspn(text + 1, ", ") : 0;

	if (key->max == 0 && key->words == NULL) {
		*value = true;
		return *text == '=' ? complain("%s takes no value", key->name) : NULL;
	}
	if (length > 0 && read_word(key->words, text + 1, length, value))
		return NULL;
	if (length > 0 && key->max > 0 && read_number(text + 1, length, value) &&
	    *value >= key->min && *value <= key->max)
		return NULL;
	complain("%s must be ", key->name);
	if (key->words != NULL)
		list_words(key->words);
	if (key->max > 0)
		complain("%sa number from %" PRIu64, key->words != NULL ? ", or " : "", key->min);
	if (key->max > 0 && key->max < MAX_NUMBER)
		complain(" to %" PRIu64, key->max);
	return complaint;
}

static uint64_t *
member(struct fault_spec *spec, const struct key *key)
{
	return (uint64_t *)((char *)spec + key->offset);
}

static const char *
parse_key(struct fault_spec *spec, const char *text)
{
	const size_t length = strcspn(text, "=, ");
	const struct key *key;

	for (key = keys; key->name != NULL; key++) {
		if (!(key->kinds & 1U << spec->kind) || !word_is(text, length, key->name))
			continue;
		if (*member(spec, key) != UNSET)
			return complain("%s is given twice", key->name);
		return parse_value(key, text + length, member(spec, key));
	}
	complain("%s has no key \"%.*s\"; use ", fault_name(spec->kind),
		 length < 32 ? (int)length : 32, text);
	for (key = keys; key->name != NULL; key++)
		if (key->kinds & 1U << spec->kind)
			complain("%s%s", key == keys ? "" : ", ", key->name);
	return complaint;
}

static void
default_to(uint64_t *value, uint64_t fallback)
{
	if (*value == UNSET)
		*value = fallback;
}

static void
fill_defaults(struct fault_spec *spec)
{
	default_to(&spec->count, spec->every != UNSET || spec->rate != UNSET ? MAX_NUMBER : 1);
	default_to(&spec->nic, 0);
	default_to(&spec->at, 1);
	default_to(&spec->every, 1);
	default_to(&spec->rate, 1);
	default_to(&spec->spare_destroys, false);
	default_to(&spec->syndrome, SYNDROME_PROTECTION);
	default_to(&spec->compressed, false);
	default_to(&spec->field, PART_ANY);
	default_to(&spec->port, 1);
	if (TRIGGERED & 1U << spec->kind)
		default_to(&spec->on, ON_PASS);
}

static const char *
check(const struct fault_spec *spec, const struct config *config)
{
	const struct nic_config *nic = &config->nics[spec->nic];

	if (spec->nic >= config->nic_count)
		return "there is no such adapter; nic counts from 0";
	if (spec->port > nic->port_count)
		return "the adapter has no such port";
	if (spec->error != UNSET && spec->status != UNSET)
		return "give errno or status, not both";
	if (spec->passes != UNSET && spec->ms != UNSET)
		return "give passes or ms, not both";
	if (spec->only == COMMAND_DESTROY && spec->spare_destroys)
		return "only=destroy with spare-destroys leaves nothing to fail";
	if (spec->value != UNSET && (spec->field == PART_ANY || spec->field == PART_BYTES))
		return "value needs a field other than any or bytes";
	if (nic->model->family == FAMILY_MLX4 &&
	    (spec->status != UNSET || spec->compressed || spec->field == PART_COUNT ||
	     spec->field == PART_FORMAT || spec->field == PART_STRIDES))
		return "status, compressed, and the fields count, format and strides need an mlx5 "
		       "adapter";
	return NULL;
}

const char *
fault_parse(struct fault_spec *spec, const char *text, const struct config *config)
{
	size_t length = strcspn(text, ", ");
	uint64_t kind;

	complaint[0] = '\0';
	if (!read_word(kinds, text, length, &kind)) {
		complain("unknown fault; use ");
		return list_words(kinds);
	}
	spec->kind = kind;
	for (const struct key *key = keys; key->name != NULL; key++)
		*member(spec, key) = UNSET;
	for (text += length; *text == ','; text += length) {
		length = strcspn(++text, ", ");
		if (parse_key(spec, text) != NULL)
			return complaint;
	}
	if (*text != '\0')
		return "a fault has no spaces; separate its keys with commas";
	fill_defaults(spec);
	return check(spec, config);
}

const char *
seed_parse(uint64_t *seed, const char *text)
{
	return read_number(text, strlen(text), seed) ? NULL : "use a number from 0 to 2^64 - 1";
}

const char *
fault_name(enum fault_kind kind)
{
	return kinds[kind].name;
}

const char *
cqe_part_name(enum cqe_part part)
{
	return parts[part].name;
}

const char *command_class_name(enum command_class class)
{
	return classes[class].name;
}
