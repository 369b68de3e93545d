#include "cpu.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "workload.h"

// The rest of the first line of a file that starts with `key`, or "".
static const char *text_after(const char *folder, const char *file, const char *key) {
    static char line[PATH_MAX];
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    FILE *stream = fopen(path, "r");
    if (!stream)
        return "";
    bool found = false;
    while (!found && fgets(line, sizeof line, stream))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(stream);
    if (!found)
        return "";
    line[strcspn(line, "\n")] = '\0';
    return line + strlen(key) + strspn(line + strlen(key), " \t:");
}

static double number_after(const char *folder, const char *file, const char *key, double absent) {
    const char *text = text_after(folder, file, key);
    char *end;
    const double number = strtod(text, &end);
    return end == text ? absent : number;
}

// All last-level caches together, each counted at the first CPU that shares it.
static double cache_bytes(void) {
    for (int level = 3; level >= 2; level--) {
        double bytes = 0;
        for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
            char folder[96];
            snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/cache/index%d", cpu,
                     level);
            if (number_after(folder, "shared_cpu_list", "", -1) == cpu)
                bytes += 1024 * number_after(folder, "size", "", 0);
        }
        if (bytes > 0)
            return bytes;
    }
    return 0;
}

int64_t cpu_core_rank(int cpu) {
    char folder[96];
    snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/topology", cpu);
    return (int64_t)(1e6 * number_after(folder, "physical_package_id", "", 0) +
                     number_after(folder, "thread_siblings_list", "", cpu));
}

const Device *cpu_device(void) {
    static Device cpu;
    if (!cpu.kind) {
        const char *model = text_after("/proc", "cpuinfo", "model name");
        snprintf(cpu.name, sizeof cpu.name, "%s", *model ? model : "unnamed CPU");
        cpu.kind = "host";
        cpu.count = 1;
        cpu.units = omp_get_num_procs();
        cpu.memory_bytes = 1024 * number_after("/proc", "meminfo", "MemTotal", 0);
        cpu.cache_bytes = cache_bytes();
    }
    return &cpu;
}

typedef struct {
    const char *mount, *limit, *usage, *reclaimable;
} CgroupFiles;

static const CgroupFiles CGROUP_V1 = {"/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                      "total_inactive_file"};
static const CgroupFiles CGROUP_V2 = {"", "memory.max", "memory.current", "inactive_file"};

// A batch job's limit often sits on a parent of its own group, so walk up to the root.
static double room_in_cgroup(const CgroupFiles *files, char *group) {
    const char *root = getenv("OFFBENCH_CGROUP_ROOT");
    double room = INFINITY;
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", root ? root : "/sys/fs/cgroup", files->mount,
                 group);
        const double used = number_after(folder, files->usage, "", 0) -
                            number_after(folder, "memory.stat", files->reclaimable, 0);
        room = fmin(room, number_after(folder, files->limit, "", INFINITY) - used);
    }
    return room;
}

static double room_in_cgroups(void) {
    FILE *stream = fopen("/proc/self/cgroup", "r");
    if (!stream)
        return INFINITY;
    double room = INFINITY;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, stream)) {
        line[strcspn(line, "\n")] = '\0';
        char *memory = strstr(line, ":memory:");
        if (memory)
            room = fmin(room, room_in_cgroup(&CGROUP_V1, memory + strlen(":memory:")));
        else if (strncmp(line, "0::", 3) == 0)
            room = fmin(room, room_in_cgroup(&CGROUP_V2, line + 3));
    }
    fclose(stream);
    return room;
}

static double room_in_address_space(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * number_after("/proc/self", "status", "VmSize", 0);
}

Allowance cpu_free_memory(void) {
    const Allowance limits[] = {
        {1024 * number_after("/proc", "meminfo", "MemAvailable", INFINITY), "host memory"},
        {room_in_cgroups(), "the cgroup limit"},
        {room_in_address_space(), "the address-space limit"},
    };
    Allowance least = limits[0];
    for (size_t i = 1; i < sizeof limits / sizeof *limits; i++)
        if (limits[i].bytes < least.bytes)
            least = limits[i];
    least.bytes = fmax(least.bytes, 0);
    return least;
}
