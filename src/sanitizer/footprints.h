// What each unfinished task has read and written. A later access is set against those of the tasks
// that nothing orders before it, so the order in which they happened to run does not matter.
#pragma once

#include "blocks.h"

typedef struct {
    uintptr_t address;
    size_t bytes;
    uint8_t kind;
} Dependence; // as clang lays it out

typedef struct Task {
    const char *source;
    const void *creator; // a thread
    int level, group;    // of parallel regions and of taskgroups, where it was created
    const char *stack;   // above its own frames
    int dependence_count;
    Dependence *dependences;
    bool is_target, is_running;
    int precedes; // how many of its creator's running tasks must wait for it
    struct Footprint *footprints;
    struct Task *older;
} Task;

// Those that no taskwait or barrier has waited for, the newest first.
extern Task *pending_tasks;

// Guards that list, and all footprints.
void lock_tasks(void);
void unlock_tasks(void);

// By a kernel or a copy, on the device. A mapped block is known by its twin, as each task may
// have mapped that anew.
void touch_block(const Block *block, const char *address, size_t bytes, Way way, SiteId by);

// By a copy, on the host.
void touch_by_copy(const char *host, size_t bytes, Way way, SiteId by);

void touch_from_host_code(const char *host, size_t bytes, Way way, const void *code);

// This memory is freed, and may soon hold something else.
void forget_host_tasks_at(const char *host, size_t bytes);

// These need the lock.
void drop_footprints(Task *task);
void drop_covered_footprints(const Task *finished);
