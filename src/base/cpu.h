// The host CPU and its memory, as this process may use them.
#pragma once

#include "device.h"
#include "threads.h"

const Device *cpu_device(void);

// The same for the hardware threads of one core, and in order of sockets.
int64_t cpu_core_rank(int cpu);

typedef struct {
    double bytes;
    const char *set_by; // "host memory", "the cgroup limit" or "the address-space limit"
} Allowance;

// What this process could still allocate and touch.
Allowance cpu_free_memory(void);
