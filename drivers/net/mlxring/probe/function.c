/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <rte_devargs.h>

#include "checks.h"
#include "discover.h"
#include "ethdev/processes.h"
#include "function.h"

#define STOCK_NAME_VARIABLE "MLXRING_STOCK_NAME"
#define STRICT_VARIABLE "MLXRING_STRICT"

/* A ConnectX-3 can have two ports on one function. Later adapters have one. */
#define MOST_PORTS 2u

struct function {
	struct rte_device *device;
	struct mx_devargs args;
	struct mx_location location;
	struct ibv_device **verbs_devices;
};

/*
 * A tsearch() tree of the devices that this driver has taken. A device stays in it after its ports
 * have been closed, until it is removed.
 */
static void *served;

static int
compare_addresses(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Returns 1, 0 or -EINVAL. */
static int
read_switch(const char *variable)
{
	const char *text = getenv(variable);

	if (text == NULL || strcmp(text, "") == 0 || strcmp(text, "0") == 0)
		return 0;
	if (strcmp(text, "1") == 0)
		return 1;
	return MX_FAIL(EINVAL, "%s is \"%s\"; set it to 0 or 1", variable, text);
}

bool
mx_wants_stock_name(void)
{
	const char *text = getenv(STOCK_NAME_VARIABLE);

	return text != NULL && strcmp(text, "1") == 0;
}

/* The name that the stock driver gives the port. */
static void
name_port(const struct function *function, unsigned int port, char name[RTE_ETH_NAME_MAX_LEN])
{
	if (function->location.family->id == MLXRING_MLX4)
		snprintf(name, RTE_ETH_NAME_MAX_LEN, "%.32s port %u",
			 function->location.device->name, port);
	else
		rte_strlcpy(name, function->device->name, RTE_ETH_NAME_MAX_LEN);
}

/* Returns a bit for each port, from the first up. */
static uint32_t
present_ports(const struct function *function)
{
	const bool has_two = function->location.family->id == MLXRING_MLX4 &&
			     mx_has_port(function->location.device, MOST_PORTS);

	return has_two ? 3 : 1;
}

static int
create_port(struct function *function, unsigned int port, const char *name)
{
	const int ret = mx_select_port(function->device->name, port, &function->location);

	return ret < 0 ? ret
		       : mx_port_create(function->device, name, &function->args,
					&function->location);
}

/* Creates all the wanted ports that do not exist yet, or none of them. */
static int
create_ports(struct function *function)
{
	const uint32_t present = present_ports(function);
	const uint32_t wanted = function->args.ports != 0 ? function->args.ports : present;
	uint16_t created[MOST_PORTS];
	unsigned int count = 0;
	int ret = 0;

	if ((wanted & ~present) != 0)
		return MX_FAIL(EINVAL, "%s: port= names a port that it lacks; give %s",
			       function->device->name, present == 1 ? "0 or none" : "0 or 1");
	for (unsigned int port = 1; ret >= 0 && port <= MOST_PORTS; port++) {
		const struct rte_eth_dev *existing;
		char name[RTE_ETH_NAME_MAX_LEN];

		name_port(function, port, name);
		existing = rte_eth_dev_allocated(name);
		if ((wanted & RTE_BIT32(port - 1)) == 0 ||
		    (existing != NULL && mx_is_ours(existing)))
			continue;
		ret = create_port(function, port, name);
		if (ret >= 0)
			created[count++] = ret;
	}
	while (ret < 0 && count > 0)
		rte_eth_dev_close(created[--count]);
	return RTE_MIN(ret, 0);
}

/* A secondary process takes the ports that this driver has in the primary, whatever its devargs. */
static int
attach_ports(const struct function *function)
{
	const uint32_t present = present_ports(function);
	int result = MX_PASS_ON;

	for (unsigned int port = 1; (present & RTE_BIT32(port - 1)) != 0; port++) {
		char name[RTE_ETH_NAME_MAX_LEN];
		int ret;

		name_port(function, port, name);
		ret = mx_secondary_attach(function->device, name, &mx_secondary_ops);
		if (ret < 0)
			return ret;
		if (ret > 0)
			result = 0;
	}
	return result;
}

/* In the syntax bus=pci,addr=.../class=eth,representor=..., EAL keeps the class's keys apart. */
static int
parse_devargs(const struct rte_device *device, struct mx_devargs *args)
{
	const struct rte_devargs *given = device->devargs;

	if (given != NULL && given->cls_str != NULL &&
	    mx_devargs_parse(device->name, given->cls_str, MX_BUS_STOCK, args) == -ENOTSUP)
		return -ENOTSUP;
	return mx_devargs_parse(device->name, given != NULL ? given->args : "", MX_BUS_STOCK, args);
}

static int
serve(struct function *function, const char *pci)
{
	const struct rte_device *device = function->device;
	int ret = parse_devargs(device, &function->args);

	if (ret == 0)
		ret = mx_check_privilege(device->name);
	if (ret == 0)
		ret = mx_discover_function(device->name, pci, function->verbs_devices,
					   &function->location);
	if (ret == 0)
		ret = mx_check_function(device->name, &function->location);
	return ret < 0 ? ret : create_ports(function);
}

/* Returns why the stock driver may not have the device either, or NULL. */
static const char *
obstacle_to_passing(const struct function *function, const char *stock)
{
	if (tfind(function->device, &served, compare_addresses) != NULL)
		return "the device has to be removed before another driver can have it";
	if (stock == NULL)
		return "the stock driver is not loaded";
	if (function->args.has_own_keys)
		return "the stock driver would refuse the devargs of net_mlxring";
	/* net_mlx5 takes every port with its driver name for one of its own, and would crash. */
	if (mx_wants_stock_name())
		return "the stock driver cannot run beside " STOCK_NAME_VARIABLE "=1";
	return read_switch(STRICT_VARIABLE) != 0 ? STRICT_VARIABLE "=1 forbids the stock driver"
						 : NULL;
}

/* line is the "subject: cause; remedy" that the probe has failed with. */
static int
pass_on(const struct function *function, const char *stock, int error, const char *line)
{
	const char *const name = function->device->name;
	const char *obstacle = obstacle_to_passing(function, stock);
	const char *colon = strstr(line, ": "),
		   *cause = colon != NULL ? colon + strlen(": ") : line;

	if (obstacle != NULL)
		return MX_FAIL(-error, "%s (%s)", line, obstacle);
	MX_LOG(WARNING, "%s goes to %s: %.*s", name, stock, (int)strcspn(cause, ";"), cause);
	return MX_PASS_ON;
}

static int
probe_in_primary(struct function *function, const char *pci, const char *stock)
{
	struct mx_held_line held;
	int ret;

	if (read_switch(STOCK_NAME_VARIABLE) < 0 || read_switch(STRICT_VARIABLE) < 0)
		return -EINVAL;
	mx_hold_refusal(&held);
	ret = serve(function, pci);
	mx_hold_refusal(NULL);
	if (mx_is_refusal(ret) && held.text[0] != '\0')
		return pass_on(function, stock, ret, held.text);
	if (held.text[0] != '\0')
		MX_LOG(ERR, "%s", held.text);
	return ret;
}

int
mx_function_probe(struct rte_device *device, const char *pci, const char *stock)
{
	struct function function = {.device = device, .verbs_devices = ibv_get_device_list(NULL)};
	int ret = MX_PASS_ON;

	mx_log_version(device->name);
	if (mx_is_primary())
		ret = probe_in_primary(&function, pci, stock);
	else if (mx_find_function(device->name, pci, function.verbs_devices, &function.location))
		ret = attach_ports(&function);
	if (function.verbs_devices != NULL)
		ibv_free_device_list(function.verbs_devices);
	if (ret == 0)
		tsearch(device, &served, compare_addresses);
	return ret;
}

int
mx_function_remove(struct rte_device *device)
{
	tdelete(device, &served, compare_addresses);
	return mx_device_remove(device);
}
