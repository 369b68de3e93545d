// Users' variants of a built-in workload, a file each: `offbench run matmul ada/mine.c bob/mine.c`.
#pragma once

#include "arguments.h"
#include "measure/measure.h"

enum { MOST_VARIANT_FILES = 4096 };

// Takes the files that come next, and any --cflags. They join the workload's variants.
void take_variant_files(Arguments *arguments, const Workload *workload);

// These two give the point its kernel. Where they cannot, they say so in `result` and give false.
// Only the second runs any of the user's code.
bool variant_file_compile(Point *point, Result *result);
bool variant_file_load(Point *point, Result *result);
