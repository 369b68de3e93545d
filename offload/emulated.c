// The emulated device: the GPU's team shapes and separate memory on CPU threads, for tests.
#include "base/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/startup.h"
#include "workload.h"

// Two teams show a mistake between teams; more would only slow the barriers down.
enum { TEAMS = 2 };

static Device emulated = {.kind = "emulated"}; // `list` asks before it is opened

// The runtime grants a team no more threads than there are cores, unless told so.
BEFORE_OPENMP static void allow_wide_teams(void) {
    setenv("OMP_NUM_THREADS", "2048", true);
    setenv("KMP_TEAMS_THREAD_LIMIT", "2048", false);
    setenv("KMP_BLOCKTIME", "0", false);
}

static bool kernels_leave_the_host(void) {
    int on_host = 1;
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    return !on_host;
}

uint64_t device_choices_digest(void) {
    return 0;
}

const Device *device_open(bool spin) {
    emulated = *cpu_device();
    emulated.kind = "emulated";
    emulated.widest_team = WIDEST_TEAM;
    emulated.own_memory = true;
    emulated.count = omp_get_num_devices();
    snprintf(emulated.uuid, sizeof emulated.uuid, "emulated-%d", omp_get_default_device());
    snprintf(emulated.name, sizeof emulated.name, "emulated on %.100s", cpu_device()->name);
    if (offload_is_disabled())
        snprintf(emulated.problem, sizeof emulated.problem, "OMP_TARGET_OFFLOAD is disabled");
    else if (omp_get_default_device() >= omp_get_num_devices() && omp_get_num_devices() > 0)
        snprintf(emulated.problem, sizeof emulated.problem,
                 "--device or OMP_DEFAULT_DEVICE names no device");
    else if (omp_get_num_devices() == 0 || !kernels_leave_the_host())
        snprintf(emulated.problem, sizeof emulated.problem, "OpenMP offers no emulated device");
    return &emulated;
}

const Device *device_get(void) {
    return &emulated;
}

int device_block(int asked) {
    return asked;
}

int team_count(int64_t pieces) {
    return (int)larger(1, smaller(pieces, TEAMS));
}

// The host's copies come out of the same memory.
double device_free_bytes(void) {
    return cpu_free_memory().bytes / 2;
}

bool device_pin(void *host, size_t bytes) {
    return false;
}

void device_unpin(void *host) {
}
