# SPDX-License-Identifier: BSD-3-Clause

executable('srq_receiver', files('srq_receiver.c'), dependencies: [mlxring_verbs, mlx5dv])
executable('address_vectors', files('address_vectors.c', 'mthca_av.c'),
        dependencies: mlxring_verbs)
