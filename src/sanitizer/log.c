// An event is a row of fields that each end in a NUL. The file is opened anew for each, so that the
// program may do as it likes with its descriptors.
#include "log.h"

#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_EVENT = 1 << 18, MOST_EVENTS = 1 << 16 };

bool is_checking;

static char folder[PATH_MAX], program[PATH_MAX];
static char row[LONGEST_EVENT];
static int row_bytes;
static Lock writing;
static _Atomic uint64_t logged[2 * MOST_EVENTS];
static atomic_int logged_count;

__attribute__((format(printf, 1, 2))) static void field(const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(row + row_bytes, PATH_MAX, format, values);
    va_end(values);
    row_bytes += length < PATH_MAX ? length + 1 : PATH_MAX;
}

static void site_fields(SiteId id) {
    const Site *at = site(id);
    const Site *clause = at->frames[0] ? site(at->clause) : at;
    field("%s", clause->source ? clause->source : "");
    field("%s", clause->name ? clause->name : "");
    field("%lld %d %d", (long long)clause->type, clause->kind, at->is_on_device);
    for (int f = 0; f < MOST_FRAMES; f++) {
        const Module module =
            is_programs(at->frames[f]) ? module_holding(at->frames[f]) : (Module){0};
        if (module.path)
            field("%zx %s", (size_t)at->frames[f] - module.base,
                  *module.path ? module.path : program);
        else
            field("%s", "");
    }
}

// By system calls, which ThreadSanitizer does not take for an order between threads.
void log_event(Event event) {
    lock(&writing);
    row_bytes = 0;
    field("%s", event.kind);
    field("%s", event.detail ? event.detail : "");
    field("%lld %lld", (long long)event.numbers[0], (long long)event.numbers[1]);
    site_fields(event.at);
    site_fields(event.other);
    site_fields(event.clause);
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%d.log", folder, getpid());
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (file < 0 || syscall(SYS_write, file, row, row_bytes) != row_bytes) {
        perror("offlab check: cannot write its log");
        abort();
    }
    syscall(SYS_close, file);
    unlock(&writing);
}

void log_once(Event event) {
    const uint64_t sites = event.at | (uint64_t)event.other << 16 | (uint64_t)event.clause << 32;
    const uint64_t kind = (uintptr_t)event.kind * 31 + (uintptr_t)event.detail;
    const uint64_t hash = (sites + kind * 0xd1342543de82ef95) * 0x9e3779b97f4a7c15 | 1;
    for (uint64_t b = hash >> 40; logged_count < MOST_EVENTS; b++) {
        _Atomic uint64_t *bucket = &logged[b % (2 * MOST_EVENTS)];
        uint64_t held = *bucket;
        if (!held && atomic_compare_exchange_strong(bucket, &held, hash)) {
            logged_count++;
            log_event(event);
            return;
        }
        if (held == hash)
            return;
    }
}

void give_up(const char *detail) {
    log_event((Event){"gave_up", detail});
    abort();
}

void *reserve(size_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *memory = (void *)syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED)
        give_up("memory");
    return memory;
}

__attribute__((constructor)) static void start(void) {
    const char *given = getenv("OFFLAB_CHECK_FOLDER");
    if (!given || !realpath("/proc/self/exe", program))
        return;
    snprintf(folder, sizeof folder, "%s", given);
    void *frame;
    backtrace(&frame, 1); // the first call loads a library
    log_event((Event){"started", program});
    is_checking = true;
}
