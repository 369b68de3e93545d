#include "mappings.h"

#include <stdlib.h>

#include "accesses.h"
#include "footprints.h"
#include "host_pointers.h"
#include "log.h"
#include "stale.h"
#include "unwritten.h"

enum { REQUIREMENTS = 0x10, UNIFIED_SHARED_MEMORY = 8 }; // an entry's flag, and one in its data

void *omp_get_mapped_ptr(const void *host, int device);

typedef struct Variable {
    Entry entry;
    uint8_t devices; // a bit for each on which it has been found
    struct Variable *next;
} Variable;

static Variable *variables;
static _Thread_local Block *new_blocks;

static SiteId site_of_operation(const void *host, size_t bytes, const void *code) {
    if (construct)
        return site_of_clause(construct, clause_of(&construct->maps, host, (int64_t)bytes));
    return site_of_code(code, 0);
}

bool fits_its_array(const char *host, size_t bytes, SiteId clause) {
    const Range allocation = allocation_holding(host);
    if (!allocation.begin || host + bytes <= allocation.end)
        return true;
    log_once((Event){
        "section_too_long", NULL, clause, 0, clause, {(int64_t)bytes, allocation.end - host}});
    return false;
}

void on_allocated(const void *host, void *memory, int device, const void *code) {
    Block *block = block_near(memory);
    if (!block || device >= MOST_DEVICES)
        give_up(memory ? "device" : "memory");
    block->device = device;
    block->clause = site_of_operation(host, block->bytes, code);
    if (!(site(block->clause)->type & MAP_TO))
        mark_unwritten(memory, (block->bytes + 7) / 8, block->clause);
    if (construct) {
        block->host = (char *)host;
        block->is_new = true;
        block->next = new_blocks;
        new_blocks = block;
    }
}

// The runtime may have put padding before a struct, and has no entry for a firstprivate array.
static void settle(Block *block) {
    char *host = block->host, *begin = host ? omp_get_mapped_ptr(host, block->device) : NULL;
    block->host = NULL;
    block->is_new = false;
    block->is_private = block_near(begin) != block;
    if (block->is_private)
        return;
    block->bytes -= begin - block->begin;
    block->begin = begin;
    if (!fits_its_array(host, block->bytes, block->clause))
        return;
    block->host = host;
    twin_add(block);
    stale_on_map(block);
    if (pending_tasks && block->was_uploaded)
        touch_by_copy(host, block->bytes, READ, block->clause);
    if (pending_tasks && block->was_uploaded && construct->kind != KERNEL)
        touch_block(block, begin, block->bytes, WRITE, block->clause);
}

void settle_new_blocks(void) {
    for (; new_blocks; new_blocks = new_blocks->next)
        settle(new_blocks);
}

void on_released(void *memory) {
    Block *block = block_near(memory);
    if (!block || !block->host || block->is_new)
        return;
    if (pending_tasks && construct && construct->kind != KERNEL)
        touch_block(block, block->begin, block->bytes, WRITE,
                    site_of_operation(block->host, block->bytes, NULL));
    stale_on_unmap(block);
    twin_remove(block);
}

static bool is_twin(const Block *block, const char *address, const char *host) {
    return block->host && twin_of(block, address) == host;
}

static void touch_device_side(const Block *block, const char *address, size_t bytes, Way way,
                              SiteId by) {
    if (pending_tasks && !(construct && construct->kind == KERNEL))
        touch_block(block, address, bytes, way, by);
}

// What does not come from the twin is a pointer that the runtime attaches, or omp_target_memcpy's.
static void upload(Block *block, const char *from, char *to, size_t bytes, SiteId by) {
    if (block->is_new) {
        block->was_uploaded |= (uintptr_t)from - (uintptr_t)block->host < block->bytes;
        return;
    }
    if (is_twin(block, to, from)) {
        stale_on_upload(block, to, bytes);
        if (pending_tasks)
            touch_by_copy(from, bytes, READ, by);
    } else if (block->host) {
        stale_on_overwrite(block, to, bytes);
    }
    if (!construct || is_twin(block, to, from))
        touch_device_side(block, to, bytes, WRITE, by);
}

// To a task, only the parts that a kernel has changed count as written.
static void touch_changed_parts(const char *host, size_t bytes, SiteId by) {
    for (size_t done = 0, part; done < bytes; done += part) {
        part = bytes - done < ORIGIN_BYTES ? bytes - done : ORIGIN_BYTES;
        part = in_chunk(host + done, part);
        if (is_stale(shadow_of(host + done), host + done, part, HOST_BIT))
            touch_by_copy(host + done, part, WRITE, by);
    }
}

static void download(const Block *block, const char *from, char *to, size_t bytes, SiteId by) {
    touch_device_side(block, from, bytes, READ, by);
    if (!is_twin(block, from, to)) {
        if (!block_at(to))
            host_is_written(to, bytes, by);
        return;
    }
    if (pending_tasks)
        touch_changed_parts(to, bytes, by);
    const bool is_asked_for =
        !construct || construct->kind == UPDATE || site(by)->type & MAP_ALWAYS;
    stale_on_download(block, from, bytes, is_asked_for);
}

void on_copy(const void *from, void *to, size_t bytes, const void *code) {
    Block *source = block_at(from), *target = block_at(to);
    const void *host = source ? to : from;
    if (!bytes || (!source && !target))
        return;
    const SiteId by = site_of_operation(host, bytes, code);
    fits_its_array(host, bytes, by);
    if (source && is_within(source, from, bytes, by))
        download(source, from, to, bytes, by);
    if (target && is_within(target, to, bytes, by))
        upload(target, from, to, bytes, by);
}

void add_variables(const DeviceCode *module) {
    for (const char *place = module->table_begin; place < (const char *)module->table_end;) {
        const Entry entry = next_entry(&place);
        shares_memory |= entry.flags & REQUIREMENTS && entry.data & UNIFIED_SHARED_MEMORY;
        Variable *variable = entry.bytes && !entry.flags ? malloc(sizeof *variable) : NULL;
        if (variable) {
            *variable = (Variable){entry, .next = variables};
            variables = variable;
            stale_watch(entry.address, entry.bytes);
        }
    }
}

// The runtime loads a device's code at the first construct, which this empty one can be.
static void load_device_code(int device) {
    void (*update)(Location *, int64_t, int32_t, void *, void *, void *, void *, void *, void *) =
        runtime_function("__tgt_target_data_update_mapper");
    update(NULL, device, 0, NULL, NULL, NULL, NULL, NULL, NULL);
}

void find_variables(int device) {
    if (variables && !(variables->devices & 1 << device))
        load_device_code(device);
    for (Variable *each = variables; each && !(each->devices & 1 << device); each = each->next) {
        each->devices |= 1 << device;
        const Entry *entry = &each->entry;
        char *begin = omp_get_mapped_ptr(entry->address, device);
        const char *name = entry->name;
        const Construct declaration = {UPDATE, "", {1, .types = &(int64_t){0}, .names = &name}};
        if (begin && begin != entry->address && !block_at(begin))
            block_add_variable((Block){begin, entry->bytes, (char *)entry->address, device,
                                       site_of_clause(&declaration, 0), true});
    }
}
