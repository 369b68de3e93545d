// A user's own workloads or variant, as a shared library that tools/compile-workload.sh has made.
#pragma once

#include "base/registry.h"

// Whether an argument in a workload's place, which may be NULL, is a file's name.
bool names_workload_file(const char *argument);

// What it was made from. The texts last until the next call.
UserSource library_source(const char *path);

// Runs its constructors. Gives NULL, or why it cannot be loaded.
const char *library_open(const char *path);

// Its workloads take the place of all others in the registry. Both leave if it cannot be loaded,
// and the second if it holds only a variant.
void library_require(const char *path);
void library_load(const char *path);
