/* SPDX-License-Identifier: BSD-3-Clause */

#include <stddef.h>

#include <rte_common.h>
#include <rte_jhash.h>

#include "vacancy_tree.h"

static uint32_t
longest(const struct vacancy *tree)
{
	return tree != NULL ? tree->longest : 0;
}

static struct vacancy *
refresh(struct vacancy *node)
{
	node->longest = RTE_MAX(node->run, RTE_MAX(longest(node->left), longest(node->right)));
	return node;
}

static uint32_t
priority(const struct vacancy *node)
{
	return rte_jhash_1word(node->rank, 0);
}

/* Every rank in left is below every rank in right. */
static struct vacancy *
join(struct vacancy *left, struct vacancy *right)
{
	if (left == NULL || right == NULL)
		return left != NULL ? left : right;
	if (priority(left) > priority(right)) {
		left->right = join(left->right, right);
		return refresh(left);
	}
	right->left = join(left, right->left);
	return refresh(right);
}

/* Parts the tree into the ranks below and above this one, which is left out. */
static void
split(struct vacancy *tree, int64_t rank, struct vacancy **below, struct vacancy **above)
{
	if (tree == NULL) {
		*below = *above = NULL;
	} else if (tree->rank == rank) {
		*below = tree->left;
		*above = tree->right;
	} else if (tree->rank < rank) {
		split(tree->right, rank, &tree->right, above);
		*below = refresh(tree);
	} else {
		split(tree->left, rank, below, &tree->left);
		*above = refresh(tree);
	}
}

void
vacancy_set(struct vacancy **tree, struct vacancy *node, uint32_t run)
{
	struct vacancy *below, *above;

	if (node->run == run)
		return;
	split(*tree, node->rank, &below, &above);
	*node = (struct vacancy){.rank = node->rank, .run = run, .longest = run};
	*tree = join(run > 0 ? join(below, node) : below, above);
}

struct vacancy *
vacancy_first(struct vacancy *tree, uint32_t run)
{
	while (tree != NULL && tree->longest >= run) {
		if (longest(tree->left) >= run)
			tree = tree->left;
		else if (tree->run >= run)
			return tree;
		else
			tree = tree->right;
	}
	return NULL;
}
