/* SPDX-License-Identifier: BSD-3-Clause */

/* Which vector instructions this build has, and whether this processor may run them. */

#ifndef MX_VECTOR_H
#define MX_VECTOR_H

#include <stdbool.h>

#include <rte_cpuflags.h>
#include <rte_vect.h>

#ifdef MX_HAVE_AVX2

#define MX_VECTOR_NAME "Vector AVX2"
#define MX_RX_VECTOR_FUNCTION(name) name##_avx2
#define MX_TX_VECTOR_FUNCTION(name) name##_avx2

static inline bool
mx_vector_usable(void)
{
	return rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX2) > 0 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_BMI1) > 0 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_BMI2) > 0 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_MOVBE) > 0 &&
	       rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_256;
}

#elif defined(MX_HAVE_NEON)

#define MX_VECTOR_NAME "Vector Neon"
#define MX_RX_VECTOR_FUNCTION(name) name##_neon
#define MX_TX_VECTOR_FUNCTION(name) name

static inline bool
mx_vector_usable(void)
{
	return rte_cpu_get_flag_enabled(RTE_CPUFLAG_NEON) > 0 &&
	       rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_128;
}

#else

#define MX_VECTOR_NAME NULL
#define MX_RX_VECTOR_FUNCTION(name) NULL
#define MX_TX_VECTOR_FUNCTION(name) name

static inline bool
mx_vector_usable(void)
{
	return false;
}

#endif

#endif
