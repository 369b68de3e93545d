// clang turns each target construct into a call of libomptarget. These functions have the same
// names and are loaded first, so they see each call on its way there.
#include "constructs.h"

#include <stdlib.h>
#include <string.h>

#include "cupti.h"
#include "host_samples.h"
#include "kernels.h"
#include "runtime.h"

static _Thread_local Construct *current;
static _Thread_local Tally *fallback;

Construct *current_construct(void) {
    return current;
}

Tally *take_fallback(void) {
    Tally *taken = fallback;
    fallback = NULL;
    return taken;
}

Key construct_key(const Construct *construct, Kind kind, const void *host, int64_t bytes) {
    const Maps *maps = &construct->maps;
    const int clause = clause_of(maps, host, bytes);
    return (Key){.site = construct->site,
                 .kind = kind,
                 .argument = clause + 1,
                 .variable = clause >= 0 && maps->names ? maps->names[clause] : NULL};
}

static Site site_of(const Location *location, const void *caller, const void *region) {
    const char unknown[] = ";unknown;";
    if (location && location->source && strncmp(location->source, unknown, strlen(unknown)) != 0)
        return (Site){.source = location->source, .region = region};
    return (Site){.code = caller, .region = region};
}

static void begin(Construct *construct, Site site, Maps maps, bool nowait) {
    // Member by member, since clearing `awaited` would cost more than all the rest.
    construct->site = site;
    construct->maps = maps;
    construct->nowait = nowait;
    construct->tally = NULL;
    construct->left_out = construct->awaited_count = 0;
    construct->outer = current;
    current = construct;
    fallback = NULL;
    if (!log_open() || !log_lock())
        return;
    construct->tally = tally_for((Key){.site = site, .kind = CALL});
    construct->tally->unfinished++;
    samples_before_construct(construct->tally);
    construct->start = now();
    log_enter(construct->start);
    log_unlock();
}

static void end(Construct *construct) {
    current = construct->outer;
    if (!construct->tally)
        return;
    for (int each = 0; each < construct->awaited_count; each++)
        construct->left_out += history_note_copy(construct->awaited[each], true);
    if (!log_lock())
        return;
    const int64_t time = now();
    Tally *tally = construct->tally;
    tally->unfinished--;
    add(&tally->all, 0);
    tally->host_time += time - construct->start - construct->left_out;
    log_event((Event){log_ref(tally), CALL, construct->start, time, this_thread()});
    log_leave(time);
    const Site site = construct->site;
    samples_after_construct(tally, site.code ? site.code : site.source);
    log_unlock();
}

// When the runtime declines a region, the compiler's code runs it on the host.
static void note_fallback(Site site, int64_t device, bool is_parallel) {
    if (!log_lock())
        return;
    Tally *tally = tally_for((Key){.site = site, .kind = FALLBACK, .device = device});
    add(&tally->all, 0);
    fallback = is_parallel ? tally : NULL;
    log_unlock();
}

EXPORTED int __tgt_target_kernel(Location *location, int64_t device, int32_t teams, int32_t threads,
                                 void *region, KernelArguments *given) {
    FIND_REAL(__tgt_target_kernel);
    Construct construct;
    construct.device = device;
    construct.asked = (Shape){.most_teams = teams == NO_TEAMS ? 1 : teams,
                              .most_threads = threads > 0 ? threads : 0,
                              .most_trips = given->trips};
    begin(&construct, site_of(location, __builtin_return_address(0), region),
          (Maps){given->count, given->begins, given->sizes, given->types, given->names,
                 given->mappers},
          given->flags & NOWAIT_FLAG);
    const int declined = real(location, device, teams, threads, region, given);
    end(&construct);
    if (declined)
        note_fallback(construct.site, device, teams != NO_TEAMS);
    return declined;
}

// The six data constructs differ in name alone. clang never fills the last four arguments, which
// only those with nowait have.
#define DATA_CONSTRUCT(function, nowait)                                                       \
    EXPORTED void function(Location *location, int64_t device, int32_t count, void **bases,    \
                           void **begins, int64_t *sizes, int64_t *types, const char **names,  \
                           void **mappers, int32_t depends, void *depend_list, int32_t others, \
                           void *other_list) {                                                 \
        FIND_REAL(function);                                                                   \
        Construct construct;                                                                   \
        begin(&construct, site_of(location, __builtin_return_address(0), NULL),                \
              (Maps){count, begins, sizes, types, names, mappers}, nowait);                    \
        real(location, device, count, bases, begins, sizes, types, names, mappers, 0, NULL, 0, \
             NULL);                                                                            \
        end(&construct);                                                                       \
    }

DATA_CONSTRUCT(__tgt_target_data_begin_mapper, false)
DATA_CONSTRUCT(__tgt_target_data_end_mapper, false)
DATA_CONSTRUCT(__tgt_target_data_update_mapper, false)
DATA_CONSTRUCT(__tgt_target_data_begin_nowait_mapper, true)
DATA_CONSTRUCT(__tgt_target_data_end_nowait_mapper, true)
DATA_CONSTRUCT(__tgt_target_data_update_nowait_mapper, true)

// Called as each module with device code is loaded. The first call starts the devices.
EXPORTED void __tgt_register_lib(DeviceCode *module) {
    FIND_REAL(__tgt_register_lib);
    log_open();
    if (!runtime_function("__tgt_target_kernel"))
        note_loaded("old-runtime");
    const int64_t start = now();
    real(module);
    Header *header = log_lock();
    if (!header)
        return;
    kernels_add_table(module->table_begin, module->table_end);
    header->latest = now();
    header->start_up += header->latest - start;
    log_unlock();
}

// The last moment at which the GPU's driver is sure to be there.
EXPORTED void __tgt_unregister_lib(DeviceCode *module) {
    FIND_REAL(__tgt_unregister_lib);
    cupti_flush();
    Header *header = log_lock();
    if (header) {
        kernels_remove_table(module->table_begin);
        tallies_forget_addresses();
        header->latest = now();
        log_unlock();
    }
    real(module);
}
