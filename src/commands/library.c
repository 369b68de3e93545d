#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/build.h"
#include "base/fail.h"

// A library ends in these words and then four texts, each closed by a zero.
static const char MARK[] = "offbench workload";
enum { PROGRAM, DIGEST, NAMES, FLAGS, TEXTS, LONGEST_LABEL = 1 << 17 };

static const char MISSING[] = "undefined symbol: ";

bool names_workload_file(const char *argument) {
    return argument && *argument != '-' && strpbrk(argument, "./") && !registry_find(argument);
}

static void read_label(const char *path, const char *texts[TEXTS]) {
    static char tail[LONGEST_LABEL + TEXTS];
    FILE *stream = fopen(path, "rb");
    if (!stream)
        fail(EXIT_USAGE, "%s: %s", path, strerror(errno));
    fseek(stream, -LONGEST_LABEL, SEEK_END); // a shorter file is read from its start
    const char *end = tail + fread(tail, 1, LONGEST_LABEL, stream), *label = NULL;
    fclose(stream);
    for (const char *at = tail; (at = memmem(at, end - at, MARK, sizeof MARK)); at++)
        label = at;
    if (!label)
        fail(EXIT_USAGE, "%s was not made by offbench compile, or was changed since", path);
    for (int t = 0; t < TEXTS; t++)
        texts[t] = label += strlen(label) + 1;
}

UserSource library_source(const char *path) {
    const char *texts[TEXTS];
    read_label(path, texts);
    if (strcmp(texts[PROGRAM], PROGRAM_DIGEST) != 0)
        fail(EXIT_USAGE,
             "%s was compiled by another build of offbench (the CPU's and the GPU's are two); "
             "compile %s again with this one",
             path, texts[NAMES]);
    return (UserSource){texts[NAMES], texts[FLAGS], texts[DIGEST]};
}

const char *library_open(const char *path) {
    char whole[PATH_MAX]; // a bare name would be looked for among the system's libraries
    if (!realpath(path, whole))
        return strerror(errno);
    const char *said = dlopen(whole, RTLD_NOW) ? NULL : dlerror();
    return said && strstr(said, MISSING) ? strstr(said, MISSING) : said;
}

void library_require(const char *path) {
    const UserSource source = library_source(path);
    registry_start_over(source);
    const char *fault = library_open(path);
    if (fault && strstr(fault, MISSING))
        fail(EXIT_USAGE, "%s: %s; name every .c file of the workload, and libraries in --cflags",
             source.names, fault);
    if (fault)
        fail(EXIT_MACHINE, "%s cannot be loaded: %s", source.names, fault);
    if (!registry_at(0) && !registry_offered_variant().workload)
        fail(EXIT_USAGE, "%s: no file ends in REGISTER_WORKLOAD, so there is no workload to run",
             source.names);
}

void library_load(const char *path) {
    library_require(path);
    if (!registry_at(0))
        fail(EXIT_USAGE, "%s holds a variant, so name its workload first: offbench run %s FILE",
             registry_source()->names, registry_offered_variant().workload);
}
