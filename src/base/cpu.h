// The host CPU and its memory, as this process may use them.
#pragma once

#include "device.h"

const Device *cpu_device(void);

// Makes host_threads() return `threads` until called again; 0 restores all.
void cpu_use_threads(int threads);

// All threads: the CPUs that this process may run on, or OMP_NUM_THREADS if that is fewer.
int cpu_thread_limit(void);

typedef struct {
    double bytes;
    const char *set_by; // "host memory", "the cgroup limit" or "the address-space limit"
} Allowance;

// What this process could still allocate and touch.
Allowance cpu_free_memory(void);
