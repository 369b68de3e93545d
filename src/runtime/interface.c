#include "interface.h"

#include <stdlib.h>

// A struct and its member begin at the same address, so the clause nearest in size wins.
static int clause_holding(const Maps *maps, const void *host, int64_t bytes) {
    int best = -1;
    for (int c = 0; c < maps->count; c++) {
        const uintptr_t offset = (uintptr_t)host - (uintptr_t)maps->begins[c];
        if (!(maps->types[c] & BY_VALUE) && offset < (uintptr_t)maps->sizes[c] &&
            (best < 0 || llabs(maps->sizes[c] - bytes) <= llabs(maps->sizes[best] - bytes)))
            best = c;
    }
    return best;
}

// A mapper or a strided section moves memory that its clause does not list.
static int clause_reaching_further(const Maps *maps) {
    for (int c = 0; c < maps->count; c++)
        if ((maps->mappers && maps->mappers[c]) || maps->types[c] & STRIDED)
            return c;
    return -1;
}

int clause_of(const Maps *maps, const void *host, int64_t bytes) {
    const int clause = clause_holding(maps, host, bytes);
    return clause >= 0 ? clause : clause_reaching_further(maps);
}

// From LLVM 20. Until then a table held plain entries.
typedef struct {
    uint64_t zero;
    uint16_t version, kind;
    uint32_t flags;
    const void *address;
    const char *name;
    uint64_t bytes, data, unused;
} NewEntry;

Entry next_entry(const char **place) {
    const Entry *old = (const Entry *)*place;
    const NewEntry *newer = (const NewEntry *)*place;
    const bool is_new = newer->zero == 0 && newer->version == 1 && newer->kind <= UINT8_MAX;
    *place += is_new ? sizeof *newer : sizeof *old;
    return is_new ? (Entry){newer->address, newer->name, newer->bytes, newer->flags, newer->data}
                  : *old;
}
