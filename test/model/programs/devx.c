/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs that need no queue. */

#include "devx.h"

#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_PATCHES 16

struct patch {
	const char *target;
	unsigned int offset, width;
	uint64_t value;
	bool relative;
};

static struct patch patches[MAX_PATCHES];
static unsigned int patch_count;

void
apply_patches(const char *target, uint8_t *data)
{
	for (const struct patch *p = patches; p < patches + patch_count; p++)
		if (strcmp(p->target, target) == 0)
			put(data, p->offset, p->width,
			    p->value + (p->relative ? get(data, p->offset, p->width) : 0));
}

/* patch TARGET OFFSET WIDTH VALUE: the target is a part's name, "send", "post" or the like. */
static void
patch(char **arguments)
{
	require(patch_count < MAX_PATCHES, "room for a patch");
	patches[patch_count++] = (struct patch){arguments[0], number(arguments[1]),
						number(arguments[2]), number(arguments[3]), false};
}

/* add TARGET OFFSET WIDTH DELTA */
static void
add(char **arguments)
{
	patch(arguments);
	patches[patch_count - 1].relative = true;
}

static void
unpatch(char **arguments)
{
	(void)arguments;
	patch_count = 0;
}

/* caps OPCODE OP_MOD: prints what a general query returns after its header. */
static void
caps(char **arguments)
{
	uint8_t in[16] = {0}, out[16 + 256] = {0};

	put(in, 0, 16, number(arguments[0]));
	put(in, 0x30, 16, number(arguments[1]));
	mlx5dv_devx_general_cmd(rig.context, in, sizeof(in), out, sizeof(out));
	printf("{\"event\": \"caps\", \"status\": %u, \"page\": \"", out[0]);
	print_hex(out + 16, sizeof(out) - 16);
	puts("\"}");
}

/* register mr|umem PAGES ACCESS rw|ro|none|hole: registers fresh memory in that condition. */
static void
register_memory(char **arguments)
{
	const size_t length = number(arguments[1]) * PAGE;
	const int access = number(arguments[2]);
	const int protection = strcmp(arguments[3], "none") == 0 ? PROT_NONE
			       : strcmp(arguments[3], "ro") == 0 ? PROT_READ
								 : PROT_READ | PROT_WRITE;
	uint8_t *memory = mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool registered;

	require(memory != MAP_FAILED, "mmap");
	if (strcmp(arguments[3], "hole") == 0)
		munmap(memory + PAGE, PAGE);
	if (strcmp(arguments[0], "mr") == 0)
		registered = ibv_reg_mr(rig.pd, memory, length, access) != NULL;
	else
		registered = mlx5dv_devx_umem_reg(rig.context, memory, length, access) != NULL;
	printf("{\"event\": \"register\", \"errno\": %d}\n", registered ? 0 : errno);
}

/* vport PORT: what libmlx5 says about the e-switch and about bonds. */
static void
vport(char **arguments)
{
	struct mlx5dv_context device = {.comp_mask = MLX5DV_CONTEXT_MASK_NUM_LAG_PORTS};
	struct mlx5dv_port port = {0};
	const int error = mlx5dv_query_port(rig.context, number(arguments[0]), &port);

	require(mlx5dv_query_device(rig.context, &device) == 0, "querying the device");
	printf("{\"event\": \"vport\", \"errno\": %d, \"vport\": %d, \"lag_ports\": %u}\n", error,
	       port.flags & MLX5DV_QUERY_PORT_VPORT ? port.vport : -1, device.num_lag_ports);
}

/* lag: sends QUERY_LAG, and reads its state where libmlx5 does. */
static void
lag(char **arguments)
{
	uint8_t in[16] = {0x08, 0x42}, out[16] = {0};

	(void)arguments;
	mlx5dv_devx_general_cmd(rig.context, in, sizeof(in), out, sizeof(out));
	printf("{\"event\": \"lag\", \"status\": %u, \"state\": %u}\n", out[0], out[11] & 7);
}

/* read_clock: reads it through libmlx5. */
static void
read_clock(char **arguments)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};

	(void)arguments;
	printf("{\"event\": \"clock\", \"errno\": %d}\n",
	       ibv_query_rt_values_ex(rig.context, &values));
}

/* netdev NAME UP MTU */
static void
netdev(char **arguments)
{
	const int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
	struct ifreq request = {.ifr_flags = number(arguments[1]) ? IFF_UP : 0};

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", arguments[0]);
	require(ioctl(fd, SIOCSIFFLAGS, &request) == 0, "setting the flags");
	request.ifr_mtu = number(arguments[2]);
	require(ioctl(fd, SIOCSIFMTU, &request) == 0, "setting the MTU");
	close(fd);
}

/* Offsets count from the start of the umem. */
static void
regions(char **arguments)
{
	struct mlxsim_region found[32];
	const unsigned int count = rig.model->regions(found, 32);

	(void)arguments;
	require(count <= 32 && count == rig.model->regions(NULL, 0), "listing the regions");
	for (unsigned int i = 0; i < count; i++)
		printf("{\"event\": \"region\", \"kind\": %d, \"offset\": %td, \"length\": %zu}\n",
		       found[i].kind, (uint8_t *)found[i].addr - rig.rings, found[i].length);
}

/* Until a signal ends the program. */
static void
hang(char **arguments)
{
	(void)arguments;
	printf("{\"event\": \"hang\", \"pid\": %d}\n", getpid());
	pause();
}

static const struct verb own_verbs[] = {
	{"patch", 4, patch},
	{"add", 4, add},
	{"unpatch", 0, unpatch},
	{"caps", 2, caps},
	{"register", 4, register_memory},
	{"vport", 1, vport},
	{"lag", 0, lag},
	{"read_clock", 0, read_clock},
	{"netdev", 3, netdev},
	{"counters", 0, print_counters},
	{"regions", 0, regions},
	{"hang", 0, hang},
	{NULL, 0, NULL},
};

int
main(int argc, char **argv)
{
	static const struct verb *const tables[] = {
		own_verbs,     object_verbs,  dmabuf_verbs,	     event_verbs, import_verbs,
		traffic_verbs, library_verbs, library_traffic_verbs, flow_verbs,  NULL};

	rig.model = mlxsim_attach();
	run_script(tables, argc, argv);
	return EXIT_SUCCESS;
}
