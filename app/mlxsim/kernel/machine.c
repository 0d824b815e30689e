/* SPDX-License-Identifier: BSD-3-Clause */

/* The two processes of a guest: QEMU, and the one that serves the adapters. */

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel.h"
#include "pci/serve.h"

/*
 * Both processors share a thread, because with two threads QEMU drops a doorbell that comes during
 * another. It emulates "rep movsb" a byte at a time, so the processor does not call that fast.
 * Firmware numbers the root port's bus one above the expander's, which gives NIC_PCI_FORMAT.
 */
static const char *const fixed_options[][2] = {
	{"-accel", "tcg,thread=single"},
	{"-cpu", "max,la57=off,erms=off,fsrm=off,smap=off,pku=off,mpx=off,svm=off"},
	{"-smp", "2"},
	{"-m", "2G"},
	{"-object", "memory-backend-memfd,id=ram,size=2G,share=on"},
	{"-machine", "q35,memory-backend=ram,sata=off,smbus=off,smm=off,vmport=off,i8042=off"},
	{"-nic", "none"},
	{"-display", "none"},
	{"-action", "reboot=shutdown"},
	{"-serial", "chardev:console"},
	{"-fsdev", "local,id=host,path=/,security_model=none,multidevs=remap"},
	{"-device", "virtio-9p-pci,fsdev=host,mount_tag=" HOST_MOUNT_TAG},
	{"-device", "virtio-serial-pci,max_ports=3"},
	{"-device", "pxb-pcie,id=expander,bus_nr=0x5d"},
	{"-device", "pcie-root-port,id=bridge,bus=expander,hotplug=off"},
	{"-object", "qtest,id=qtest,chardev=interrupts,log=none"},
};

/* After the first line, each argument only saves time. */
#define BOOT_ARGS                                                                                 \
	"console=ttyS0 panic=-1 oops=panic hugepages=512 "                                        \
	"mitigations=off nokaslr init_on_alloc=0 nowatchdog no_timer_check tsc=reliable audit=0 " \
	"cryptomgr.notests rodata=off lsm=capability"

#define CABLE_BACKLOG (8 << 20)

struct command_line {
	char *words[64 + 6 * MAX_NICS];
	unsigned int count;
};

static void __attribute__((format(printf, 3, 4)))
add(struct command_line *line, const char *option, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	line->words[line->count++] = (char *)option;
	if (vasprintf(&line->words[line->count++], format, args) < 0)
		die(EXIT_SETUP, "out of memory");
	va_end(args);
}

/* The sockets that lead to QEMU. An end that is not in use is -1. */
enum link {
	LINK_CONSOLE,
	LINK_CONTROL,
	LINK_STREAMS,
	LINK_INTERRUPTS,
	LINK_FUNCTIONS,
	LINK_PEERS = LINK_FUNCTIONS + MAX_NICS,
	LINK_COUNT = LINK_PEERS + MAX_NICS,
};

struct links {
	int ours[LINK_COUNT];
	int qemus[LINK_COUNT];
};

/* Returns our end. Only QEMU's end survives exec(). */
static int
open_link(struct links *links, unsigned int link)
{
	const int backlog = CABLE_BACKLOG;
	int ends[2];

	if (socketpair(AF_UNIX, link < LINK_PEERS ? SOCK_STREAM : SOCK_DGRAM | SOCK_NONBLOCK, 0,
		       ends) < 0)
		die(EXIT_SETUP, "cannot create a socket: %s", strerror(errno));
	if (link >= LINK_PEERS)
		setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &backlog, sizeof(backlog));
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	links->qemus[link] = ends[1];
	return links->ours[link] = ends[0];
}

static void
close_links(const int ends[LINK_COUNT], enum link first)
{
	for (unsigned int link = first; link < LINK_COUNT; link++)
		if (ends[link] >= 0)
			close(ends[link]);
}

/* With --wire netdev, the cable's other end is a virtio-net adapter of the guest. */
static void
add_adapter(struct command_line *line, unsigned int nic, const int links[LINK_COUNT])
{
	uint8_t mac[6];

	add(line, "-device", "x-pci-proxy-dev,id=nic%u,bus=bridge,addr=0.%u,multifunction=on,fd=%d",
	    nic, nic, links[LINK_FUNCTIONS + nic]);
	if (links[LINK_PEERS + nic] < 0)
		return;
	port_mac((struct port_config){nic + MAX_NICS, 1}, mac);
	add(line, "-netdev", "socket,id=peer%u,fd=%d", nic, links[LINK_PEERS + nic]);
	add(line, "-device",
	    "virtio-net-pci,netdev=peer%u,bus=pcie.0,addr=%x,romfile=,"
	    "mac=%02x:%02x:%02x:%02x:%02x:%02x",
	    nic, FIRST_PEER_SLOT + nic, mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]);
}

static _Noreturn void
become_qemu(const struct options *options, unsigned int nic_count, const char *folder,
	    const int links[LINK_COUNT])
{
	static const char *const names[] = {"console", "control", "streams", "interrupts"};
	struct command_line line = {{(char *)"qemu-system-x86_64", (char *)"-nodefaults"}, 2};

	for (unsigned int link = 0; link < LINK_FUNCTIONS; link++)
		add(&line, "-chardev", "socket,id=%s,fd=%d", names[link], links[link]);
	for (size_t i = 0; i < sizeof(fixed_options) / sizeof(fixed_options[0]); i++)
		add(&line, fixed_options[i][0], "%s", fixed_options[i][1]);
	add(&line, "-device", "virtserialport,chardev=control,nr=%d", CONTROL_PORT);
	add(&line, "-device", "virtserialport,chardev=streams,nr=%d", STREAM_PORT);
	for (unsigned int nic = 0; nic < nic_count; nic++)
		add_adapter(&line, nic, links);
	add(&line, "-kernel", "%s/image", folder);
	add(&line, "-initrd", "%s/initrd", folder);
	/*
	 * Each character is slow, so the console has only warnings and errors unless it is wanted.
	 */
	add(&line, "-append", BOOT_ARGS " tsc_early_khz=%u loglevel=%d %s", tsc_khz(),
	    options->console != NULL ? 7 : 5, options->boot_args != NULL ? options->boot_args : "");
	dup2(links[LINK_CONSOLE], STDOUT_FILENO);
	dup2(links[LINK_CONSOLE], STDERR_FILENO);
	_exit(execute(line.words));
}

struct machine
machine_start(const struct options *options, const struct config *config, const char *folder)
{
	struct pci_sockets sockets = {0};
	struct machine machine = {0};
	struct links links;

	memset(&links, -1, sizeof(links));
	machine.console = open_link(&links, LINK_CONSOLE);
	machine.control = open_link(&links, LINK_CONTROL);
	machine.streams = open_link(&links, LINK_STREAMS);
	sockets.interrupts = open_link(&links, LINK_INTERRUPTS);
	for (unsigned int nic = 0; nic < config->nic_count; nic++) {
		sockets.functions[nic] = open_link(&links, LINK_FUNCTIONS + nic);
		if (config->wire == WIRE_NETDEV)
			sockets.peers[nic] = open_link(&links, LINK_PEERS + nic);
	}
	machine.qemu = fork_helper(SIGKILL);
	if (machine.qemu == 0)
		become_qemu(options, config->nic_count, folder, links.qemus);
	close_links(links.qemus, LINK_CONSOLE);

	machine.device = fork_helper(SIGKILL);
	if (machine.device == 0) {
		signal(SIGPIPE, SIG_IGN);
		_exit(pci_serve(config, &sockets) < 0 ? EXIT_SETUP : 0);
	}
	close_links(links.ours, LINK_INTERRUPTS);
	return machine;
}

void
machine_check_device(const struct machine *machine)
{
	siginfo_t info = {0};

	waitid(P_PID, machine->device, &info, WEXITED | WNOHANG | WNOWAIT);
	if (info.si_status != 0)
		kill(machine->qemu, SIGKILL);
}

void
machine_stop(struct machine *machine, bool is_ending)
{
	if (!is_ending)
		kill(machine->qemu, SIGKILL);
	waitpid(machine->qemu, &machine->qemu_status, 0);
	waitpid(machine->device, &machine->device_status, 0);
	while (console_read(machine->console))
		continue;
}

pid_t
fork_helper(int last_signal)
{
	const pid_t child = fork_child(last_signal);
	sigset_t none;

	setpgid(child, child);
	if (child > 0)
		return child;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(last_signal, SIG_DFL);
	signal(SIGTTOU, SIG_IGN);
	unsetenv("LD_PRELOAD"); /* Such a library is for the command. */
	if (freopen("/dev/null", "r", stdin) == NULL)
		_exit(EXIT_SETUP);
	return 0;
}
