/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports come, start, stop and go. */

#include <errno.h>
#include <stdio.h>

#include <rte_dev.h>
#include <rte_version.h>

#include "walk.h"

/* Later releases refuse to probe with 128 bytes or more, which the striding RQ's keys need. */
#define TAKES_LONG_DEVARGS (RTE_VERSION < RTE_VERSION_NUM(24, 11, 0, 0))

static struct devargs
random_devargs(const struct port *other)
{
	static const uint8_t compressions[] = {0, 1, 0x81, 0x81, 0, 2, 4, 0x81, 0x82, 0x84};
	struct devargs args;

	args.list = walk.can_share && one_in(2);
	args.strides = walk.can_stride && TAKES_LONG_DEVARGS && one_in(2);
	args.compression = PICK(compressions);
	args.vectors = !one_in(4);
	args.inlines = one_in(3);
	args.multi_packet = !one_in(4);
	/* Most ports should be able to share a ring with their neighbour. */
	if (other->probed && !one_in(4)) {
		args.list = other->devargs.list;
		args.compression = other->devargs.compression;
	}
	return args;
}

static void
describe(const struct port *port, const char *name, char *text, size_t size)
{
	const struct rte_ether_addr address = unicast_address(port, 0);
	const struct devargs *args = &port->devargs;
	int used = snprintf(
		text, size, "%s,iface=sim0,mac=" RTE_ETHER_ADDR_PRT_FMT ",rx_vec_en=%d%s", name,
		RTE_ETHER_ADDR_BYTES(&address), args->vectors, args->list ? ",srq=list" : "");

	if (!walk.mlx4)
		used += snprintf(text + used, size - used,
				 ",rxq_cqe_comp_en=%d,txq_mpw_en=%d,txqs_min_inline=%d",
				 args->compression, args->multi_packet, args->inlines ? 0 : 8);
	if (args->strides)
		snprintf(
			text + used, size - used,
			",mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=%d,mprq_log_stride_size=%d",
			LOG_STRIDES, LOG_STRIDE_SIZE);
}

/* No later call could destroy what a probe or a close has had to leave behind. */
void
step_probe(struct port *port)
{
	char name[32], text[256];

	*port = (struct port){.name = 'A' + (port - walk.ports), .config.mtu = RTE_ETHER_MTU};
	port->devargs = random_devargs(neighbour(port));
	snprintf(name, sizeof(name), "net_mlxring_%c", port->name);
	describe(port, name, text, sizeof(text));
	call_begin(ANY_BUT_DESTROYS, "rte_dev_probe(%s)", text);
	port->probed = call_end(rte_dev_probe(text), false);
	expect_equal(rte_eth_dev_get_port_by_name(name, &port->id) == 0, port->probed,
		     "whether the port exists");
	if (!port->probed)
		return;
	CHECK_EQ(rte_eth_dev_info_get(port->id, &port->info), 0);
	tally("probes");
	/* An mlx5 port does without its counter set if it gets none, and then has no imissed. */
	port->may_lack_imissed = call_was_struck();
}

static void
start(struct port *port, enum hazard hazard)
{
	bool complete = port->configured, possible = true;
	int ret;

	for (uint16_t i = 0; i < port->config.rx_queues; i++) {
		complete &= port->rxqs[i].set_up;
		possible &= port->rxqs[i].set_up && ring_is_possible(port, i, &port->rxqs[i].setup);
	}
	for (uint16_t i = 0; i < port->config.tx_queues; i++)
		complete &= port->txqs[i].set_up;
	/* What the neighbour has forwarded must leave before loopback could turn it around. */
	if (port->config.loopback)
		cable_step();
	call_begin(hazard, "rte_eth_dev_start(%c)", port->name);
	ret = rte_eth_dev_start(port->id);
	if (!complete)
		call_end_refused(ret, EINVAL);
	if (!complete || !call_end(ret, !possible))
		return;
	port->started = true;
	hairpin_started(port);
	for (uint16_t i = 0; i < port->config.rx_queues; i++) {
		ring_join(port, i);
		port->rxqs[i].running = !port->rxqs[i].setup.deferred;
	}
	for (uint16_t i = 0; i < port->config.tx_queues; i++)
		if (!port->txqs[i].deferred)
			txq_started(&port->txqs[i]);
	tally("starts");
}

void
step_start(struct port *port)
{
	for (uint16_t i = 0; i < port->config.rx_queues; i++)
		if (!port->rxqs[i].set_up && !one_in(8))
			rxq_set_up(port, i);
	for (uint16_t i = 0; i < port->config.tx_queues; i++)
		if (!port->txqs[i].set_up && !one_in(8))
			txq_set_up(port, i);
	if (one_in(2))
		hairpin_set_up(port);
	start(port, ANY_COMMAND);
}

/* The oracle keeps only what the manual says that a port keeps. */
void
step_reset(struct port *port)
{
	call_begin(ANY_BUT_DESTROYS, "rte_eth_dev_reset(%c)", port->name);
	if (!call_end(rte_eth_dev_reset(port->id), false))
		return;
	rings_forget(port);
	*port = (struct port){.probed = true,
			      .name = port->name,
			      .id = port->id,
			      .info = port->info,
			      .devargs = port->devargs,
			      .config.mtu = port->config.mtu,
			      .has_mapped = port->has_mapped,
			      .may_lack_imissed = port->may_lack_imissed,
			      .promiscuous = port->promiscuous,
			      .all_multicast = port->all_multicast,
			      .own_address = port->own_address};
	tally("resets");
}

void
step_close(struct port *port)
{
	/* The close ends the port's mapping, from which the neighbour may be sending. */
	cable_step();
	call_begin(ANY_BUT_DESTROYS, "rte_eth_dev_close(%c)", port->name);
	call_end(rte_eth_dev_close(port->id), false);
	call_begin(NO_COMMAND, "rte_dev_remove(%c)", port->name);
	call_end(rte_dev_remove(port->info.device), false);
	rings_forget(port);
	*port = (struct port){0};
	if (!neighbour(port)->probed)
		expect_equal(model_get()->objects(), 0, "the number of leaked device objects");
}

/*
 * The adapter has kept a queue or a rule, which may still take frames. So no frame comes until one
 * of the calls that try again has been made.
 */
static void
finish_refused_stop(struct port *port)
{
	tally("stops that the adapter refused");
	if (one_in(2)) {
		call_begin(NO_COMMAND, "rte_eth_dev_stop(%c), again", port->name);
		call_end(rte_eth_dev_stop(port->id), false);
	}
	if (!one_in(3))
		start(port, NO_COMMAND);
	if (!port->started)
		step_close(port);
}

void
port_halt(struct port *port, enum hazard hazard)
{
	bool clean;

	area_prepare_for_stop(port);
	call_begin(hazard, "rte_eth_dev_stop(%c)", port->name);
	clean = call_end(rte_eth_dev_stop(port->id), false);
	port->started = false;
	hairpin_stopped(port);
	for (uint16_t i = 0; i < port->config.tx_queues; i++)
		txq_stopped(port, &port->txqs[i]);
	for (uint16_t i = 0; i < port->config.rx_queues; i++)
		ring_leave(port, i);
	if (!clean)
		finish_refused_stop(port);
}

void
step_stop(struct port *port)
{
	if (one_in(2))
		step_send(port);
	port_halt(port, ANY_COMMAND);
}

/*
 * A ConnectX-3 tells how far a queue has got only by completions, and a stalled one writes none.
 * The driver can therefore count exactly only if it has had one for all that has left.
 */
static bool
confirm_departures(struct port *port)
{
	cable_step();
	for (uint16_t i = 0; i < port->config.tx_queues; i++) {
		if (port->txqs[i].user == SECONDARY || port->txqs[i].suspect)
			return false;
		for (int pass = 0; pass < 2; pass++) {
			CHECK(rte_eth_tx_done_cleanup(port->id, i, 0) >= 0);
			cable_step();
		}
	}
	return true;
}

void
step_stop_stalled(struct port *port)
{
	const uint16_t queue = roll(0, port->config.tx_queues - 1);

	if (walk.mlx4 && !confirm_departures(port))
		return;
	cable_step();
	fault_add("stall");
	model_step();
	walk.stalled = true;
	send_some(port, queue);
	if (one_in(2))
		port_halt(port, NO_COMMAND);
	else
		txq_stop(port, queue, NO_COMMAND);
	walk.stalled = false;
	model_get()->clear_faults();
	tally("stops with a stalled adapter");
}
