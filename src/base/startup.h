// How the process was started, and settings that must be made before the OpenMP runtime starts.
#pragma once

#include <sched.h>
#include <stdbool.h>

// An offload program starts the runtime in a constructor of priority 101; this runs earlier.
#define BEFORE_OPENMP __attribute__((constructor(100)))

// As they were before offbench or any library changed them.
typedef struct {
    char **arguments, **environment;
    cpu_set_t cpus;
} Start;

extern const Start *const STARTED;

// The user's OpenMP variables, as "NAME=VALUE NAME=VALUE".
const char *openmp_settings(void);

bool offload_is_disabled(void);
