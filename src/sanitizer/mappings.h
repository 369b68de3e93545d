// Follows the allocations and copies that the runtime reports.
#pragma once

#include "sites.h"

// Reports a section that passes the end of its allocation on the heap.
bool fits_its_array(const char *host, size_t bytes, SiteId clause);

void on_allocated(const void *host, void *memory, int device, const void *code);
void on_released(void *memory);

// Before it is made, since a wrong one may crash.
void on_copy(const void *from, void *to, size_t bytes, const void *code);

// Once a construct has mapped all that it will, and the runtime holds no lock.
void settle_new_blocks(void);

// A module's `declare target` variables, and then their copies on a device that is about to be
// used.
void add_variables(const DeviceCode *module);
void find_variables(int device);
