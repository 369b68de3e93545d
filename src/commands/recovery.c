#include "recovery.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/startup.h"
#include "base/threads.h"
#include "base/units.h"
#include "output/streams.h"
#include "run/watchdog.h"

// The fresh start learns all from this variable. It holds the letters of a Loss, and then a
// Progress.
#define RESUME "OFFBENCH_RESUME"

enum { EXITED = 'x', SANITIZED = 's', OVERDUE = 't', SIGNALLED = 'A' }; // the last, plus its number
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

// It exists only under the sanitizers, whose own report of a crash says more than a signal does.
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));

static void set_timer(int timer, double seconds) {
    const struct timeval wait = {(time_t)seconds, (suseconds_t)(1e6 * (seconds - floor(seconds)))};
    setitimer(timer, &(struct itimerval){.it_value = wait}, NULL);
}

// Only system calls: this runs in a signal handler, in any thread.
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
    sched_setaffinity(0, sizeof STARTED->cpus, &STARTED->cpus);
    streams_restore();
    execve("/proc/self/exe", STARTED->arguments, environment);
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

void recovery_arm(const Progress *progress, const Point *point) {
    snprintf(message, sizeof message, RESUME "=..%ld %d %d", progress->number, progress->any_wrong,
             progress->all_refused);
    watchdog_allow(longest_call(point->settings), longest_call(point->settings));
    armed = true;
    on_alarm(SIGALRM);
}

void recovery_disarm(void) {
    armed = false;
    set_timer(ITIMER_REAL, 0);
}

bool recovery_resumes(Progress *progress) {
    char *text = getenv(RESUME);
    if (!text || strlen(text) < sizeof loss)
        return false;
    memcpy(&loss, text, sizeof loss);
    progress->number = strtol(text + sizeof loss, &text, 10);
    progress->any_wrong = strtol(text, &text, 10);
    progress->all_refused = strtol(text, &text, 10);
    unsetenv(RESUME);
    return true;
}

void recovery_describe_loss(const Point *point, Result *result) {
    measure_nothing(point, result);
    const char *who =
        loss.in_variant == 'y' ? "the variant" : "the code that fills or checks its arrays";
    const int signal_number = loss.cause - SIGNALLED;
    char *reason = result->reason;
    const size_t room = sizeof result->reason;
    // A hang cannot be told from a run that is only slow, so it counts as too long, not as wrong.
    result->refused = loss.cause == OVERDUE;
    result->status = result->refused ? SKIPPED : FAIL;
    if (loss.cause == OVERDUE)
        snprintf(reason, room,
                 "%s hung or outlasted the limit of %s, and was stopped; --force lifts the limit",
                 who, as_duration(point->settings->limit_seconds).text);
    else if (loss.cause == EXITED)
        snprintf(reason, room, "%s called exit", who);
    else if (loss.cause == SANITIZED)
        snprintf(reason, room, "%s was stopped by a sanitizer, whose report is on standard error",
                 who);
    else if (signal_number == SIGABRT && point_leaves_host(point))
        snprintf(reason, room, "%s crashed: %s, which is also how OpenMP ends a kernel that faults",
                 who, strsignal(signal_number));
    else
        snprintf(reason, room, "%s crashed: %s", who, strsignal(signal_number));
}
