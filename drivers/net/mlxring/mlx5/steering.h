/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The objects behind the rules of an mlx5 port. A rule has an entry for each of its hash classes.
 * In the root those belong to the kernel, unless the rule has a gate. All others lie in flow tables
 * that the driver makes through DevX, one for each group and direction.
 */

#ifndef MX5_STEERING_H
#define MX5_STEERING_H

#include "mlx5.h"
#include "prm_steering.h"
#include "steering/ops.h"

/* Linux's tables for the root have the levels up to 32, and frames can only go to higher ones. */
#define MX5_FIRST_LEVEL 34u
#define MX5_LEVELS_PER_GROUP 2u
#define MX5_LOG_MAX_BODY 22u /* Linux asks for no larger table */

struct mx5_target {
	struct mx_target base;
	struct mx5_object rqt;
	struct mx5_object tirs[MX_HASH_CLASSES]; /* each is made when a rule first needs it */
	/* A size for LRO that every queue in the RQT can take, and the size that each TIR has. */
	uint8_t lro_units;
	uint8_t tir_lro_units[MX_HASH_CLASSES];
};

/* Each form is made when a rule first needs it. */
struct mx5_recipe {
	struct mx_recipe base;
	struct ibv_flow_action *action; /* for the kernel's entries */
	struct mlx5dv_dr_action *counted_action; /* for those that counted.c makes */
	struct mx5_object context; /* for the driver's own */
};

/* struct mlx5dv_flow_match_parameters, with room for the fields. */
struct mx5_parameters {
	size_t size;
	struct mx_match_fields fields;
};

/* One of a rule's parts, as the adapter takes it. */
struct mx5_part {
	struct mx5_parameters value;
	struct mx5_parameters mask;
	unsigned int breadth; /* 0 if it names a protocol, 1 if only an IP version, and else 2 */
};

struct mx5_root_entry {
	void *handle; /* a struct ibv_flow, or what counted.c makes */
	struct mx5_root_matcher *matcher;
};

/* Within a priority, a duplicate comes after its seniors, and a broad part after a narrow one. */
#define MX5_ORDER(priority, seniority, breadth) \
	((uint64_t)(priority) << 32 | (seniority) << 2 | (breadth))

/* The entries of one table that have the same mask and the same place in its order. */
struct mx5_matcher {
	struct mx_node node;
	struct mx5_table *table;
	uint64_t order; /* the lowest wins */
	uint32_t count;
	LIST_HEAD(, mx5_entry) entries;
	LIST_HEAD(, mx5_span) spans; /* the newest comes first */
	struct mx_match_fields mask;
};

/* A range of a table's indexes that belongs to one matcher. The firmware calls it a flow group. */
struct mx5_span {
	TAILQ_ENTRY(mx5_span) link;
	LIST_ENTRY(mx5_span) sibling;
	struct mx5_matcher *matcher;
	struct mx5_object object;
	uint32_t first;
	uint32_t size;
	uint32_t used; /* the indexes from here on have never had an entry */
	uint32_t free_count;
	uint32_t free[];
};

/* A flow table that holds entries. The one with the lowest index wins. */
struct mx5_body {
	struct mx5_object object;
	uint32_t size;
	uint32_t span_count;
	TAILQ_HEAD(mx5_spans, mx5_span) spans; /* in the order of their indexes */
	void *tree; /* the same, for tsearch() */
};

/*
 * Jumps lead to an empty flow table, the door, whose misses go to the body. So one command can
 * replace the body when it has no room for a span in the right place.
 */
struct mx5_table {
	struct mx_node node;
	uint32_t group;
	bool egress;
	uint8_t level; /* the door's; the body has the next */
	unsigned int users; /* its matchers, and the rules that lead to it */
	uint32_t count; /* of entries */
	struct mx5_object door;
	struct mx5_body *body;
};

struct mx5_entry {
	LIST_ENTRY(mx5_entry) link;
	struct mx5_flow *flow;
	unsigned int class;
	uint32_t index;
	struct mx5_span *span;
	struct mlx5dv_devx_obj *handle;
	struct mlx5dv_devx_obj *twin; /* in the other body, while a table changes its body */
};

struct mx5_flow {
	struct rte_flow base;
	struct mx5_table *next; /* where the rule jumps to */
	bool uses_catch_all;
	struct mx5_root_entry gate;
	struct mx5_root_entry in_root[MX_HASH_CLASSES];
	struct mx5_entry *in_table[MX_HASH_CLASSES];
};

/* The TIR for the rule's frames of one class. It has no handle unless the rule leads to queues. */
static inline const struct mx5_object *
mx5_tir_of(const struct mx5_flow *flow, unsigned int class)
{
	return &((const struct mx5_target *)flow->base.target)->tirs[class];
}

/* rule_objects.c */
extern const struct mx_object_kind mx5_devx_object;
/* Like mx_dispose(), and it clears the handle. */
void mx5_dispose(struct mx_steering *steering, struct mx5_object *object);
/* Each creates one form of a recipe, unless the recipe has it. */
int mx5_recipe_for_root(struct mx_steering *steering, struct mx5_recipe *recipe, bool is_counted);
int mx5_recipe_for_tables(struct mx_steering *steering, struct mx5_recipe *recipe);
void mx5_recipe_destroy(struct mx_steering *steering, struct mx_recipe *recipe);
int mx5_bulk_create(struct mx_steering *steering, struct mx_bulk *bulk);
int mx5_bulk_read(struct mx_steering *steering, const struct mx_bulk *bulk,
		  struct mx_counts counts[]);
int mx5_vxlan_port_create(struct mx_steering *steering, struct mx_vxlan_port *port);

/* lro.c. A size is in units of MX_LRO_SIZE_UNIT, and 0 turns LRO off. */
/* The largest size that suits every queue of this table. */
uint8_t mx5_lro_units(const struct mx_steering *steering, const struct mx_rss *rss);
/* Adds LRO to a command that creates or changes a TIR. */
void mx5_set_lro(rte_be32_t *in, const struct mx_port *port, uint8_t units);
/* Gives the target and its TIRs this size. After a failure, some TIRs still have their old one. */
int mx5_lro_resize(struct mx_steering *steering, struct mx5_target *target, uint8_t units);

/* targets.c */
int mx5_target_create(struct mx_steering *steering, struct mx_target *target);
void mx5_target_destroy(struct mx_steering *steering, struct mx_target *target);
int mx5_table_update(struct mx_steering *steering, struct mx_target *target);
int mx5_hash_update(struct mx_steering *steering, struct mx_target *target);
/* Creates the TIR for a class, if the target has queues and still lacks it. */
int mx5_tir_create(struct mx_steering *steering, struct mx_target *target, unsigned int class);

/* entries.c */
void mx5_encode(const struct rte_flow *flow, unsigned int class, struct mx5_part *part);
/* Returns a bit for each section of a mask that is in use. */
unsigned int mx5_sections(const struct mx_match_fields *mask);
/* Puts an entry at this index of a body. The rule must have all that the entry names. */
int mx5_entry_write(struct mx_steering *steering, const struct mx5_entry *entry,
		    const struct mx_match_fields *value, const struct mx5_body *body,
		    const struct mx5_span *span, uint32_t index, struct mlx5dv_devx_obj **handle);

/* counted.c */
extern const struct mx_object_kind mx5_counted_entry, mx5_counted_matcher;
/* Returns whether the port can have such entries. */
bool mx5_counted_open(struct mx5_port *port, bool egress);
/* Without a TIR the entry drops or sends. Returns NULL and sets errno if it fails. */
void *mx5_counted_create(struct mlx5dv_dr_matcher *matcher,
			 struct mlx5dv_flow_match_parameters *value, const struct rte_flow *flow,
			 struct mlx5dv_devx_obj *tir);

/* root.c */
/* Whether the rule's entries in the root would have to come from counted.c. */
bool mx5_needs_an_offset(const struct rte_flow *flow);
/* Whether the kernel's entries can do all that the rule asks. */
bool mx5_root_can(struct mx_steering *steering, const struct rte_flow *flow);
int mx5_root_add(struct mx_steering *steering, struct mx5_flow *flow, unsigned int class);
/* Adds the rule's gate, which leads to a table. */
int mx5_root_add_gate(struct mx_steering *steering, struct mx5_flow *flow,
		      const struct mx5_table *table);
int mx5_root_remove(struct mx_steering *steering, struct mx5_root_entry *entry);

/* layout.c */
/* Gives a new table its door and its body. */
int mx5_table_create(struct mx_steering *steering, struct mx5_table *table);
void mx5_table_destroy(struct mx_steering *steering, struct mx5_table *table);
/* Finds or makes a span of the matcher that has a free index. */
int mx5_span_with_room(struct mx_steering *steering, struct mx5_matcher *matcher,
		       struct mx5_span **span);
void mx5_span_destroy(struct mx_steering *steering, struct mx5_body *body, struct mx5_span *span);

/* tables.c */
int mx5_table_get(struct mx_steering *steering, bool egress, uint32_t group,
		  struct mx5_table **table);
void mx5_table_put(struct mx_steering *steering, struct mx5_table *table);
int mx5_entry_add(struct mx_steering *steering, struct mx5_flow *flow, unsigned int class);
int mx5_entry_remove(struct mx_steering *steering, struct mx5_flow *flow, unsigned int class);

#endif
