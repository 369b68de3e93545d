// number_crunching, loopgpu and taskgpu: crunch on inputs of all ones, printed so that `diff`
// compares them. The build sets CLASSIC_VARIANT to the variant that the program runs.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/device.h"
#include "base/fail.h"
#include "base/registry.h"
#include "measure/fit.h"
#include "output/output.h"
#include "run/execute.h"
#include "workloads/crunch/crunch.h"

enum { VALUES_SHOWN = 30 };

static void print_vector(const char *label, const double *values, int64_t n) {
    printf("%s: \n", label);
    for (int64_t i = 0; i < smaller(n, VALUES_SHOWN); i++)
        printf("%g ", values[i]);
    putchar('\n');
}

static void print_results(const Storage *storage, int64_t n) {
    printf("N: \n%ld\ns: \n%g\n", n, *(const double *)storage->host[S]);
    print_vector("x", storage->host[X], n);
    print_vector("y", storage->host[Y], n);
    print_vector("z", storage->host[Z], n);
    output_flush();
}

static int64_t parse_size(int argc, char **argv) {
    char *end = NULL;
    const double n = argc == 2 ? strtod(argv[1], &end) : 0;
    if (!(n >= 1 && n < 0x1p62) || n != floor(n) || *end)
        fail(EXIT_USAGE, "usage: %s N, where N is a whole number, 1 or more",
             program_invocation_short_name);
    return (int64_t)n;
}

int main(int argc, char **argv) {
    const int64_t n = parse_size(argc, argv);
    const Workload *crunch = registry_find("crunch");
    Point point = point_default(crunch, variant_find(crunch, CLASSIC_VARIANT), &DEFAULT_SETTINGS);
    point_set_size(&point, (double)n);
    point.problem.option[INIT] = ONES;
    const Device *device = device_open(true);
    if (device->problem[0])
        fprintf(stderr, "%s: running on the CPU, as no GPU is usable: %s\n",
                program_invocation_short_name, device->problem);
    char reason[320] = "the host refused the memory";
    Storage storage;
    if (!fit_point(&point, reason, sizeof reason) || !storage_create(&storage, &point))
        fail(EXIT_MACHINE, "N = %ld: %s", n, reason);
    execute_from_start(&point, &storage, 1);
    print_results(&storage, n);
    storage_destroy(&storage);
    return 0;
}
