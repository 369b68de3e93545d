// What one process gathers. It lies in a file that is mapped into memory, so whatever ends the
// program, the file holds all up to that moment. offlab/profile/log.py reads it.
//
//   | Header | tag, size, entry | tag, size, entry | ...
//
// Operations are summed into tallies as they happen, so the file does not grow with their number.
// Every field is an int64_t. Times are nanoseconds; entries refer to each other by their offset.
// Users keep their logs, so these structs never change; something new gets an entry with a new tag,
// which older readers skip. tests/offlab/test_profile_log.py holds log.py to every field here.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../runtime/modules.h"

typedef int64_t Ref; // an entry's offset in the file; 0 for none

enum { LOG_FORMAT = 496 };

typedef enum { TEXT = 1, DEVICE, TALLY, EVENT, LINK, TRAITS, SAMPLE } Tag;

typedef struct {
    int64_t format; // LOG_FORMAT
    int64_t used, full;
    int64_t pid;
    Ref host, program, rank;
    int64_t epoch; // add it to a time here to get one that other machines share
    int64_t started, latest, finished;
    int64_t start_up;     // in the runtime's start and in loading kernels
    int64_t in_calls;     // while any thread was in the runtime, after that
    int64_t own;          // the profiler's share of those
    int64_t timeline_end; // when the timeline became full, or 0
    int64_t ompt;         // whether the runtime tells of its copies and launches
    Ref no_device_clock;  // why CUPTI gives no times
} Header;

typedef struct {
    int64_t number;
    Ref architecture, name;
    int64_t multiprocessors, threads_each;
} Device;

typedef enum { CALL, LAUNCH, FALLBACK, UPLOAD, DOWNLOAD, EXCHANGE, ALLOCATION, RELEASE } Kind;

// What had become of the device's copy when an upload repeated it.
typedef enum { NOT_READ_BACK, INTACT, OVERWRITTEN, FREED } Held;

typedef struct {
    int64_t count, bytes;
} Amount;

typedef struct {
    int64_t fewest_teams, most_teams, most_threads, most_trips;
    int64_t mode, registers, local_bytes, shared_bytes, thread_limit;
    int64_t resident_teams; // that one multiprocessor can hold
} Shape;

// All operations of one kind, on one variable and device, from one place in the source.
typedef struct {
    int64_t kind, device, pinned;
    Ref source, kernel, module; // with no source, `offset` in `module` tells places apart
    int64_t offset;
    Ref variable;
    int64_t argument; // its position in the construct, from 1

    Amount all;
    int64_t unfinished; // calls that have begun and not returned
    int64_t host_time;
    int64_t device_time, device_timed; // by the GPU's own clock, and of how many operations
    int64_t released, release_time;    // of an allocation

    int64_t fresh_bytes; // of host memory that no earlier copy had touched
    Amount repeated;     // what the device had been given already: bytes, or room for them
    Amount returned;     // uploads of exactly what the last download brought
    int64_t held;        // whether the device still had a repeated upload's bytes: a Held
    Ref earlier;         // the tally of the transfer that was repeated or returned

    Shape shape;
} Tally;

typedef struct {
    Ref tally;
    int64_t kind, start, end;
    int64_t thread, stream; // one of them is 0
} Event;

// Two tallies whose operations met in the host's memory, and so are of one array.
typedef struct {
    Ref tally, other;
    int64_t in_part; // whether their ranges overlapped without being equal
} Link;

// What the compiler made of a GPU's kernel.
typedef struct {
    Ref tally;
    int64_t has_mode; // a bare kernel's mode is 0, as is that of a kernel that has none
    int64_t unoptimised;
    int64_t reduction_bytes; // of the variables in its teams' reduction clauses
} Traits;

// The main thread's CPU time at one place in the program's own code, between constructs that
// repeat.
typedef struct {
    Ref module;
    int64_t offset; // of the instruction after it, as for a call
    Ref library;    // that it had called, if the time was spent there
    int64_t time;
    int64_t gaps; // between two constructs, in which it was met
} Sample;

int64_t now(void);

// Makes this process's file, once. False if the program is not being profiled.
bool log_open(void);

// Whether the process has a limit on its memory, of which the profiler should take little.
bool memory_is_limited(void);

// True in a signal handler that has interrupted the profiler, and may have called exit.
bool log_is_locked_here(void);

// What follows needs the lock. Taking it fails if there is no file, or if this thread has it.
Header *log_lock(void);
void log_unlock(void);

// Room for an entry, filled with zeros. Once the file is full, the room is scratch.
void *log_append(Tag tag, size_t size);
Ref log_text(const char *text);
Ref log_ref(const void *entry);
void log_event(Event event);

// Bracket the time that a thread spends in the runtime.
void log_enter(int64_t time);
void log_leave(int64_t time);
