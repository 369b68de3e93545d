// Small programs for `offlab profile`, one for each word on the command line.
// A comment after a directive names its line for the tests.
#include <dlfcn.h>
#include <omp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 50000, TURNS = 10 };
static double *x, *y;

static void add(void) {
#pragma omp target teams distribute parallel for map(to : x[0 : N]) map(tofrom : y[0 : N]) // add
    for (int i = 0; i < N; i++)
        y[i] += x[i];
}

static void careless(void) {
    for (int turn = 0; turn < TURNS; turn++)
        add();
}

static void careful(void) {
#pragma omp target data map(to : x[0 : N]) map(tofrom : y[0 : N]) // careful
    for (int turn = 0; turn < TURNS; turn++) {
        add();
        double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : y[0 : N])
        for (int i = 0; i < N; i++)
            sum += y[i];
    }
}

// The least that the host can change: one bit, somewhere new each time.
static void changing(void) {
#pragma omp target data map(alloc : x[0 : N], y[0 : N])
    for (int turn = 0; turn < TURNS; turn++) {
        x[N - 1 - turn * 4999] *= -1;
        y[turn] = -turn;
#pragma omp target update to(x[0 : N], y[0 : N])
        add();
#pragma omp target update from(y[0 : N])
    }
}

static void resetting(void) {
#pragma omp target data map(alloc : x[0 : N], y[0 : N])
    for (int turn = 0; turn < TURNS; turn++) {
#pragma omp target update to(x[0 : N], y[0 : N]) // reset
        add();
    }
}

static void scratch(void) {
    for (int turn = 0; turn < TURNS; turn++) {
#pragma omp target map(alloc : y[0 : N]) // scratch
        y[0] = turn;
    }
}

static void members(void) {
    struct {
        int count;
        double *cells;
    } grid = {N, x};
#pragma omp target map(to : grid, grid.cells[N / 2 : N / 4]) map(from : y[0 : 1]) // members
    y[0] = grid.cells[N / 2] + grid.count;
}

static void routines(void) {
    const int host = omp_get_initial_device();
    void *first = omp_target_alloc(N, 0), *second = omp_target_alloc(N, 1);
    omp_target_memcpy(first, x, N, 0, 0, 0, host); // memcpy
    omp_target_memcpy(second, first, N, 0, 0, 1, 0);
    omp_target_free(first, 0);
    omp_target_free(second, 1);
}

static void threads(void) {
#pragma omp parallel num_threads(4)
    for (int turn = 0; turn < 100; turn++) {
        double *mine = x + omp_get_thread_num() * 100;
#pragma omp target device(omp_get_thread_num()) map(tofrom : mine[0 : 100]) // threads
        mine[0]++;
    }
}

// Neither region can end until the other has begun.
static void overlapping(void) {
    int begun[2] = {0, 0};
    const intptr_t address = (intptr_t)begun; // the emulated device can reach the host's memory
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int me = 0; me < 2; me++) {
#pragma omp target nowait firstprivate(me, address) map(tofrom : x[me * 100 : 100]) // nowait
        {
            volatile int *flags = (volatile int *)address;
            flags[me] = 1;
            while (!flags[1 - me])
                x[me * 100]++;
        }
    }
}

static void many(void) {
    for (int turn = 0; turn < 1000000; turn++) {
#pragma omp target // many
        {
        }
    }
}

static void forking(void) {
    add();
    if (fork() == 0) {
        scratch();
        _exit(0);
    }
    wait(NULL);
    add();
}

static void crashing(void) {
    careless();
#pragma omp target // crash
    raise(SIGSEGV);
}

static void waiting(void) {
    careless();
    puts("ready");
    fflush(stdout);
    pause();
}

static void echoing(void) {
    add();
    for (int letter; (letter = getchar()) != EOF;)
        putchar(letter);
    fputs("to stderr\n", stderr);
    exit(7);
}

// Each letter of the input is a step: change y on the host or on the device, or copy it.
static void scripted(void) {
#pragma omp target data map(alloc : y[0 : 100])
    for (int letter, step = 1; (letter = getchar()) != EOF; step++) {
        if (letter == 'h')
            y[step % 100] = step;
        if (letter == 'd') {
#pragma omp target map(alloc : y[0 : 100])
            y[step % 100] = step;
        }
#pragma omp target update to(y[0 : 100]) if (letter == 't')
#pragma omp target update from(y[0 : 100]) if (letter == 'f')
    }
}

// As a daemon does. The file that it then opens gets the lowest descriptor.
static void closing(void) {
    for (int file = 3; file < 256; file++)
        close(file);
    FILE *out = fopen(getenv("OUT"), "w");
    for (int turn = 0; turn < 500; turn++)
        add();
    fputs("done", out);
    fclose(out);
}

static void leave(int number) {
    exit(0); // NOLINT(bugprone-signal-handler): programs do this
}

// The profiler calls getrlimit as its log grows, and so while it holds the log's lock.
static volatile bool interrupts;

int getrlimit(int resource, void *limit) {
    if (interrupts)
        raise(SIGUSR1);
    return (int)syscall(SYS_prlimit64, 0, resource, NULL, limit);
}

static void interrupted(void) {
    add();
    signal(SIGUSR1, leave);
    alarm(20);
    interrupts = true;
    many();
    exit(1);
}

// A GPU's code holds such a constant for each kernel; its third byte says generic mode.
#ifdef KERNEL_ENVIRONMENT
#pragma omp declare target
__attribute__((used)) const char KERNEL_ENVIRONMENT[24] = {0, 0, 1, [23] = 1};
#pragma omp end declare target
#endif

// The name is found only on this program's own run path.
static void opening(void) {
    add();
    exit(dlopen("libbeside.so", RTLD_NOW) ? 0 : 1);
}

int main(int count, char **words) {
    const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {{"careless", careless},   {"careful", careful}, {"changing", changing},
                  {"resetting", resetting}, {"scratch", scratch}, {"members", members},
                  {"routines", routines},   {"threads", threads}, {"overlapping", overlapping},
                  {"many", many},           {"forking", forking}, {"crashing", crashing},
                  {"waiting", waiting},     {"echoing", echoing}, {"opening", opening},
                  {"scripted", scripted},   {"closing", closing}, {"interrupted", interrupted}};
    x = calloc(N, sizeof *x);
    y = calloc(N, sizeof *y);
    for (int i = 0; i < N; i++)
        x[i] = i + 1;
    for (size_t each = 0; count > 1 && each < sizeof habits / sizeof *habits; each++)
        if (strcmp(words[1], habits[each].name) == 0)
            habits[each].run();
}
