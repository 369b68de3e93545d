#include "tallies.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernels.h"
#include "runtime.h"

typedef struct {
    Key key;
    Tally *tally;
} Entry;

static void *entries;
static _Thread_local int64_t thread;

static int by_key(const void *first, const void *second) {
    return memcmp(first, second, sizeof(Key));
}

static Tally *new_tally(const Key *key) {
    Tally described = {.kind = key->kind,
                       .device = key->device,
                       .pinned = key->pinned,
                       .argument = key->argument,
                       .source = log_text(key->site.source),
                       .variable = log_text(key->variable),
                       .kernel = log_text(kernel_name(key->site.region))};
    described.module =
        log_module_of(key->site.code ? key->site.code : key->site.source, &described.offset);
    Traits traits = {0};
    if (key->kind == LAUNCH)
        described.shape.mode = kernel_describe(key->site.region, &traits);
    Tally *tally = log_append(TALLY, sizeof *tally);
    *tally = described;
    traits.tally = log_ref(tally);
    if (traits.has_mode && traits.tally)
        *(Traits *)log_append(TRAITS, sizeof traits) = traits;
    return tally;
}

Tally *tally_for(Key key) {
    Entry **found = tfind(&key, &entries, by_key);
    if (found)
        return (*found)->tally;
    Tally *tally = new_tally(&key);
    Entry *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (Entry){key, tally};
        tsearch(entry, &entries, by_key);
    }
    return tally;
}

// The old tree is not freed: this runs at exit too, perhaps in a handler that interrupted malloc.
void tallies_forget_addresses(void) {
    entries = NULL;
}

int64_t this_thread(void) {
    if (!thread)
        thread = syscall(SYS_gettid);
    return thread;
}

static void forget_parent(void) {
    entries = NULL;
    thread = 0;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}
