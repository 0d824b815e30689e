/* SPDX-License-Identifier: BSD-3-Clause */

#include "config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct nic_model models[] = {
	{"cx5", FAMILY_MLX5, "mlx5", 1, 0x1017, {16, 35, 2000}, "MLXSIM_CX5"},
};

static bool
word_is(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && memcmp(word, name, length) == 0;
}

/* Takes one adapter, which ends at a space or with the text. */
static const char *
parse_nic(struct nic_config *nic, const char *text)
{
	size_t length = strcspn(text, ", ");

	*nic = (struct nic_config){.port_count = 1, .empw = true, .compression = true};
	for (size_t i = 0; i < sizeof(models) / sizeof(models[0]); i++)
		if (word_is(text, length, models[i].name))
			nic->model = &models[i];
	if (nic->model == NULL)
		return "this adapter is not modelled; use cx5";
	nic->pci_device = nic->model->pci_device;
	for (text += length; *text == ','; text += length) {
		length = strcspn(++text, ", ");
		if (word_is(text, length, "no-empw"))
			nic->empw = false;
		else if (word_is(text, length, "no-compression"))
			nic->compression = false;
		else if (word_is(text, length, "inline-l2"))
			nic->inline_l2 = true;
		else
			return "unknown sub-option; use no-empw, no-compression or inline-l2";
	}
	return NULL;
}

const char *
config_add_nic(struct config *config, const char *text)
{
	for (text += strspn(text, " ");; text += strspn(text, " ")) {
		struct nic_config *nic = &config->nics[config->nic_count];
		const char *error;

		if (config->nic_count == MAX_NICS)
			return "too many adapters; use at most 8";
		error = parse_nic(nic, text);
		if (error != NULL)
			return error;
		nic->first_port = config->port_count;
		for (unsigned int number = 1; number <= nic->port_count; number++)
			config->ports[config->port_count++] =
				(struct port_config){config->nic_count, number};
		config->nic_count++;
		text += strcspn(text, " ");
		if (*text == '\0')
			return NULL;
	}
}

const char *
config_set_wire(struct config *config, const char *text)
{
	if (strcmp(text, "loop") == 0)
		config->wire = WIRE_LOOP;
	else if (strcmp(text, "pair") == 0)
		config->wire = WIRE_PAIR;
	else
		return "this wire is not modelled; use loop or pair";
	return NULL;
}

const char *
config_set_compress(struct config *config, const char *text)
{
	if (strcmp(text, "off") == 0)
		config->compress = COMPRESS_OFF;
	else if (strcmp(text, "mixed") == 0)
		config->compress = COMPRESS_MIXED;
	else if (strcmp(text, "full") == 0)
		config->compress = COMPRESS_FULL;
	else
		return "unknown mode; use off, mixed or full";
	return NULL;
}

const char *
config_set_srq_order(struct config *config, const char *text)
{
	if (strcmp(text, "in-order") == 0)
		config->srq_order = SRQ_IN_ORDER;
	else if (strcmp(text, "reversed") == 0)
		config->srq_order = SRQ_REVERSED;
	else if (strcmp(text, "random") == 0)
		config->srq_order = SRQ_RANDOM;
	else
		return "unknown order; use in-order, reversed or random";
	return NULL;
}

const char *
config_check(const struct config *config)
{
	if (config->wire == WIRE_PAIR && config->port_count % 2 != 0)
		return "--wire pair needs an even number of ports; give --nic once for each "
		       "adapter";
	return NULL;
}

const char *
config_from_environment(struct config *config)
{
	const char *nics = getenv(ENV_NICS);
	const char *wire = getenv(ENV_WIRE);
	const char *compress = getenv(ENV_COMPRESS);
	const char *srq_order = getenv(ENV_SRQ_ORDER);
	const char *error;

	if (nics == NULL || wire == NULL || compress == NULL || srq_order == NULL)
		return "its settings are missing from the environment";
	config->stepped = getenv(ENV_STEP) != NULL;
	error = config_add_nic(config, nics);
	if (error == NULL)
		error = config_set_wire(config, wire);
	if (error == NULL)
		error = config_set_compress(config, compress);
	if (error == NULL)
		error = config_set_srq_order(config, srq_order);
	return error != NULL ? error : config_check(config);
}

void
port_netdev(struct port_config port, const char *prefix, char name[NETDEV_NAME_SIZE])
{
	if (port.number == 1)
		snprintf(name, NETDEV_NAME_SIZE, "%s%u", prefix, port.nic);
	else
		snprintf(name, NETDEV_NAME_SIZE, "%s%up%u", prefix, port.nic, port.number);
}

void
port_mac(struct port_config port, uint8_t mac[6])
{
	memcpy(mac, (uint8_t[]){0x02, 0, 0, port.number - 1, 0x5e, port.nic}, 6);
}

uint64_t
nic_guid(unsigned int index)
{
	return UINT64_C(0x020000fffe005e00) | index;
}
