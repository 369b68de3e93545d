// From a user's C files to a shared library, by the script that the build leaves beside offbench.
#pragma once

#include "arguments.h"

// Takes the files and any --cflags, and gives the library's path. A library stands for itself.
const char *take_and_compile(Arguments *arguments);

// Takes --cflags, wherever it stands.
const char *take_flags(Arguments *arguments);

bool is_library(const char *path);

// Leaves unless this is a C file or a library that can be read.
void require_source(const char *path);

// Its library's path, or NULL if it does not compile.
const char *compile_one(const char *path, const char *flags);
