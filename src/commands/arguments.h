// Walks a command's arguments, which are --name VALUE, --name=VALUE or --flag.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *command;
    char **next; // ends with NULL
} Arguments;

// Each takes the next argument if it is this option.
bool take_flag(Arguments *arguments, const char *name);
const char *take_value(Arguments *arguments, const char *name);

__attribute__((noreturn)) void reject_argument(const Arguments *arguments);
bool asks_for_help(const Arguments *arguments);
