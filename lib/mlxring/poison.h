/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * To AddressSanitizer a segment is one object. These tell it which parts nobody may touch, and do
 * nothing in other builds.
 */

#ifndef MLXRING_POISON_H
#define MLXRING_POISON_H

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MLXRING_ASAN
#endif
#endif

#if defined(MLXRING_ASAN) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define POISON(addr, size) __asan_poison_memory_region(addr, size)
#define UNPOISON(addr, size) __asan_unpoison_memory_region(addr, size)
#else
#define POISON(addr, size) ((void)(addr), (void)(size))
#define UNPOISON(addr, size) ((void)(addr), (void)(size))
#endif

#endif
