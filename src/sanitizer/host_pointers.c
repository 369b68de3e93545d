#include "host_pointers.h"

#include <string.h>

#include "log.h"

enum { LARGEST_STRUCT = 1 << 16 };

_Thread_local Allowed allowed[REMEMBERED];
bool shares_memory;

// The runtime loads the device's code from a temporary file.
static bool is_hosts_module(Module module) {
    return module.path && is_programs((const void *)module.code) &&
           !strstr(module.path, "/tmpfile_");
}

// Its page, less the `declare target` variables and the host's frames that share that.
static Range around(const char *address) {
    Range page = {address - (uintptr_t)address % PAGE};
    page.end = page.begin + PAGE;
    for (const Block *each = variable_blocks(); each; each = each->next) {
        if (each->begin > address && each->begin < page.end)
            page.end = each->begin;
        if (each->begin < address && each->begin + each->bytes > page.begin)
            page.begin = each->begin + each->bytes;
    }
    if (holds(page, context.kernel->stack[0]))
        page.end = context.kernel->stack[0];
    return page;
}

static bool leads_to(const char *pointer, const char *address, Range allocation) {
    return allocation.begin ? holds(allocation, pointer)
                            : (uintptr_t)address - (uintptr_t)pointer < LARGEST_STRUCT;
}

// Names the kernel's argument that is this pointer, or else the struct that holds it.
static void report(const char *address, Range allocation, const void *code) {
    const Construct *kernel = context.kernel;
    const Maps *maps = &kernel->maps;
    Event event = {"unmapped_pointer", "unknown", site_of_code(code, 0)};
    int clause = -1;
    for (int c = 0; c < maps->count && clause < 0; c++)
        if ((!maps->sizes[c] || maps->types[c] & BY_VALUE) &&
            leads_to(maps->begins[c], address, allocation)) {
            event.detail = "argument";
            clause = c;
        }
    for (int c = 0; c < maps->count && clause < 0; c++) {
        const Block *block =
            maps->types[c] & BY_VALUE ? NULL : block_with_twin(kernel->device, maps->begins[c], 1);
        const char *const *words =
            block ? (const char *const *)(block->begin + -(uintptr_t)block->begin % 8) : NULL;
        for (size_t w = 0; block && w < block->bytes / sizeof *words && w < LARGEST_STRUCT; w++)
            if (leads_to(words[w], address, allocation)) {
                event.detail = "member";
                clause = c;
            }
    }
    event.clause = site_of_clause(kernel, clause);
    log_once(event);
}

const Block *classify(const char *address, const void *code) {
    const Construct *kernel = context.kernel;
    Allowed found = {around(address), block_at(address), kernel->number};
    const Range allocation = found.variable ? (Range){0} : allocation_holding(address);
    bool is_hosts = false;
    if (found.variable) {
        found.range = (Range){found.variable->begin, found.variable->begin + found.variable->bytes};
    } else if (allocation.begin) {
        found.range = allocation;
        is_hosts = !serves_kernels(allocation);
    } else {
        is_hosts = holds((Range){kernel->stack[0], kernel->stack[1]}, address) ||
                   (uintptr_t)address < PAGE || is_hosts_module(module_holding(address));
    }
    if (is_hosts && !shares_memory)
        report(address, allocation, code);
    allowed[(uintptr_t)address / PAGE % REMEMBERED] = found; // so each thread reports it once
    return found.variable;
}
