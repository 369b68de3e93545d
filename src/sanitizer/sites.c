#include "sites.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>

#include "log.h"

enum { MOST_SITES = UINT16_MAX, BUCKETS = 1 << 17, MOST_MODULES = 256, OUR_FRAMES = 10 };

static Site sites[MOST_SITES];
static _Atomic SiteId buckets[BUCKETS];
static int site_count = 1;
static Lock adding;

static Module modules[MOST_MODULES];
static atomic_int module_count;

const Site *site(SiteId id) {
    return &sites[id];
}

bool is_programs(const void *code) {
    for (int m = 0; m < module_count; m++)
        if ((uintptr_t)code - modules[m].code < modules[m].code_bytes)
            return true;
    return false;
}

static bool names_symbol(const struct dl_phdr_info *library, const char *symbol) {
    uintptr_t names = 0, bytes = 0;
    for (const ElfW(Phdr) *at = library->dlpi_phdr; at < library->dlpi_phdr + library->dlpi_phnum;
         at++) {
        const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(library->dlpi_addr + at->p_vaddr);
        for (; at->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
            bytes = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : bytes;
        }
    }
    if (names < library->dlpi_addr) // the loader leaves some as offsets
        names += library->dlpi_addr;
    return names && memmem((const char *)names, bytes, symbol, strlen(symbol) + 1);
}

// It calls ThreadSanitizer. That library and this one name the function too, and also its options.
static int add_if_instrumented(struct dl_phdr_info *library, size_t size, void *unused) {
    if (!names_symbol(library, "__tsan_init") || names_symbol(library, "__tsan_default_options"))
        return 0;
    const Module module = module_holding(library->dlpi_phdr);
    if (!is_programs((const void *)module.code) && module_count < MOST_MODULES) {
        modules[module_count] = module;
        module_count++;
        if (is_checking)
            log_event((Event){"module", module.path});
    }
    return 0;
}

// Each file that was compiled for ThreadSanitizer jumps here as it is loaded.
EXPORTED void __tsan_init(void) {
    FIND_REAL(__tsan_init);
    real();
    dl_iterate_phdr(add_if_instrumented, NULL);
}

// The bucket that holds such a site, or else the empty one where it belongs.
INLINE _Atomic SiteId *bucket_of(const void *key, SiteId clause, const char *source) {
    const uint64_t mixed = ((uintptr_t)key + (uintptr_t)source + ((uint64_t)clause << 24));
    for (uint64_t b = mixed * 0x9e3779b97f4a7c15 >> 40;; b++) {
        const SiteId id = buckets[b % BUCKETS];
        const Site *held = &sites[id];
        if (!id || (held->key == key && held->clause == clause && held->source == source))
            return &buckets[b % BUCKETS];
    }
}

static SiteId add(const Site *added) {
    lock(&adding);
    _Atomic SiteId *bucket = bucket_of(added->key, added->clause, added->source);
    if (!*bucket && site_count < MOST_SITES) {
        sites[site_count] = *added;
        *bucket = site_count++;
    }
    unlock(&adding);
    return *bucket;
}

// The callers tell where a function of a header, such as std::fill, was used.
__attribute__((noinline)) static SiteId add_code(const void *code, SiteId clause) {
    if (site_count == MOST_SITES)
        return 0;
    Site added = {.key = code, .clause = clause, .frames = {code}, .is_on_device = context.kernel};
    void *frames[OUR_FRAMES + MOST_FRAMES];
    const int depth = backtrace(frames, OUR_FRAMES + MOST_FRAMES);
    int f = 0;
    while (f < depth && frames[f] != code)
        f++;
    for (int kept = 1; ++f < depth && kept < MOST_FRAMES;)
        added.frames[kept++] = frames[f];
    return add(&added);
}

SiteId site_of_code(const void *code, SiteId clause) {
    const SiteId known = *bucket_of(code, clause, NULL);
    return known ? known : add_code(code, clause);
}

// A data region's two ends have one place and name, and without debug information all clauses do.
SiteId site_of_clause(const Construct *of, int clause) {
    const char *name = clause >= 0 && of->maps.names ? of->maps.names[clause] : NULL;
    const int64_t type = clause >= 0 ? of->maps.types[clause] : 0;
    return add(&(Site){.key = name,
                       .clause = (SiteId)(of->kind << 8 | (type & (MAP_TO | MAP_FROM))),
                       .source = of->source,
                       .name = name,
                       .type = type,
                       .kind = of->kind});
}
