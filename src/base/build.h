// How this program was built. tools/build-info.sh writes the definition.
#pragma once

typedef struct {
    const char *version, *commit, *compiler, *flags;
    const char *cuda, *architectures; // empty except in the offload build
} Build;

extern const Build BUILD;

// Of all the code that was linked, a user's workloads included; tools/rules.mk defines it.
extern const char PROGRAM_DIGEST[];
