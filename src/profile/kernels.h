// What the compiler left in the program about each kernel. All of it needs the log's lock.
#pragma once

#include "log.h"

// A module's table of target regions and global variables.
void kernels_add_table(const void *begin, const void *end);
void kernels_remove_table(const void *begin);

// A module's device code, as an ELF file in memory.
void kernels_add_image(const void *image);

// "__omp_offloading_DISK_FILE_function_lLINE", or NULL.
const char *kernel_name(const void *region);

// Returns LLVM's number for its mode: 0 is bare, 1 generic, 2 SPMD, 3 generic made SPMD, and 6 SPMD
// without a loop. It fills in all of `traits` but the tally.
int kernel_describe(const void *region, Traits *traits);
