/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The protocol of QEMU's x-pci-proxy-dev, and the loop that serves it.
 *
 * Every access of the guest to a function is a message, and the guest stands still until the reply.
 * So the device does its work before it replies, in this one thread, and otherwise sleeps.
 */

#include "serve.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/engine/engine.h"
#include "device/fault/fault.h"
#include "device/mlx5/family.h"
#include "device/wire/peer.h"
#include "device/wire/wire.h"
#include "function.h"
#include "machine.h"

/* Some effects need a pass without a doorbell: flushes, deadlines, and a missing doorbell. */
#define TICK_MS 4

enum kind {
	MEMORY_MAP,
	REPLY,
	CONFIG_WRITE,
	CONFIG_READ,
	BAR_WRITE,
	BAR_READ,
	INTX_DESCRIPTORS,
	RESET,
};

struct header {
	uint32_t kind;
	uint32_t padding;
	uint64_t length;
};

struct message {
	struct header header;
	union {
		struct memory_map map;
		struct {
			uint32_t at, value, size;
		} config;
		struct {
			uint64_t address, value;
			uint32_t size;
		} bar;
	};
	int fds[MAX_REGIONS];
	unsigned int fd_count;
};

const char *
pci_check(const struct config *config)
{
	if (config->stepped || config->record[0] != '\0')
		return "--step and --record need the preloaded library; leave them out";
	for (const struct nic_config *nic = config->nics; nic < config->nics + config->nic_count;
	     nic++) {
		if (nic->model->family != FAMILY_MLX5)
			return "only mlx5 adapters can be PCI functions; give --nic cx7, cx6dx, "
			       "cx5 or cx4lx";
		if (nic->sf || nic->switchdev || nic->bond || nic->ib_ports != 0)
			return "a PCI function has neither an e-switch nor InfiniBand; leave out "
			       "sf, "
			       "switchdev, bond and ib";
		if (nic->no_clock || nic->old_umem)
			return "no-clock and old-umem imitate other kernels; leave them out";
	}
	return NULL;
}

static void
reset(struct function *function)
{
	hca_reset(function);
	config_reset(function);
	msix_reset(function);
	port_reset(function);
}

/* Returns 0 or a negative errno, which is -EPIPE when QEMU has gone. */
static int
receive(int fd, struct message *message)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(message->fds))];
	} control;
	struct msghdr envelope = {
		.msg_iov = &(struct iovec){&message->header, sizeof(message->header)},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	const struct header *header = &message->header;

	if (recvmsg(fd, &envelope, MSG_WAITALL) != sizeof(*header))
		return -EPIPE;
	if (envelope.msg_controllen > 0) {
		message->fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(message->fds, CMSG_DATA(&control.header), message->fd_count * sizeof(int));
	}
	if (header->length > sizeof(message->map))
		return -EPROTO;
	if (header->length > 0 &&
	    recv(fd, &message->map, header->length, MSG_WAITALL) != (ssize_t)header->length)
		return -EPIPE;
	return 0;
}

static void
deliver_interrupts(void)
{
	for (unsigned int nic = 0; nic < sim.config.nic_count; nic++)
		msix_deliver(function_of(&sim.nics[nic]));
}

static int
answer(struct function *function, int fd, const struct message *message)
{
	const uint32_t kind = message->header.kind;
	const uint32_t at = message->bar.address % BAR_SIZE;
	struct {
		struct header header;
		uint64_t value;
	} reply = {{.kind = REPLY, .length = sizeof(uint64_t)}, 0};

	if ((kind == BAR_WRITE || kind == BAR_READ) && message->bar.size - 1 >= sizeof(uint64_t))
		return -EPROTO;
	switch (kind) {
	case MEMORY_MAP:
		return machine_map(&message->map, message->fds, message->fd_count);
	case INTX_DESCRIPTORS:
		return 0;
	case CONFIG_WRITE:
		config_write(function, message->config.at, message->config.value,
			     message->config.size);
		break;
	case CONFIG_READ:
		reply.value = config_read(function, message->config.at, message->config.size);
		break;
	case BAR_WRITE:
		bar_write(function, at, message->bar.value, message->bar.size);
		break;
	case BAR_READ:
		reply.value = bar_read(function, at, message->bar.size);
		break;
	case RESET:
		reset(function);
		break;
	default:
		return -EPROTO;
	}
	deliver_interrupts();
	return send(fd, &reply, sizeof(reply), MSG_NOSIGNAL) == sizeof(reply) ? 0 : -EPIPE;
}

static int
serve_message(struct function *function, int fd)
{
	struct message message = {0};
	int ret = receive(fd, &message);

	if (ret == 0)
		ret = answer(function, fd, &message);
	while (message.fd_count > 0)
		close(message.fds[--message.fd_count]);
	return ret;
}

static int
serve(const struct pci_sockets *sockets)
{
	const unsigned int count = sim.config.nic_count;
	const bool has_peers = sim.config.wire == WIRE_NETDEV;
	struct pollfd polled[1 + 2 * MAX_NICS] = {{.fd = sockets->interrupts, .events = POLLIN}};
	struct pollfd *const functions = polled + 1, *const peers = functions + count;
	uint64_t next_pass = 0;
	int ret = 0;

	for (unsigned int nic = 0; nic < count; nic++) {
		functions[nic] = (struct pollfd){.fd = sockets->functions[nic], .events = POLLIN};
		peers[nic] = (struct pollfd){.fd = has_peers ? sockets->peers[nic] : -1,
					     .events = POLLIN};
		if (has_peers)
			peer_adopt(nic, sockets->peers[nic]);
	}
	while (ret == 0) {
		bool due = now_ns() >= next_pass;

		if (poll(polled, 1 + 2 * count, TICK_MS) < 0)
			continue;
		if (polled[0].revents != 0 && !machine_read_answers())
			return -EPIPE;
		for (unsigned int nic = 0; nic < count && ret == 0; nic++) {
			if (functions[nic].revents != 0)
				ret = serve_message(function_of(&sim.nics[nic]), functions[nic].fd);
			due |= peers[nic].revents != 0;
		}
		if (due) {
			engine_pass();
			next_pass = now_ns() + TICK_MS * UINT64_C(1000000);
		}
		deliver_interrupts();
	}
	return ret;
}

int
pci_serve(const struct config *config, const struct pci_sockets *sockets)
{
	const char *error;
	int ret;

	sim.config = *config;
	sim.front_end = &pci_front_end;
	sim.trace = trace_is_wanted();
	machine_connect(sockets->interrupts);
	for (unsigned int nic = 0; nic < config->nic_count; nic++) {
		nic_init(nic, &mlx5_family);
		function_of(&sim.nics[nic])->nic = &sim.nics[nic];
		reset(function_of(&sim.nics[nic]));
	}
	error = faults_init();
	ret = error == NULL ? serve(sockets) : -EINVAL;
	wire_close();
	if (ret == -EPIPE)
		return 0;
	fprintf(stderr, "mlxsim: cannot serve QEMU: %s\n", error != NULL ? error : strerror(-ret));
	return ret;
}
