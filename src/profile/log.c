#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_BYTES = 64 << 20, GROWTH = 256 << 10, MOST_EVENTS = 100000 };

typedef struct {
    int64_t tag, size;
} Label;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Header *header;
static _Thread_local volatile sig_atomic_t locked_here;
static char path[PATH_MAX];
static int64_t loaded_at, file_size, mapped_size, events;
static int64_t threads_inside, inside_since;

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static int64_t limit_on(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (int64_t)MIN(limit.rlim_cur, INT64_MAX) : INT64_MAX;
}

bool memory_is_limited(void) {
    return MIN(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)) < INT64_MAX;
}

// A write to a hole in a mapped file would kill the program if the disk were full, and so would
// passing its limit on a file's size. No descriptor is kept, since the program may close it and
// give its number to a file of its own.
static bool make_room(int64_t bytes) {
    if (bytes <= file_size)
        return true;
    const int64_t most = MIN(mapped_size, limit_on(RLIMIT_FSIZE));
    const int64_t wanted = MIN((bytes / GROWTH + 1) * GROWTH, most);
    const int file = bytes <= wanted ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    if (posix_fallocate(file, 0, wanted) == 0)
        file_size = wanted;
    close(file);
    return bytes <= file_size;
}

void *log_append(Tag tag, size_t size) {
    static Tally scratch;
    const Label label = {tag, (size + 7) / 8 * 8};
    const int64_t end = header->used + sizeof label + label.size;
    if (header->full || !make_room(end)) {
        header->full = true;
        return memset(&scratch, 0, sizeof scratch);
    }
    Label *place = (Label *)((char *)header + header->used);
    *place = label;
    header->used = end;
    return place + 1;
}

Ref log_ref(const void *entry) {
    const uintptr_t offset = (uintptr_t)entry - (uintptr_t)header;
    return offset < (uintptr_t)mapped_size ? offset : 0;
}

Ref log_text(const char *text) {
    if (!text)
        return 0;
    const size_t size = strlen(text) + 1;
    void *room = log_append(TEXT, size);
    return header->full ? 0 : log_ref(memcpy(room, text, size));
}

// The GPU's events come late, so those from before the timeline's end are still let in.
void log_event(Event event) {
    if (header->timeline_end && event.start >= header->timeline_end)
        return;
    *(Event *)log_append(EVENT, sizeof event) = event;
    if (++events == MOST_EVENTS)
        header->timeline_end = now();
}

void log_enter(int64_t time) {
    if (threads_inside++ == 0)
        inside_since = time;
    header->latest = time;
}

void log_leave(int64_t time) {
    if (--threads_inside == 0)
        header->in_calls += time - inside_since;
    header->latest = time;
}

bool log_is_locked_here(void) {
    return locked_here;
}

static void take_lock(void) {
    locked_here = true;
    pthread_mutex_lock(&lock);
}

Header *log_lock(void) {
    if (!header || locked_here)
        return NULL;
    take_lock();
    return header;
}

void log_unlock(void) {
    pthread_mutex_unlock(&lock);
    locked_here = false;
}

static void describe_process(void) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    *header = (Header){.format = LOG_FORMAT,
                       .used = sizeof(Header),
                       .pid = getpid(),
                       .epoch = read_clock(CLOCK_REALTIME) - now(),
                       .started = loaded_at,
                       .latest = now()};
    header->host = log_text(host);
    header->program = log_text(program_invocation_short_name);
    const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
    for (size_t each = 0; each < sizeof ranks / sizeof *ranks && !header->rank; each++)
        header->rank = log_text(getenv(ranks[each]));
}

static void create_file(const char *folder) {
    enum { SHARE_OF_ADDRESS_SPACE = 256 };
    snprintf(path, sizeof path, "%s/process-XXXXXX", folder);
    const int file = mkostemp(path, O_CLOEXEC);
    file_size = events = threads_inside = 0;
    mapped_size = MIN(MOST_BYTES, limit_on(RLIMIT_AS) / SHARE_OF_ADDRESS_SPACE);
    void *memory = file >= 0 && make_room(sizeof(Header))
                       ? mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (memory != MAP_FAILED) {
        header = memory;
        describe_process();
    } else if (file < 0) { // otherwise the empty file tells offlab
        fprintf(stderr, "offlab: process %d is not profiled: cannot write %s\n", getpid(), path);
    }
}

static atomic_bool tried;

bool log_open(void) {
    if (tried || locked_here)
        return header;
    take_lock();
    const char *folder = tried ? NULL : getenv("OFFLAB_PROFILE_FOLDER");
    if (folder)
        create_file(folder);
    tried = true;
    log_unlock();
    return header;
}

// A forked child must not write into its parent's file. It makes its own if it offloads.
static void start_afresh(void) {
    pthread_mutex_init(&lock, NULL);
    header = NULL;
    tried = false;
    locked_here = false;
    loaded_at = now();
}

__attribute__((constructor)) static void note_start(void) {
    loaded_at = now();
    pthread_atfork(NULL, NULL, start_afresh);
}

__attribute__((destructor)) static void note_end(void) {
    if (header)
        header->finished = now();
}
