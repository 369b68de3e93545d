// What NVIDIA's driver knows of a card, a kernel and the host's memory.
#pragma once

#include "log.h"

typedef struct {
    char name[128];
    int multiprocessors, threads_each;
} Card;

typedef struct {
    void *function; // NULL if there was none
    int64_t teams, threads, dynamic_shared_bytes;
} Launch;

enum { MOST_DEVICES = 256 };

// The card that the runtime has just made current, as its `device`. It comes before the others.
Card driver_current_card(int device);

// For that card. LLVM asks the driver to sleep instead.
void driver_spin_in_waits(void);

// Fills in the registers, the memory and the resident teams.
void driver_describe(int64_t device, Launch launch, Shape *shape);

// Tells Nsight Compute whether to count the launches that follow.
void driver_count(int64_t device, bool on);

bool driver_is_pinned(const void *host);

// Reads the device's copy back, and compares it with the host's.
Held driver_compare(int64_t device, const char *host, const char *on_device, size_t bytes);
