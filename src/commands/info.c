#include <stdio.h>

#include "base/architecture.h"
#include "base/build.h"
#include "base/cpu.h"
#include "base/units.h"
#include "commands.h"
#include "output/record.h"
#include "sweep.h"

static double free_bytes(const Device *device) {
    if (device->problem[0])
        return NAN;
    return device->own_memory ? device_free_bytes() : cpu_free_memory().bytes;
}

static void info_as_json(const Device *device) {
    Json json;
    json_begin(&json);
    json_flag(&json, "usable", !device->problem[0]);
    json_text(&json, "reason", device->problem);
    json_open(&json, "device", '{');
    record_device(&json, device, cpu_thread_limit());
    json_number(&json, "warp", device->warp ? device->warp : NAN);
    json_number(&json, "shared_bytes", device->shared_bytes ? (double)device->shared_bytes : NAN);
    json_number(&json, "free_bytes", free_bytes(device));
    json_close(&json, '}');
    json_open(&json, "host", '{');
    record_host(&json);
    json_number(&json, "threads", cpu_thread_limit());
    json_number(&json, "memory_bytes", cpu_device()->memory_bytes);
    json_number(&json, "free_bytes", cpu_free_memory().bytes);
    json_text(&json, "limited_by", cpu_free_memory().set_by);
    json_close(&json, '}');
    json_open(&json, "build", '{');
    record_build(&json, NULL);
    json_text(&json, "cuda", BUILD.cuda);
    json_text(&json, "architectures", BUILD.architectures);
    json_close(&json, '}');
    json_print(&json);
}

static void info_as_text(const Device *device) {
    const Device *cpu = cpu_device();
    const Allowance room = cpu_free_memory();
    printf("device     %s (%s)\n", device->name, device->kind);
    if (device->problem[0])
        printf("           not usable: %s\n", device->problem);
    const Architecture architecture = architecture_of(device);
    if (architecture.name)
        printf("           %s, with %d cores\n", architecture.name, architecture.cores);
    if (device->generation[0])
        printf("           %d in this machine; generation %s, %d multiprocessors, %s of L2 cache\n"
               "           warps of %d lanes, and up to %zu KiB of shared memory for a team\n"
               "           %s of memory; the driver supports %s %s\n",
               device->count, device->generation, device->units,
               with_prefix(device->cache_bytes, "B").text, device->warp, device->shared_bytes >> 10,
               with_prefix(device->memory_bytes, "B").text, device->interface, device->driver);
    if (device->uuid[0])
        printf("           %s at %s\n", device->uuid, device->pci);
    if (device->own_memory && !device->problem[0])
        printf("           %s free\n", with_prefix(free_bytes(device), "B").text);
    printf("host       %s, %d threads, %s of last-level cache\n", cpu->name, cpu_thread_limit(),
           with_prefix(cpu->cache_bytes, "B").text);
    printf("           %s of memory; %s available, set by %s\n",
           with_prefix(cpu->memory_bytes, "B").text, with_prefix(room.bytes, "B").text,
           room.set_by);
    printf("version    %s, commit %s, digest %s\ncompiler   %s\nflags      %s\n", BUILD.version,
           BUILD.commit, PROGRAM_DIGEST, BUILD.compiler, BUILD.flags);
    if (BUILD.architectures[0])
        printf("GPU code   for %s%s%s\n", BUILD.architectures,
               BUILD.cuda[0] ? ", assembled by CUDA " : "", BUILD.cuda);
}

int command_info(Arguments *arguments) {
    Settings settings = DEFAULT_SETTINGS;
    while (*arguments->next)
        if (take_flag(arguments, "json"))
            settings.json = true;
        else if (!take_device(arguments, &settings))
            reject_argument(arguments);
    (settings.json ? info_as_json : info_as_text)(open_device(&settings));
    return 0;
}
