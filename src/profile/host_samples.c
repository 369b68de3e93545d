// A timer on the main thread's CPU clock sends it SIGURG. That clock stands still while the thread
// sleeps, so no wait is cut short; and a process ignores that signal unless it asks for it.
#include "host_samples.h"

#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime.h"
#include "tallies.h"

enum { PERIOD = 1000000, MOST_PENDING = 2048, DEEPEST_SEARCH = 1024 }; // ns, samples, words

typedef struct {
    uintptr_t own, leaf; // the instruction in the program's own code, and the one that was running
    int64_t time;
} Pending;

// The samples of the gap that is open. Only the main thread and its handler touch them.
static Pending pending[MOST_PENDING];
static volatile sig_atomic_t pending_count, gap_is_open;

static enum { NOT_STARTED, SAMPLING, STOPPED } state;
static timer_t timer;
static Module own_modules[2]; // the program, and the library that holds its constructs
static const uintptr_t *stack_low, *stack_high;
static int64_t process, gap_number;

static bool is_main_thread(void) {
    return this_thread() == process;
}

static bool is_own(uintptr_t address) {
    return address - own_modules[0].code < own_modules[0].code_bytes ||
           address - own_modules[1].code < own_modules[1].code_bytes;
}

// Unwinding is not safe in a signal handler. But the return address into the program is the first
// word on the stack that points at its code, unless a library has left a stale one in its frame.
static uintptr_t own_caller(const uintptr_t *stack) {
    for (int word = 0; word < DEEPEST_SEARCH && stack >= stack_low && stack < stack_high; word++)
        if (is_own(*stack++))
            return stack[-1];
    return 0;
}

static void on_timer(int number, siginfo_t *sent, void *context) {
    if (!gap_is_open || sent->si_code != SI_TIMER)
        return;
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    const uintptr_t leaf = registers->gregs[REG_RIP], stack = registers->gregs[REG_RSP], link = 0;
#elif defined(__aarch64__)
    const uintptr_t leaf = registers->pc, stack = registers->sp, link = registers->regs[30];
#else
    const uintptr_t leaf = 0, stack = 0, link = 0;
#endif
    // A long gap goes round the array again, and each sample then stands for those that it
    // replaces.
    Pending *sample = &pending[pending_count++ % MOST_PENDING];
    sample->own = is_own(leaf) ? leaf + 1 : is_own(link) ? link : own_caller((uintptr_t *)stack);
    sample->leaf = leaf;
    sample->time += (1 + (int64_t)sent->si_overrun) * PERIOD;
}

static bool find_stack(void) {
    pthread_attr_t attributes;
    void *low;
    size_t bytes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    pthread_attr_getstack(&attributes, &low, &bytes);
    pthread_attr_destroy(&attributes);
    stack_low = low;
    stack_high = stack_low + bytes / sizeof *stack_low;
    return true;
}

static bool start_sampling(const void *code) {
    struct sigaction action;
    sigaction(SIGURG, NULL, &action);
    if (action.sa_handler != SIG_DFL || getenv("OFFLAB_PROFILE_TIMING_ONLY") || !find_stack())
        return false;
    own_modules[0] = module_holding((void *)getauxval(AT_ENTRY));
    own_modules[1] = module_holding(code);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event._sigev_un._tid = (pid_t)this_thread();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    action = (struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGURG, &action, NULL);
    timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD}, {0, PERIOD}}, NULL);
    return true;
}

// The program may have taken it for itself since.
static bool has_the_signal(void) {
    struct sigaction action;
    sigaction(SIGURG, NULL, &action);
    return action.sa_sigaction == on_timer;
}

typedef struct {
    uintptr_t own, library;
    Sample *sample;
    int64_t last_gap;
} Entry;

static void *entries;

static int by_place(const void *first, const void *second) {
    return memcmp(first, second, offsetof(Entry, sample));
}

static Entry *entry_for(Pending taken) {
    const bool in_library = !is_own(taken.leaf);
    const Entry key = {taken.own, in_library ? module_holding((void *)taken.leaf).base : 0};
    Entry **found = tfind(&key, &entries, by_place), *entry = found ? *found : malloc(sizeof key);
    if (found || !entry)
        return entry;
    Sample described = {0};
    int64_t unused;
    described.module = log_module_of((void *)taken.own, &described.offset);
    described.library = in_library ? log_module_of((void *)taken.leaf, &unused) : 0;
    *entry = key;
    entry->sample = memcpy(log_append(SAMPLE, sizeof described), &described, sizeof described);
    tsearch(entry, &entries, by_place);
    return entry;
}

static void keep(Pending taken) {
    Entry *entry = taken.own ? entry_for(taken) : NULL;
    if (!entry)
        return;
    entry->sample->time += taken.time;
    entry->sample->gaps += entry->last_gap != gap_number;
    entry->last_gap = gap_number;
}

void samples_before_construct(const Tally *construct) {
    if (!gap_is_open || !is_main_thread())
        return;
    gap_is_open = false;
    const bool is_in_loop = construct->all.count > 0;
    for (int each = 0; each < pending_count && each < MOST_PENDING; each++) {
        if (is_in_loop)
            keep(pending[each]);
        pending[each].time = 0;
    }
    pending_count = 0;
}

void samples_after_construct(const Tally *construct, const void *code) {
    if (construct->all.count < 2 || state == STOPPED || !is_main_thread())
        return;
    if (state == NOT_STARTED) {
        state = start_sampling(code) ? SAMPLING : STOPPED;
    } else if (!has_the_signal()) {
        timer_delete(timer);
        state = STOPPED;
    }
    gap_number++;
    gap_is_open = state == SAMPLING;
}

// A child has no timer, and a log of its own.
static void forget_parent(void) {
    if (state == SAMPLING && has_the_signal())
        signal(SIGURG, SIG_DFL);
    state = NOT_STARTED;
    process = getpid();
    entries = NULL;
    gap_is_open = pending_count = 0;
    memset(pending, 0, sizeof pending);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    process = getpid();
    pthread_atfork(NULL, NULL, forget_parent);
}
