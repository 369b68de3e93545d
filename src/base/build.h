// How this program was built. tools/build-info.sh writes the definition.
#pragma once

typedef struct {
    const char *version, *commit, *compiler, *flags;
    const char *cuda, *architectures; // empty except in the offload build
} Build;

extern const Build BUILD;
