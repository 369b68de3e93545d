// The sequential crunch. Its functions are never inlined, so that gprof can tell them apart.
#include "crunch.h"

#define PROFILED static __attribute__((noinline))

PROFILED double function_a(const double *u, const double *v, int64_t n) {
    double s = 0;
    for (int64_t i = 0; i < n; i++)
        s += u[i] * v[i];
    return s;
}

PROFILED void function_b(const double *u, const double *v, double *x, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        x[i] = u[i] + v[i];
}

PROFILED void function_c(const double *A, const double *x, double *y, int64_t rows, int64_t n) {
    for (int64_t i = 0; i < rows; i++)
        y[i] = 0;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < n; j++)
            y[i] += A[i * n + j] * x[i];
}

PROFILED void function_d(double s, const double *x, const double *y, double *z, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        z[i] = i % 2 == 0 ? s * x[i] + y[i] : x[i] + y[i];
}

PROFILED void produce_panel(const Problem *p, int64_t first, int64_t rows) {
    double *panel = p->array[MATRIX];
    const bool ones = p->option[INIT] == ONES;
    production_begin();
    for (int64_t k = 0; k < rows * p->n; k++)
        panel[k] = crunch_input(ones, p->seed, MATRIX, first * p->n + k);
    production_end();
}

void crunch_reference(Problem *p) {
    const int64_t n = p->n;
    double *s = p->array[S], *x = p->array[X], *y = p->array[Y];
    for (int64_t step = 0; step < p->steps; step++) {
        task_begin(FUNCTION_A);
        *s = function_a(p->array[U], p->array[V], n);
        task_end(FUNCTION_A);

        task_begin(FUNCTION_B);
        function_b(p->array[U], p->array[V], x, n);
        task_end(FUNCTION_B);

        task_begin(FUNCTION_C);
        for (int64_t first = 0; first < n; first += panel_rows(p)) {
            const int64_t rows = smaller(panel_rows(p), n - first);
            if (in_panels(p))
                produce_panel(p, first, rows);
            function_c(p->array[MATRIX], x + first, y + first, rows, n);
        }
        task_end(FUNCTION_C);

        task_begin(FUNCTION_D);
        function_d(*s, x, y, p->array[Z], n);
        task_end(FUNCTION_D);
    }
}
