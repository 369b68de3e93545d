#include "history.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fingerprint.h"
#include "tallies.h"

enum { MOST_RANGES = 200000 };

// Scalars are sent again by design: counters, flags, and the results of reductions.
enum { LARGEST_SCALAR = 64 };

typedef struct {
    int64_t device;
    uintptr_t begin, end;
    Tally *tally;         // of the last operation on it
    uint64_t fingerprint; // of the last copy
    Buffer buffer;        // of the last copy, or of the allocation
    bool changed;         // whether that was a download of something new
} Range;

typedef struct {
    void *root;
    int64_t count;
} Tree;

static Tree copied, allocated; // by the host's addresses, and by the device's

static void *links; // those that the log has
static int64_t allocations;
static bool timing_only;

// Ranges that overlap count as equal, so a search finds any that touches its key.
static int by_place(const void *first, const void *second) {
    const Range *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

static Range range_at(int64_t device, const void *begin, int64_t bytes) {
    return (Range){device, (uintptr_t)begin, (uintptr_t)begin + (bytes ? bytes : 1)};
}

static Range *touching(Tree *tree, Range key) {
    Range **found = tfind(&key, &tree->root, by_place);
    return found ? *found : NULL;
}

static Range *exactly(Tree *tree, Range key) {
    Range *found = touching(tree, key);
    return found && found->begin == key.begin && found->end == key.end ? found : NULL;
}

static void forget(Tree *tree, Range *range) {
    tdelete(range, &tree->root, by_place);
    free(range);
    tree->count--;
}

static int by_bytes(const void *first, const void *second) {
    return memcmp(first, second, sizeof(Link));
}

static void link_tallies(const Range *earlier, Range range) {
    const bool in_part = earlier->begin != range.begin || earlier->end != range.end;
    const Link link = {log_ref(range.tally), log_ref(earlier->tally), in_part};
    if ((link.tally == link.other && !in_part) || tfind(&link, &links, by_bytes))
        return;
    Link *entry = log_append(LINK, sizeof link);
    *entry = link;
    if (log_ref(entry))
        tsearch(entry, &links, by_bytes);
}

// What it overlaps no longer says what the device holds. Returns how many bytes were not known.
static int64_t remember(Tree *tree, Range range) {
    int64_t fresh = range.end - range.begin;
    for (Range *stale; (stale = touching(tree, range));) {
        fresh -= MIN(stale->end, range.end) - MAX(stale->begin, range.begin);
        if (tree == &copied)
            link_tallies(stale, range);
        forget(tree, stale);
    }
    Range *kept = tree->count < MOST_RANGES ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = range;
        tsearch(kept, &tree->root, by_place);
        tree->count++;
    }
    return fresh;
}

// The same bytes as last time are a round trip if the device made them, and else a plain repeat.
static void compare(const Range *last, Range *next, Copy copy) {
    Tally *tally = next->tally;
    const bool same = next->fingerprint && next->fingerprint == last->fingerprint &&
                      (!copy.is_routine || same_buffer(next->buffer, last->buffer));
    next->changed = tally->kind == DOWNLOAD && (!same || last->changed);
    if (!same)
        return;
    add(tally->kind == UPLOAD && last->changed ? &tally->returned : &tally->repeated, copy.bytes);
    tally->earlier = log_ref(last->tally);
    if (tally->held != OVERWRITTEN && (copy.held == OVERWRITTEN || copy.held > tally->held))
        tally->held = copy.held;
}

int64_t history_note_copy(Copy copy, bool arrived) {
    if (copy.bytes <= LARGEST_SCALAR)
        return 0;
    Range next = range_at(copy.tally->device, copy.host, copy.bytes);
    next.tally = copy.tally;
    next.buffer = copy.buffer;
    next.changed = copy.tally->kind == DOWNLOAD;
    const int64_t start = now();
    next.fingerprint = arrived && !timing_only ? fingerprint(copy.host, copy.bytes) : 0;
    const int64_t taken = now() - start;

    Header *header = log_lock();
    if (!header)
        return taken;
    header->own += taken;
    Range *last = exactly(&copied, next);
    if (last) {
        link_tallies(last, next);
        compare(last, &next, copy);
        *last = next;
    } else {
        copy.tally->fresh_bytes += remember(&copied, next);
    }
    log_unlock();
    return taken;
}

Buffer history_buffer(int64_t device, const void *address) {
    const Range *holder = touching(&allocated, range_at(device, address, 1));
    return (Buffer){address, holder ? holder->buffer.allocation : 0};
}

bool history_last_buffer(int64_t device, const void *host, int64_t bytes, Buffer *last) {
    const Range *range = exactly(&copied, range_at(device, host, bytes));
    if (range)
        *last = range->buffer;
    return range && range->fingerprint;
}

// It repeats one if this place has had a release, or if this memory has been on the device before.
void history_note_allocation(Tally *tally, const void *host, int64_t bytes, const void *on_device) {
    Range on_host = range_at(tally->device, host, bytes);
    on_host.tally = tally;
    if (bytes > LARGEST_SCALAR &&
        (tally->released > tally->repeated.count || exactly(&copied, on_host)))
        add(&tally->repeated, bytes);
    const Range *earlier = host && bytes > LARGEST_SCALAR ? touching(&copied, on_host) : NULL;
    if (earlier)
        link_tallies(earlier, on_host);
    Range range = range_at(tally->device, on_device, bytes);
    range.tally = tally;
    range.buffer = (Buffer){on_device, ++allocations};
    remember(&allocated, range);
}

Tally *history_note_release(int64_t device, const void *on_device) {
    Range *range = touching(&allocated, range_at(device, on_device, 1));
    if (!range)
        return NULL;
    Tally *tally = range->tally;
    tally->released++;
    forget(&allocated, range);
    return tally;
}

static void forget_parent(void) {
    copied = allocated = (Tree){0};
    links = NULL;
}

__attribute__((constructor)) static void prepare(void) {
    timing_only = getenv("OFFLAB_PROFILE_TIMING_ONLY");
    pthread_atfork(NULL, NULL, forget_parent);
}
