// offbench refuses bad input by leaving the process, which a fuzzer cannot afford.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *bytes;
    size_t length;
} Input;

// Calls `parse`, and returns here if that refuses its input. Frees and closes what it left behind.
void call_until_refused(void (*parse)(Input input), Input input);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
