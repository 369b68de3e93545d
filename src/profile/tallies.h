// Finds the tally that an operation is added to.
#pragma once

#include "log.h"

// Where in the program an operation was asked for.
typedef struct {
    const char *source; // ";file;function;line;column;;", or NULL without debug information
    const void *code;   // then this address stands for it
    const void *region; // names a kernel
} Site;

// Every member is a word, so keys have no padding and can be compared as bytes.
typedef struct {
    Site site;
    const char *variable; // ";expression;file;line;column;;", or NULL
    int64_t kind, device, argument, pinned;
} Key;

// Needs the log's lock.
Tally *tally_for(Key key);

// After a module is unloaded, the next may have other constructs at the same addresses. It needs
// the log's lock.
void tallies_forget_addresses(void);

static inline void add(Amount *amount, int64_t bytes) {
    amount->count++;
    amount->bytes += bytes;
}

// The kernel's number for this thread.
int64_t this_thread(void);
