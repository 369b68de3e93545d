// A clock that moves by a fixed time at each reading, so that every run takes that long. For a
// thread that is bound to a share of the CPUs, the time is MOCK_SLOWDOWN times as long.
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static int own_cpus(void) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
}

static int all_cpus;

__attribute__((constructor)) static void count_cpus(void) {
    all_cpus = own_cpus();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now) {
    static _Thread_local int64_t nanoseconds;
    const char *slowdown = getenv("MOCK_SLOWDOWN");
    const double factor = slowdown && own_cpus() < all_cpus ? strtod(slowdown, NULL) : 1;
    nanoseconds += (int64_t)(1e6 * factor);
    *now = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    return 0;
}
