/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds the area of lowest rank that has a long enough free run, without visiting the areas before
 * it. The areas that have room form a treap by rank, in which each node knows the longest run in
 * its subtree.
 */

#ifndef MLXRING_VACANCY_TREE_H
#define MLXRING_VACANCY_TREE_H

#include <stdint.h>

struct vacancy {
	struct vacancy *left;
	struct vacancy *right;
	int64_t rank; /* the place in the search order; unique in a tree */
	uint32_t run; /* this node's longest free run; 0 while outside the tree */
	uint32_t longest;
};

/* Records a node's longest run, which adds it to the tree or, with 0, removes it. */
void vacancy_set(struct vacancy **tree, struct vacancy *node, uint32_t run);

/* run > 0. Returns NULL if no node has such a run. */
struct vacancy *vacancy_first(struct vacancy *tree, uint32_t run);

#endif
