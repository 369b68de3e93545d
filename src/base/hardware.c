#include "hardware.h"

#include <string.h>

#include "device.h"
#include "workload.h"

static bool is_generation(const char *name) {
    return device_get()->own_memory && strcmp(device_get()->generation, name) == 0;
}

static bool is_emulated(void) {
    return strcmp(device_get()->kind, "emulated") == 0;
}

bool runs_on_gpu(void) {
    return device_get()->own_memory && !is_emulated();
}

size_t most_shared_bytes(void) {
    return runs_on_gpu() ? device_get()->shared_bytes : SIZE_MAX;
}

// Not if the OpenMP runtime's launches are out of reach; see offload/nvidia/launch_hook.h.
static bool has_large_shared(void) {
    return most_shared_bytes() > 48 << 10;
}

double device_cache_bytes(void) {
    return device_get()->cache_bytes;
}

int resident_teams(int per_multiprocessor) {
    return team_count(runs_on_gpu() ? per_multiprocessor * device_get()->units : INT32_MAX);
}

// Other cards have the instruction too, but run it no faster than ordinary float64.
bool has_dmma(void) {
    return ((is_generation("sm_80") || is_generation("sm_90")) && has_large_shared()) ||
           is_emulated();
}

bool has_wgmma(void) {
#ifdef OFFBENCH_SM_90A
    return is_generation("sm_90") && has_large_shared();
#else
    return is_emulated();
#endif
}

_Thread_local int next_cluster_size;

void launch_in_clusters(int teams) {
    next_cluster_size = is_generation("sm_90") && has_wgmma() ? teams : 0;
}
