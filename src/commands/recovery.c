#include "recovery.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/ranks.h"
#include "base/startup.h"
#include "base/threads.h"
#include "base/units.h"
#include "output/streams.h"
#include "run/watchdog.h"

// The fresh start learns all from this variable. It holds the letters of a Loss, and then a
// Progress.
#define RESUME "OFFBENCH_RESUME"

// Why the process starts afresh. A signal's number is added to SIGNALLED.
enum { CLEAN = 'z', EXITED = 'x', SANITIZED = 's', OVERDUE = 't', SIGNALLED = 'A' };
enum { HANDLER_STACK = 1 << 16 };

typedef struct {
    char cause, in_variant;
} Loss;

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

static char message[96];
static char **environment;
static struct sigaction earlier[NSIG];
static atomic_bool armed;
static Loss loss;
static const Point *armed_point;

// It exists only under the sanitizers, whose own report of a crash says more than a signal does.
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));

static void set_timer(int timer, double seconds) {
    const struct timeval wait = {(time_t)seconds, (suseconds_t)(1e6 * (seconds - floor(seconds)))};
    setitimer(timer, &(struct itimerval){.it_value = wait}, NULL);
}

static void describe(Loss lost, const Point *point, char *reason, size_t room) {
    const char *who =
        lost.in_variant == 'y' ? "the variant" : "the code that fills or checks its arrays";
    const int signal_number = lost.cause - SIGNALLED;
    if (lost.cause == OVERDUE)
        snprintf(reason, room,
                 "%s hung or outlasted the limit of %s, and was stopped; --force lifts the limit",
                 who, as_duration(point->settings->limit_seconds).text);
    else if (lost.cause == EXITED)
        snprintf(reason, room, "%s called exit", who);
    else if (lost.cause == SANITIZED)
        snprintf(reason, room, "%s was stopped by a sanitizer, whose report is on standard error",
                 who);
    else if (signal_number == SIGABRT && point_leaves_host(point))
        snprintf(reason, room, "%s crashed: %s, which is also how OpenMP ends a kernel that faults",
                 who, strsignal(signal_number));
    else
        snprintf(reason, room, "%s crashed: %s", who, strsignal(signal_number));
}

// A rank cannot join the others again. If its state is too spoiled to say why, the alarm ends it.
static void end_all_ranks(Loss lost) {
    char reason[256];
    signal(SIGALRM, SIG_DFL);
    alarm(5);
    describe(lost, armed_point, reason, sizeof reason);
    fail(lost.cause == OVERDUE ? EXIT_MACHINE : EXIT_WRONG, "%s %s did not end: %s",
         armed_point->workload->name, armed_point->variant.name, reason);
}

// Only system calls lead to the fresh start: this runs in a signal handler, in any thread.
static void start_afresh(char cause) {
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&taken))
        pause();
    const Loss lost = {cause, watchdog_in_variant() ? 'y' : 'n'};
    memcpy(message + strlen(RESUME "="), &lost, sizeof lost);
    // Timers, blocked signals and this thread's binding would all outlive the program.
    set_timer(ITIMER_REAL, 0);
    set_timer(ITIMER_PROF, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (ranks_library())
        end_all_ranks(lost);
    sched_setaffinity(0, sizeof STARTED->cpus, &STARTED->cpus);
    streams_restore();
    execve("/proc/self/exe", STARTED->arguments, environment);
    _exit(EXIT_WRONG);
}

// Some launchers end with status 0 unless one of the ranks that they stop gives another.
static void on_stop(int signal_number) {
    static const char said[] =
        "offbench: rank stopped by the launcher, as happens when another rank has died\n";
    (void)!write(STDERR_FILENO, said, sizeof said - 1);
    _exit(EXIT_WRONG);
}

// x86 compilers stop at a trap with the instruction ud2. Any other that is illegal means a program
// that was built for another CPU.
static bool is_foreign_instruction(const siginfo_t *info) {
    return info->si_signo == SIGILL && info->si_code > 0 &&
           memcmp(info->si_addr, "\x0f\x0b", 2) != 0;
}

static void on_crash(int signal_number, siginfo_t *info, void *context) {
    if (armed && !is_foreign_instruction(info))
        start_afresh((char)(SIGNALLED + signal_number));
    sigaction(signal_number, &earlier[signal_number], NULL);
    raise(signal_number);
}

static void on_exit_call(void) {
    if (armed) {
        fflush(stdout);
        start_afresh(EXITED);
    }
}

static void on_sanitizer_report(void) {
    if (armed)
        start_afresh(SANITIZED);
}

static void on_alarm(int signal_number) {
    const double patience = watchdog_patience();
    if (armed && patience <= 0)
        start_afresh(OVERDUE);
    if (armed && patience < INT32_MAX)
        set_timer(ITIMER_REAL, patience + 1e-3);
}

// A thread whose stack has overflowed needs another to run the handler on.
static void give_threads_handler_stacks(void) {
#pragma omp parallel num_threads(cpu_thread_limit())
    {
        const stack_t stack = {.ss_sp = allocate_or_fail(HANDLER_STACK, 1),
                               .ss_size = HANDLER_STACK};
        sigaltstack(&stack, NULL);
    }
}

static void prepare_environment(void) {
    size_t count = 0;
    while (STARTED->environment[count])
        count++;
    environment = allocate_or_fail(count + 2, sizeof *environment);
    char **next = environment;
    *next++ = message;
    for (char **variable = STARTED->environment; *variable; variable++)
        if (strncmp(*variable, RESUME "=", strlen(RESUME "=")) != 0)
            *next++ = *variable;
}

void recovery_install(void) {
    prepare_environment();
    atexit(on_exit_call);
    if (ranks_count() > 1) {
        signal(SIGINT, on_stop);
        signal(SIGTERM, on_stop);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(on_sanitizer_report);
    else
        give_threads_handler_stacks();
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t c = 0; c < sizeof CRASHES / sizeof *CRASHES; c++)
        if (!__sanitizer_set_death_callback || CRASHES[c] != SIGSEGV)
            sigaction(CRASHES[c], &action, &earlier[CRASHES[c]]);
}

static void note_progress(const Progress *progress) {
    snprintf(message, sizeof message, RESUME "=..%ld %d %d %d", progress->number,
             progress->any_wrong, progress->any_hung, progress->all_refused);
}

void recovery_start_clean(const Progress *progress) {
    fflush(NULL);
    note_progress(progress);
    start_afresh(CLEAN);
}

void recovery_arm(const Progress *progress, const Point *point) {
    note_progress(progress);
    watchdog_allow(longest_call(point->settings), longest_call(point->settings));
    armed_point = point;
    armed = true;
    on_alarm(SIGALRM);
}

void recovery_disarm(void) {
    armed = false;
    set_timer(ITIMER_REAL, 0);
}

Resumption recovery_resume(Progress *progress) {
    char *text = getenv(RESUME);
    if (!text || strlen(text) < sizeof loss)
        return FIRST_START;
    memcpy(&loss, text, sizeof loss);
    progress->number = strtol(text + sizeof loss, &text, 10);
    progress->any_wrong = strtol(text, &text, 10);
    progress->any_hung = strtol(text, &text, 10);
    progress->all_refused = strtol(text, &text, 10);
    unsetenv(RESUME);
    return loss.cause == CLEAN ? CLEAN_START : AFTER_LOSS;
}

void recovery_describe_loss(const Point *point, Result *result) {
    measure_nothing(point, result);
    // A hang cannot be told from a run that is only slow, so it counts as too long, not as wrong.
    result->hung = result->refused = loss.cause == OVERDUE;
    result->status = result->refused ? SKIPPED : FAIL;
    describe(loss, point, result->reason, sizeof result->reason);
}
