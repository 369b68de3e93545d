// The host build's device is the CPU itself, so there is nothing to start, allocate or copy.
#include "base/device.h"

#include "base/cpu.h"
#include "base/fail.h"
#include "workload.h"

void device_choose(int number) {
    if (number != 0)
        fail(EXIT_USAGE, "--device %d: this build has one device, the CPU", number);
}

int device_choices(void) {
    return 1;
}

uint64_t device_choices_digest(void) {
    return 0;
}

const Device *device_open(bool spin) {
    // Starting the thread pool takes a moment that no measurement should see.
    int teams = 1;
#pragma omp target teams num_teams(host_threads()) thread_limit(1) map(tofrom : teams)
    if (omp_get_team_num() == 0)
        teams = omp_get_num_teams();
    cpu_lower_thread_limit(teams);
    return cpu_device();
}

const Device *device_get(void) {
    return cpu_device();
}

int device_block(int asked) {
    return (int)smaller(asked, host_threads());
}

int team_count(int64_t pieces) {
    return (int)larger(1, smaller(pieces, host_threads()));
}

double device_free_bytes(void) {
    return 0;
}

bool device_pin(void *host, size_t bytes) {
    return false;
}

void device_unpin(void *host) {
}

bool device_allocate(void *host, size_t bytes) {
    return false;
}

void device_release(void *host) {
}

void device_lend(void *mapped_at, void *host, size_t bytes) {
}

void device_take_back(void *host) {
}

void device_upload(void *mapped_at, ptrdiff_t offset, const void *from, size_t bytes) {
}

void device_download(void *to, void *mapped_at, ptrdiff_t offset, size_t bytes) {
}

void device_copy(void *to_mapped_at, void *from_mapped_at, size_t bytes) {
}

void device_set_bytes(void *host, unsigned char value, size_t bytes) {
}
