// What a thread is doing: host code, a kernel, or a task.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>

#include "../runtime/interface.h"
#include "../runtime/modules.h"

enum { MOST_DEVICES = 7 }; // the emulated ones are four

typedef enum { READ, WRITE } Way;

typedef enum { KERNEL, DATA_BEGIN, DATA_END, UPDATE } ConstructKind;

typedef struct {
    ConstructKind kind;
    const char *source; // ";file;function;line;column;;"
    Maps maps;
    int device;
    uint64_t number;      // of all constructs so far
    uint64_t trips;       // of a kernel's loop, or 0
    bool has_hooks;       // its code has been seen to call them
    bool seeks_races;     // in this launch
    int teams, threads;   // that a kernel asked for, or 0
    const char *stack[2]; // the part of the launching thread's stack that holds the host's frames
} Construct;

typedef struct {
    Construct *kernel; // NULL on the host
    struct Task *task; // NULL outside tasks that have `nowait` or `depend`
    struct Body *body; // of the parallel region, in a kernel
    int team, teams;
} Context;

extern _Thread_local Context context;

// The construct that this thread has called, if any.
extern _Thread_local Construct *construct;

// False where the program was not started by `offlab check`. The library then only passes calls on.
extern bool is_checking;

#define INLINE static inline __attribute__((always_inline))
#define CALLER __builtin_return_address(0)

// ThreadSanitizer would take a mutex for an order between the program's threads. It cannot see
// this.
typedef atomic_int Lock;

static inline void lock(Lock *held) {
    while (atomic_exchange_explicit(held, 1, memory_order_acquire))
        sched_yield();
}

static inline void unlock(Lock *held) {
    atomic_store_explicit(held, 0, memory_order_release);
}
