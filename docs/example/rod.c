// Warms one end of a rod. It has three mistakes, which docs/guide/mistakes.md finds and mends.
#include <stdio.h>

enum { N = 1000, STEPS = 10 };

int main(void) {
    static double now[N], next[N];
#pragma omp target data map(to : now[0 : N], next[0 : N])
    for (int step = 1; step <= STEPS; step++) {
        now[0] = 10 * step;
#pragma omp target teams distribute parallel for nowait
        for (int i = 1; i < N - 1; i++)
            next[i] = (now[i - 1] + now[i] + now[i + 1]) / 3;
#pragma omp target teams distribute parallel for nowait
        for (int i = 1; i < N - 1; i++)
            now[i] = next[i];
#pragma omp taskwait
    }
    printf("%g\n", now[1]);
}
