/* SPDX-License-Identifier: BSD-3-Clause */

/* What an adapter has as a PCI function, beyond the device that both front ends share. */

#ifndef MLXSIM_PCI_FUNCTION_H
#define MLXSIM_PCI_FUNCTION_H

#include <linux/if_ether.h>
#include <linux/pci_regs.h>

#include "device/mlx5/caps.h"
#include "device/mlx5/firmware.h"

#define VECTORS (1 << LOG_MAX_EQ)
#define BAR_SIZE (1U << LOG_BAR_SIZE)
#define SHARED_UID 0xffff /* With this uid, the kernel creates objects for every context. */
#define MAX_FIRMWARE_PAGES 64
#define NODE_DESCRIPTION_SIZE 64
#define VLAN_IDS 4096

/* Places in the configuration space, and then in the BAR. */
enum {
	CAPABILITY_EXPRESS = 0x60,
	CAPABILITY_MSIX = 0x9c,
	CAPABILITY_VENDOR = 0xc0,

	MSIX_TABLE = 0x2000,
	MSIX_PENDING = 0x3000,
};

/* How far the kernel has brought the function up. */
enum stage {
	STAGE_DISABLED,
	STAGE_ENABLED,
	STAGE_INITIALISED,
};

struct port {
	bool up; /* as the kernel wants it */
	bool link; /* as the last event told the kernel */
	unsigned int mtu; /* with PORT_MTU_OVERHEAD */
	uint32_t modes; /* the set of link modes that the kernel allows */
	bool forced; /* The kernel has turned autonegotiation off. */
	uint8_t description[NODE_DESCRIPTION_SIZE];
};

/* What the kernel's interface listens to. */
struct vport {
	uint8_t addresses[1 << LOG_MAX_ADDRESS_LIST][ETH_ALEN]; /* only those of unicast */
	unsigned int address_count;
	bool vlans[VLAN_IDS];
};

/* One access to a register. "in" is NULL for a read. */
struct access {
	struct mailbox *mailbox;
	struct port *port;
	unsigned int end;
	const uint8_t *in;
	uint8_t *out;
};

struct function {
	struct nic *nic;
	uint8_t config[PCI_CFG_SPACE_SIZE];
	uint8_t msix_table[VECTORS * PCI_MSIX_ENTRY_SIZE];
	uint32_t pending; /* a bit for each vector */
	uint8_t command_queue[8]; /* its address, as the kernel wrote it */
	uint32_t half_doorbell;
	enum stage stage;
	uint64_t pages[MAX_FIRMWARE_PAGES]; /* that the kernel has lent to firmware */
	unsigned int page_count;
	struct context **users; /* by uid */
	uint16_t last_uid;
	struct port port;
	struct vport vport;
};

struct function *function_of(const struct nic *nic);

static inline struct function *
function_at(unsigned int end)
{
	return function_of(&sim.nics[sim.config.ports[end].nic]);
}

/* Reads a little-endian number of up to 8 bytes. */
uint64_t little_endian(const uint8_t *bytes, unsigned int size);
/* Whether the kernel lets the function reach memory. */
bool function_is_master(const struct function *function);

/* The files below are listed from the lowest up: none calls a later one. */

/* msix.c */
void msix_reset(struct function *function);
void msix_raise(struct function *function, unsigned int vector);
/* Sends the interrupts that wait, unless they are masked. */
void msix_deliver(struct function *function);

/* config_space.c */
void config_reset(struct function *function);
uint32_t config_read(const struct function *function, uint32_t at, uint32_t size);
void config_write(struct function *function, uint32_t at, uint32_t value, uint32_t size);

/* eq.c */
extern struct object_class eq_class;
bool eq_create(struct mailbox *mailbox);
/* Returns the EQ that takes the events of this type, or NULL. */
struct object *eq_for_type(const struct nic *nic, unsigned int type);
/* Does nothing if there is no EQ. */
void eq_post(struct object *eq, uint8_t eqe[EQE_SIZE]);
void eq_doorbell(const struct object *uar, const uint8_t *doorbell, bool arms);

/* physical.c */
/* The set of link modes that both ends of a cable allow. */
uint32_t physical_common_modes(unsigned int end);
bool physical_access_modes(const struct access *access);
bool physical_access_fec(const struct access *access);
bool physical_access_abilities(const struct access *access);
bool physical_access_module(const struct access *access);

/* port.c */
void port_reset(struct function *function);
struct port_state port_read(unsigned int end);
/* Tells each function's kernel of a change of its link. */
void ports_poll(void);
bool port_access_register(struct mailbox *mailbox);

/* vport.c */
bool vport_modify(struct mailbox *mailbox);
bool vport_query_pkey(struct mailbox *mailbox);
bool vport_has_address(unsigned int end, const uint8_t *mac);
bool vport_has_vlan(unsigned int end, unsigned int id);

/* resources.c */
extern struct object_class xrc_domain_class, xrc_srq_class;
bool umem_create(struct mailbox *mailbox);
bool uar_free(struct mailbox *mailbox);
bool xrc_srq_create(struct mailbox *mailbox);

/* bring_up.c */
/* Destroys every object and uid, and forgets firmware's pages. */
void hca_reset(struct function *function);
bool hca_enable(struct mailbox *mailbox);
bool hca_disable(struct mailbox *mailbox);
bool hca_initialise(struct mailbox *mailbox);
bool hca_tear_down(struct mailbox *mailbox);
bool hca_set_issi(struct mailbox *mailbox);
bool hca_set_capabilities(struct mailbox *mailbox);
bool hca_query_pages(struct mailbox *mailbox);
bool hca_manage_pages(struct mailbox *mailbox);
bool uid_create(struct mailbox *mailbox);
bool uid_destroy(struct mailbox *mailbox);

/* command.c: finds the mailbox's context by its uid, and runs the command. */
void command_execute(struct function *function, struct mailbox *mailbox);

/* command_queue.c: runs the entries whose bits are set. */
void command_queue_ring(struct function *function, uint32_t entries);

/* bar.c: values are in the processor's order, and sizes from 1 to 8. */
uint64_t bar_read(const struct function *function, uint32_t at, unsigned int size);
void bar_write(struct function *function, uint32_t at, uint64_t value, unsigned int size);

/* front_end.c */
extern const struct front_end pci_front_end;

#endif
