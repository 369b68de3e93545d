// What a variant may ask about the device, on the host, to choose a kernel or shape a launch.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Not on a CPU, nor on the emulated device.
bool runs_on_gpu(void);

// The most shared memory that a team can have, through offload/primitives/large_shared.h.
size_t most_shared_bytes(void);

// Of the last level, or 0 if that is not known.
double device_cache_bytes(void);

// The num_teams of a persistent kernel, whose teams all run at once and loop over the work: this
// many for each multiprocessor of a GPU, or one for each core of a CPU.
int resident_teams(int per_multiprocessor);

// Whether the kernels of offload/primitives/dmma.h, and of tma.h and wgmma.h, are at home here.
// The emulated device says yes to both, and runs their plain twins.
bool has_dmma(void);
bool has_wgmma(void);

// Asks that the teams of this thread's next kernel form clusters (offload/primitives/cluster.h).
// They do if the card has them and `teams` divides their number.
void launch_in_clusters(int teams);
