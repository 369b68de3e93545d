// A program made of cases, of which its argument names one. A comment of the form `// KIND NAME`
// marks each line on which `offlab check` must find a fault, and it must find no other.
#pragma once

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000 };

static struct {
    const char *name;
    void (*run)(void);
} cases[100];
static int case_count;

#define CASE(function)                                              \
    static void function(void);                                     \
    __attribute__((constructor)) static void add_##function(void) { \
        cases[case_count].name = #function;                         \
        cases[case_count++].run = function;                         \
    }                                                               \
    static void function(void)

#define KERNEL _Pragma("omp target teams distribute parallel for")

static inline double *filled(double value) {
    double *array = (double *)malloc(N * sizeof *array);
    for (int i = 0; i < N; i++)
        array[i] = value;
    return array;
}

static inline void show(double value) {
    printf("%g\n", value);
}

int main(int argc, char **argv) {
    for (int c = 0; c < case_count && argc > 1; c++)
        if (strcmp(cases[c].name, argv[1]) == 0)
            cases[c].run();
}
