// crunch's four functions as target tasks. Each waits only for the data that it needs, so
// function_a can run beside function_b and function_c:
//
//     a: s = u . v ----------------------------.
//     b: x = u + v --> c: y = row sums of A ---'--> d: z
//
//     clang -O3 -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda --offload-arch=sm_90 tasks.c
//     ./a.out 10000
#include <stdio.h>
#include <stdlib.h>

static double *ones(long count) {
    double *array = calloc(count, sizeof *array);
    if (!array) {
        fputs("there is not enough memory\n", stderr);
        exit(3);
    }
    for (long i = 0; i < count; i++)
        array[i] = 1;
    return array;
}

static void print_vector(const char *name, const double *values, long n) {
    printf("%s: \n", name);
    for (long i = 0; i < n && i < 30; i++)
        printf("%g ", values[i]);
    putchar('\n');
}

int main(int argc, char **argv) {
    const long n = argc == 2 ? (long)strtod(argv[1], NULL) : 0;
    if (n < 1 || n > 1000000000) {
        fputs("usage: tasks N\n", stderr);
        return 2;
    }
    double *A = ones(n * n), *u = ones(n), *v = ones(n), *x = ones(n), *y = ones(n), *z = ones(n);
    double s = 0;

#pragma omp target data map(to : u[0 : n], v[0 : n], A[0 : n * n]) map(tofrom : s) \
    map(from : x[0 : n], y[0 : n], z[0 : n])
    {
#pragma omp target parallel for nowait depend(out : s) reduction(+ : s)
        for (long i = 0; i < n; i++) // function_a: one team is enough
            s += u[i] * v[i];

#pragma omp target teams distribute parallel for nowait depend(out : x[0])
        for (long i = 0; i < n; i++) // function_b
            x[i] = u[i] + v[i];

#pragma omp target teams distribute nowait depend(in : x[0]) depend(out : y[0])
        for (long i = 0; i < n; i++) { // function_c: a team sums each row
            double sum = 0;
#pragma omp parallel for reduction(+ : sum)
            for (long j = 0; j < n; j++)
                sum += A[i * n + j] * x[i];
            y[i] = sum;
        }

// Without map(s), this task would take the host's s as it is when the task is created.
#pragma omp target teams distribute parallel for nowait depend(in : s, x[0], y[0]) map(s)
        for (long i = 0; i < n; i++) // function_d
            z[i] = (i % 2 == 0 ? s : 1) * x[i] + y[i];

#pragma omp taskwait
    }

    printf("N: \n%ld\ns: \n%g\n", n, s);
    print_vector("x", x, n);
    print_vector("y", y, n);
    print_vector("z", z, n);
}
