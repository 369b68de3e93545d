#include "races.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "blocks.h"
#include "log.h"

enum { MUTED = 1 << 12, DEPTH = 4, LEAST_TRIPS = 1024, ALWAYS_WATCHED = 1 << 18 };

void __tsan_read1_pc(const void *, const void *), __tsan_write1_pc(const void *, const void *);
void __tsan_read4_pc(const void *, const void *), __tsan_write4_pc(const void *, const void *);
void __tsan_read8_pc(const void *, const void *), __tsan_write8_pc(const void *, const void *);
void __tsan_read_range_pc(const void *, size_t, const void *);
void __tsan_write_range_pc(const void *, size_t, const void *);
int __tsan_get_report_mop(void *report, size_t index, int *thread, void **address, int *bytes,
                          int *writes, int *is_atomic, void **frames, size_t depth);
int __tsan_get_report_data(void *report, const char **kind, int *count, int *stacks, int *accesses,
                           int *places, int *mutexes, int *threads, int *numbers, void **sleep,
                           size_t depth);

typedef struct {
    void *address;
    const void *code[2];
    int writes[2];
} Race;

static _Thread_local Race found; // none while it has no address
static bool has_archer;

// Each further race of an instruction would take ThreadSanitizer a millisecond.
static const void *muted[MUTED];

static const void **muting(const void *code) {
    return &muted[(uintptr_t)code % MUTED];
}

void seek_race(const void *address, size_t bytes, Way way, const void *code) {
    if (*muting(code) == code)
        return;
    const size_t aligned_bytes = (uintptr_t)address & (bytes - 1) ? 0 : bytes;
    if (aligned_bytes == 8)
        (way == READ ? __tsan_read8_pc : __tsan_write8_pc)(address, code);
    else if (aligned_bytes == 4)
        (way == READ ? __tsan_read4_pc : __tsan_write4_pc)(address, code);
    else if (aligned_bytes == 1)
        (way == READ ? __tsan_read1_pc : __tsan_write1_pc)(address, code);
    else
        (way == READ ? __tsan_read_range_pc : __tsan_write_range_pc)(address, bytes, code);
    report_any_race();
}

// ThreadSanitizer holds its locks here, so the race is only put aside.
EXPORTED void __tsan_on_report(void *report) {
    const char *kind;
    int unused, accesses;
    void *frames[DEPTH] = {0};
    __tsan_get_report_data(report, &kind, &unused, &unused, &accesses, &unused, &unused, &unused,
                           &unused, frames, DEPTH);
    if (!context.kernel || !context.kernel->seeks_races || accesses != 2)
        return;
    Race *race = &found;
    for (int side = 0; side < 2; side++) {
        __tsan_get_report_mop(report, side, &unused, &race->address, &unused, &race->writes[side],
                              &unused, frames, DEPTH);
        race->code[side] = NULL;
        for (int f = DEPTH - 1; f >= 0; f--)
            if (is_programs(frames[f]))
                race->code[side] = frames[f];
        *muting(race->code[side]) = race->code[side];
    }
}

void report_any_race(void) {
    if (!found.address)
        return;
    const Race race = found;
    found.address = NULL;
    const Block *block = block_at(race.address);
    const int write = race.writes[0] ? 0 : 1;
    log_once((Event){"data_race",
                     race.writes[!write] ? "write" : "read",
                     site_of_code(race.code[write], 0),
                     site_of_code(race.code[!write], 0),
                     block ? block->clause : 0,
                     {block ? (int64_t)block->bytes : 0}});
}

// The first launches, and after them each whose number is a power of two.
bool is_worth_watching(const Construct *kernel) {
    static struct {
        uint64_t launches, trips;
    } regions[UINT16_MAX];
    const SiteId region = site_of_clause(kernel, -1);
    const uint64_t launch = ++regions[region].launches;
    const bool is_watched = regions[region].trips < ALWAYS_WATCHED || !(launch & (launch - 1));
    regions[region].trips += kernel->trips > LEAST_TRIPS ? kernel->trips : LEAST_TRIPS;
    log_once((Event){"region", is_watched ? "watched" : "unwatched", region});
    return is_watched && has_archer;
}

void start_archer(Lookup *lookup, int host_device) {
    typedef struct {
        int (*initialize)(Lookup *, int, void *);
        void *finalize, *data;
    } Tool;
    const char *path = getenv("OFFLAB_CHECK_ARCHER");
    void *archer = path ? dlopen(path, RTLD_NOW) : NULL;
    Tool *(*start)(unsigned, const char *) = archer ? dlsym(archer, "ompt_start_tool") : NULL;
    Tool *tool = start ? start(201811, "") : NULL;
    has_archer = tool && tool->initialize(lookup, host_device, &tool->data);
    if (!has_archer)
        log_event((Event){"unchecked", "no_archer"});
}

// Its own reports would be in the runtime's terms, and a crash is left to be a crash.
EXPORTED const char *__tsan_default_options(void) {
    return "ignore_noninstrumented_modules=1 symbolize=0 exitcode=0 "
           "report_thread_leaks=0 report_mutex_bugs=0 report_signal_unsafe=0 detect_deadlocks=0 "
           "report_destroy_locked=0 handle_segv=0 handle_sigbus=0 handle_sigfpe=0 "
           "atexit_sleep_ms=0 "
           "die_after_fork=0 allocator_may_return_null=1";
}
