#include "footprints.h"

#include <string.h>

#include "log.h"

enum { PAGE = 4096, BITS = 64, WORDS = PAGE / BITS, BUCKETS = 1 << 20, BATCH = 1024 };

// One task's accesses to one page, a bit for each byte.
typedef struct Footprint {
    uint64_t page; // with the device in its top bits
    Task *task;
    bool is_kernels_copy;
    SiteId sites[2];
    _Atomic uint64_t touched[2][WORDS];
    struct Footprint *next, *next_of_task;
} Footprint;

Task *pending_tasks;

static Lock tasks_lock;
static _Thread_local bool has_tasks_lock;
static Footprint *buckets[BUCKETS], *unused;

void lock_tasks(void) {
    lock(&tasks_lock);
    has_tasks_lock = true;
}

void unlock_tasks(void) {
    has_tasks_lock = false;
    unlock(&tasks_lock);
}

static Footprint **bucket_of(uint64_t page) {
    return &buckets[(page + (page >> 40) * 0x9e377) % BUCKETS];
}

static bool comes_before_this(const Task *task) {
    const Task *running = context.task;
    return task->is_running || (running && task->precedes && task->creator == running->creator);
}

static Footprint *add_footprint(uint64_t page, bool is_kernels_copy) {
    if (!unused) {
        unused = reserve(BATCH * sizeof *unused);
        for (int f = 0; f < BATCH - 1; f++)
            unused[f].next = &unused[f + 1];
    }
    Footprint *added = unused;
    unused = added->next;
    *added = (Footprint){page, context.task, is_kernels_copy, .next = *bucket_of(page),
                         .next_of_task = context.task->footprints};
    return *bucket_of(page) = context.task->footprints = added;
}

// Of the bytes from `first` to before `end` in a page, those that one word of bits stands for.
static uint64_t bits_of(size_t word, size_t first, size_t end) {
    const uint64_t from_first = first > word * BITS ? ~0ULL << first % BITS : ~0ULL;
    return end < (word + 1) * BITS ? from_first & ~(~0ULL << end % BITS) : from_first;
}

static bool has_touched(const Footprint *footprint, Way way, size_t first, size_t end) {
    for (size_t word = first / BITS; word * BITS < end; word++)
        if (footprint->touched[way][word] & bits_of(word, first, end))
            return true;
    return false;
}

typedef struct {
    Way way;
    SiteId site;
    const void
        *code; // of the host, whose site is found only if it is needed; `site` is 0 till then
    bool is_kernels_copy;
} Access;

static void report(const Footprint *earlier, Way its_way, Access access) {
    static const char *const details[2][2] = {{NULL, "read_write"}, {"write_read", "write_write"}};
    const SiteId at = access.code ? site_of_code(access.code, 0) : access.site;
    const Construct task = {.source = earlier->task->source};
    log_once((Event){"missing_dependence",
                     details[its_way][access.way],
                     at,
                     earlier->sites[its_way],
                     site_of_clause(&task, -1),
                     {context.task != NULL}});
}

// Two kernels that map one array share its mapping, so the copies at their ends do not collide.
static void touch_page(uint64_t page, size_t first, size_t end, Access access) {
    Footprint *own = NULL;
    for (Footprint *each = *bucket_of(page); each; each = each->next) {
        if (each->page != page)
            continue;
        if (context.task && each->task == context.task &&
            each->is_kernels_copy == access.is_kernels_copy)
            own = each;
        if (comes_before_this(each->task) || (each->is_kernels_copy && access.is_kernels_copy))
            continue;
        if (!each->task->is_target && access.code) // a race within the host is not ours to find
            continue;
        if (has_touched(each, WRITE, first, end))
            report(each, WRITE, access);
        else if (access.way == WRITE && has_touched(each, READ, first, end))
            report(each, READ, access);
    }
    if (!access.site || !context.task)
        return;
    own = own ? own : add_footprint(page, access.is_kernels_copy);
    own->sites[access.way] = access.site;
    for (size_t word = first / BITS; word * BITS < end; word++)
        atomic_store_explicit(&own->touched[access.way][word],
                              own->touched[access.way][word] | bits_of(word, first, end),
                              memory_order_relaxed);
}

static void touch_range(uint64_t space, const char *begin, size_t bytes, Access access) {
    for (uintptr_t at = (uintptr_t)begin, end = at + bytes; at < end; at += PAGE - at % PAGE) {
        const uint64_t page = at / PAGE | space << 56;
        if (!*bucket_of(page) && (!access.site || !context.task))
            continue;
        lock_tasks();
        touch_page(page, at % PAGE, end - at < PAGE - at % PAGE ? at % PAGE + end - at : PAGE,
                   access);
        unlock_tasks();
    }
}

void touch_block(const Block *block, const char *address, size_t bytes, Way way, SiteId by) {
    if (!block->is_private)
        touch_range(1 + block->device, block->host ? twin_of(block, address) : address, bytes,
                    (Access){way, by});
}

void touch_by_copy(const char *host, size_t bytes, Way way, SiteId by) {
    touch_range(0, host, bytes, (Access){way, by, NULL, construct && construct->kind == KERNEL});
}

void touch_from_host_code(const char *host, size_t bytes, Way way, const void *code) {
    const Task *task = context.task;
    const bool is_own_frame =
        task && host < task->stack && host > (char *)__builtin_frame_address(0);
    const bool is_kept = task && !task->is_target && !is_own_frame;
    touch_range(0, host, bytes, (Access){way, is_kept ? site_of_code(code, 0) : 0, code});
}

void forget_host_tasks_at(const char *host, size_t bytes) {
    if (has_tasks_lock)
        return;
    lock_tasks();
    for (uintptr_t at = (uintptr_t)host, end = at + bytes; at < end; at += PAGE - at % PAGE) {
        const size_t first = at % PAGE, last = end - at < PAGE - first ? first + end - at : PAGE;
        for (Footprint *each = *bucket_of(at / PAGE); each; each = each->next)
            for (size_t word = first / BITS; word * BITS < last; word++)
                if (each->page == at / PAGE && !each->task->is_target) {
                    each->touched[READ][word] &= ~bits_of(word, first, last);
                    each->touched[WRITE][word] &= ~bits_of(word, first, last);
                }
    }
    unlock_tasks();
}

static void unlink_footprint(Footprint *footprint) {
    for (Footprint **link = bucket_of(footprint->page); *link; link = &(*link)->next)
        if (*link == footprint) {
            *link = footprint->next;
            return;
        }
}

static void drop(Footprint **link) {
    Footprint *footprint = *link;
    *link = footprint->next_of_task;
    unlink_footprint(footprint);
    footprint->next = unused;
    unused = footprint;
}

void drop_footprints(Task *task) {
    while (task->footprints)
        drop(&task->footprints);
}

static bool is_covered(const Footprint *old, const Task *finished) {
    const Footprint *added = *bucket_of(old->page);
    while (added && !(added->task == finished && added->page == old->page &&
                      added->is_kernels_copy == old->is_kernels_copy))
        added = added->next;
    for (int word = 0; added && word < WORDS; word++) {
        const uint64_t written = added->touched[WRITE][word], read = added->touched[READ][word];
        if (old->touched[WRITE][word] & ~written || old->touched[READ][word] & ~(written | read))
            return false;
    }
    return added;
}

// Whatever collides with such a footprint collides with the later one, so a long chain stays cheap.
void drop_covered_footprints(const Task *finished) {
    for (Task *task = pending_tasks; task; task = task->older) {
        if (!task->precedes || task->creator != finished->creator ||
            task->is_target > finished->is_target)
            continue;
        for (Footprint **link = &task->footprints; *link;)
            if (is_covered(*link, finished))
                drop(link);
            else
                link = &(*link)->next_of_task;
    }
}
