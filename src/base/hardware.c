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

// The CUDA programming guide's table. A generation that is not in it gets what all of them have.
size_t most_shared_bytes(void) {
    static const struct {
        const char *generation;
        size_t kilobytes;
    } LIMITS[] = {{"sm_70", 96}, {"sm_75", 64}, {"sm_80", 163},
                  {"sm_86", 99}, {"sm_89", 99}, {"sm_90", 227}};
    for (size_t g = 0; g < sizeof LIMITS / sizeof *LIMITS; g++)
        if (is_generation(LIMITS[g].generation))
            return LIMITS[g].kilobytes << 10;
    return runs_on_gpu() ? 48 << 10 : SIZE_MAX;
}

int resident_teams(int per_multiprocessor) {
    return team_count(runs_on_gpu() ? per_multiprocessor * device_get()->units : INT32_MAX);
}

// Other cards have the instruction too, but run it no faster than ordinary float64.
bool has_dmma(void) {
    return is_generation("sm_80") || is_generation("sm_90") || is_emulated();
}

bool has_wgmma(void) {
#ifdef OFFBENCH_SM_90A
    return is_generation("sm_90");
#else
    return is_emulated();
#endif
}

_Thread_local int next_cluster_size;

void launch_in_clusters(int teams) {
    next_cluster_size = is_generation("sm_90") && has_wgmma() ? teams : 0;
}
