// What clang's code hands to libomptarget, and what that tells a tool through OMPT. Only the parts
// that are read here are declared, since gcc has no omp-tools.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t reserved[4];
    const char *source;
} Location;

typedef struct {
    uint32_t version, count;
    void **bases, **begins;
    int64_t *sizes, *types;
    const char **names;
    void **mappers;
    uint64_t trips, flags;
} KernelArguments;

typedef struct {
    int32_t image_count;
    void *images, *table_begin, *table_end;
} DeviceCode;

enum { NOWAIT_FLAG = 1, NO_TEAMS = -1 };

// The bits of a clause's type.
enum { MAP_TO = 1, MAP_FROM = 2, MAP_ALWAYS = 4, BY_VALUE = 0x100 };
#define STRIDED 0x100000000000
#define MEMBER_OF 0xffff000000000000

// The map clauses, as clang hands them over.
typedef struct {
    int count;
    void **begins;
    int64_t *sizes, *types;
    const char **names; // NULL without debug information
    void **mappers;
} Maps;

// The clause by which the runtime moves the host's memory at `host`, or -1.
int clause_of(const Maps *maps, const void *host, int64_t bytes);

// One of a module's kernels or `declare target` variables, or its `requires` directives.
typedef struct {
    const void *address;
    const char *name;
    uint64_t bytes;
    uint32_t flags, data;
} Entry;

// Reads the entry at `*place` in a module's table, and moves on.
Entry next_entry(const char **place);

enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END = 4, ON_DEVICE_START = 12, ON_DEVICE_LOAD = 14 };
enum { ON_TARGET = 33, ON_DATA_OPERATION = 34, ON_LAUNCH = 35 };
enum { BEGIN = 1, END = 2 };
enum { ALLOCATE = 1, TO_DEVICE = 2, FROM_DEVICE = 3, DELETE = 4, ASYNCHRONOUS = 16 };
