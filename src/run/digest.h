// A 64-bit hash of an array's bytes and their places. It is the same on the host and the device, so
// either can show that an array is as it was without moving it.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t digest_on_host(const void *data, size_t bytes);
uint64_t digest_on_device(const void *mapped_at, size_t bytes);

// The shape of the harness's own passes over an array. A GPU wants many threads; on the emulated
// device they would only wait for each other.
int scan_teams(int64_t elements);
int scan_width(void);
