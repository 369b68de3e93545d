// Mistakes in mapping, each beside a correct form that looks much the same.
#include "cases.h"

static void add(double *to, const double *from) {
    KERNEL for (int i = 0; i < N; i++) to[i] += from[i];
}

CASE(update_to_is_missing) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N]) map(tofrom : b[0 : N])
    for (int step = 0; step < 3; step++) {
        a[5] = step + 10;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            b[i] += a[i]; // stale_device_read a
    }
}

CASE(update_from_is_missing) {
    double *a = filled(1), *b = filled(2), total = 0;
#pragma omp target data map(to : a[0 : N]) map(tofrom : b[0 : N])
    {
        add(b, a);
        for (int i = 0; i < N; i++)
            total += b[i]; // stale_host_read b
    }
    show(total);
}

CASE(updates_are_there) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N]) map(tofrom : b[0 : N])
    for (int step = 0; step < 3; step++) {
        a[5] = step + 10;
#pragma omp target update to(a[5 : 1])
        add(b, a);
#pragma omp target update from(b[2 : 8])
        show(b[5] + a[7]);
    }
    show(b[N - 1]);
}

CASE(update_is_too_short) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N], b[0 : N])
    {
        add(b, a);
#pragma omp target update from(b[0 : N / 2])
        show(b[N / 2 - 1]);
        show(b[N / 2]); // stale_host_read b
    }
}

CASE(host_writes_the_same_again) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N]) map(tofrom : b[0 : N])
    {
        *(volatile double *)a = 1;
        add(b, a);
    }
}

CASE(result_is_mapped_to) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N], b[0 : N])
    add(b, a);
    show(b[3]); // stale_host_read b
}

CASE(result_is_written_over_by_the_host) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N], b[0 : N])
    add(b, a);
    memset(b, 0, N * sizeof *b);
    show(b[3]);
}

CASE(hosts_write_is_lost_at_the_end) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N]) map(tofrom : b[0 : N])
    {
        add(b, a);
        b[0] = 100;
    }
    show(b[0]); // stale_host_read b
}

CASE(input_is_mapped_from) {
    double *a = filled(1), *b = filled(2);
#pragma omp target teams distribute parallel for map(to : a[0 : N]) map(from : b[0 : N])
    for (int i = 0; i < N; i++)
        b[i] += a[i]; // unwritten_read b
}

CASE(border_is_never_written) {
    double *b = filled(2);
#pragma omp target teams distribute parallel for map(from : b[0 : N])
    for (int i = 1; i < N - 1; i++)
        b[i] = i;
    show(b[1]);
    show(b[0]); // unwritten_read b
}

CASE(heap_is_never_written) {
    double *a = malloc(N * sizeof *a), *b = filled(2);
#pragma omp target teams distribute parallel for map(to : a[0 : N]) map(tofrom : b[0 : N])
    for (int i = 0; i < N; i++) // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign)
        b[i] += a[i];           // unwritten_read a
}

CASE(scratch_is_written_first) {
    double *a = malloc(N * sizeof *a), *b = calloc(N, sizeof *b);
#pragma omp target data map(alloc : a[0 : N]) map(tofrom : b[0 : N])
    {
        KERNEL for (int i = 0; i < N; i++) a[i] = i;
        add(b, a);
    }
    show(b[7]);
}

CASE(bytes_are_written_one_by_one) {
    unsigned char *bytes = malloc(2048);
    int total = 0;
#pragma omp target map(alloc : bytes[0 : 2048]) map(total)
    for (int i = 0; i < 256; i++) {
        volatile unsigned char *first = &bytes[8 * i];
        *first = i;
        total += *first;
    }
    snprintf((char *)bytes, 2, "%d", total);
    show(bytes[0]);
}

CASE(section_is_short) {
    double *a = filled(1), *b = filled(2);
#pragma omp target teams distribute parallel for map(to : a[0 : N - 1]) map(tofrom : b[0 : N])
    for (int i = 0; i < N; i++)
        b[i] += a[i]; // outside_section a
}

CASE(section_starts_late) {
    double *b = filled(2);
#pragma omp target teams distribute parallel for map(tofrom : b[1 : N - 1])
    for (int i = 0; i < N; i++)
        b[i] = 3; // outside_section b
}

CASE(section_is_a_row_of_a_matrix) {
    double *a = calloc((size_t)N * N, sizeof *a), total = 0;
#pragma omp target teams distribute parallel for map(to : a[0 : N]) reduction(+ : total)
    for (int i = 0; i < N; i++)
        total += a[i * N]; // outside_section a
}

CASE(section_is_a_part) {
    double *b = filled(2);
#pragma omp target teams distribute parallel for map(tofrom : b[10 : 20])
    for (int i = 10; i < 30; i++)
        b[i] = 3;
    show(b[9] + b[10] + b[30]);
}

CASE(section_is_in_bytes) {
    double *a = filled(1);
#pragma omp target enter data map(alloc : a[0 : N * sizeof *a]) // section_too_long a
}

CASE(stack_section_is_long) {
    double box[8][8] = {0};
#pragma omp target enter data map(alloc : box[1 : 8]) // section_too_long box
}

CASE(stack_array_is_stale) {
    int counts[16] = {0};
#pragma omp target data map(to : counts)
    {
#pragma omp target
        counts[3] = 7;
        show(counts[3]); // stale_host_read counts
    }
}

static __attribute__((noinline)) void use_stack(int value) {
    int scratch[16] = {0}, result = 0;
    scratch[2] = value;
#pragma omp target map(to : scratch) map(from : result)
    result = ++scratch[2];
    show(result);
}

CASE(stack_is_used_again) {
    use_stack(1);
    use_stack(2);
}

CASE(heap_is_used_again) {
    for (int round = 0; round < 3; round++) {
        double *a = filled(1), *b = calloc(N, sizeof *b);
        show(b[1]);
#pragma omp target data map(to : a[0 : N], b[0 : N])
        add(b, a);
        free(a);
        free(b);
    }
}

CASE(pointer_is_not_mapped) {
    double *a = filled(1), *b = filled(2);
#pragma omp target teams distribute parallel for map(tofrom : b[0 : N])
    for (int i = 0; i < N; i++)
        b[i] += a[i]; // unmapped_pointer a
}

typedef struct {
    int length;
    double *values;
} Row;

CASE(struct_is_mapped_alone) {
    Row row = {N, filled(1)};
#pragma omp target teams distribute parallel for map(to : row)
    for (int i = 0; i < N; i++)
        row.values[i] = row.length; // unmapped_pointer row
}

CASE(struct_is_mapped_deeply) {
    Row row = {N, filled(1)};
#pragma omp target teams distribute parallel for map(row, row.values[0 : N])
    for (int i = 0; i < N; i++)
        row.values[i] = row.length;
    show(row.values[4]);
}

CASE(rows_are_mapped_without_their_table) {
    double *rows[2] = {filled(1), filled(2)};
#pragma omp target map(to : rows)
    rows[1][0] = 3; // unmapped_pointer rows
}

typedef Row WholeRow;
#pragma omp declare mapper(whole : WholeRow r) map(r, r.values[0 : r.length])
#pragma omp declare mapper(shortened : WholeRow r) map(r, r.values[0 : r.length - 1])

CASE(mapper_is_right) {
    Row row = {N, filled(1)};
#pragma omp target map(mapper(whole), tofrom : row)
    row.values[N - 1] = 3;
    show(row.values[N - 1]);
}

CASE(mapper_is_short) {
    Row row = {N, filled(1)};
#pragma omp target map(mapper(shortened), tofrom : row)
    row.values[N - 1] = 3; // outside_section row
}

CASE(mapper_only_uploads) {
    Row row = {N, filled(1)};
#pragma omp target map(mapper(whole), to : row)
    row.values[2] = 3;
    show(row.values[2]); // stale_host_read row
}

double gain = 1, table[4];
#pragma omp declare target(gain, table)

CASE(global_is_mapped_in_vain) {
    double result;
    gain = 3;
#pragma omp target map(to : gain) map(from : result)
    result = gain; // stale_device_read gain
    show(result);
}

CASE(global_stays_on_the_device) {
#pragma omp target
    table[1] = 5;
    show(table[1]); // stale_host_read table
}

CASE(globals_are_updated) {
    gain = 3;
#pragma omp target update to(gain)
#pragma omp target
    table[1] = gain;
#pragma omp target update from(table)
    show(table[1]);
}

CASE(memset_is_on_the_host_alone) {
    double *b = filled(2);
#pragma omp target data map(tofrom : b[0 : N])
    {
        memset(b, 0, N * sizeof *b);
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            b[i]++; // stale_device_read b
    }
}

CASE(memcpy_takes_the_old_values) {
    double *a = filled(1), *b = filled(2), *kept = filled(0);
#pragma omp target data map(to : a[0 : N]) map(tofrom : b[0 : N])
    {
        add(b, a);
        memcpy(kept, b, N * sizeof *b); // stale_host_read b
    }
    show(kept[1]);
}

CASE(library_fills_the_array) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N], b[0 : N])
    add(b, a);
    sscanf("7 8", "%lf %lf", b, b + 1); // NOLINT(cert-err34-c)
    show(b[0]);
#pragma omp target map(b[0 : N])
    b[1]++;
}

CASE(device_memory_is_not_cleared) {
    double *sums = omp_target_alloc(N * sizeof *sums, 0);
#pragma omp target teams distribute parallel for is_device_ptr(sums)
    for (int i = 0; i < N; i++)
        sums[i] += i; // unwritten_read sums
}

CASE(device_memory_is_short) {
    double *cells = omp_target_alloc(N, 0);
#pragma omp target teams distribute parallel for is_device_ptr(cells)
    for (int i = 0; i < N; i++)
        cells[i] = i; // outside_section cells
}

CASE(host_follows_a_device_pointer) {
    double *cells = omp_target_alloc(N * sizeof *cells, 0);
#pragma omp target is_device_ptr(cells)
    cells[0] = 1;
    show(cells[0]); // unmapped_pointer cells
}

CASE(device_memory_is_copied) {
    double *a = filled(1), *cells = omp_target_alloc(N * sizeof *cells, 0);
    omp_target_memcpy(cells, a, N * sizeof *a, 0, 0, 0, omp_get_initial_device());
#pragma omp target teams distribute parallel for is_device_ptr(cells)
    for (int i = 0; i < N; i++)
        cells[i] *= 2;
    omp_target_memcpy(a, cells, N * sizeof *a, 0, 0, omp_get_initial_device(), 0);
    omp_target_free(cells, 0);
    show(a[1]);
}

CASE(device_address_is_used) {
    double *a = filled(1);
#pragma omp target data map(tofrom : a[0 : N]) use_device_ptr(a)
#pragma omp target is_device_ptr(a)
    a[1] = 4;
    show(a[1]);
}

CASE(second_device_is_behind) {
    double *a = filled(1), result;
#pragma omp target enter data map(to : a[0 : N]) device(0)
#pragma omp target enter data map(to : a[0 : N]) device(1)
#pragma omp target device(0)
    a[0] = 5;
#pragma omp target update from(a[0 : N]) device(0)
#pragma omp target device(1) map(from : result)
    result = a[0]; // stale_device_read a
    show(result);
}

CASE(threads_share_out_devices) {
    double *a = filled(1);
#pragma omp parallel for num_threads(4)
    for (int part = 0; part < 4; part++) {
        const int first = part * N / 4;
#pragma omp target teams distribute parallel for device(part % 2) map(tofrom : a[first : N / 4])
        for (int i = first; i < first + N / 4; i++)
            a[i] += part;
    }
    show(a[0] + a[N - 1]);
}

CASE(another_thread_writes) {
    double *a = filled(1), result;
#pragma omp target data map(to : a[0 : N])
    {
#pragma omp parallel for num_threads(3)
        for (int i = 0; i < N; i++)
            a[i] = 2;
#pragma omp target map(from : result)
        result = a[N - 1]; // stale_device_read a
    }
    show(result);
}

CASE(private_arrays_and_allocations) {
    double *b = filled(2), weights[3] = {1, 2, 3};
#pragma omp target teams distribute parallel for firstprivate(weights) map(tofrom : b[0 : N])
    for (int i = 0; i < N; i++) {
        static const double steps[2] = {0.5, 1.5};
        double *own = malloc(64 * sizeof *own);
        own[i % 64] = weights[i % 3] * steps[i % 2];
        b[i] = own[i % 64];
        free(own);
    }
    show(b[5]);
}

CASE(pointers_are_swapped) {
    double *a = filled(1), *b = filled(2);
#pragma omp target enter data map(to : a[0 : N], b[0 : N])
    for (int step = 0; step < 3; step++) {
        add(b, a);
        double *held = a;
        a = b;
        b = held;
    }
#pragma omp target exit data map(from : a[0 : N]) map(delete : b[0 : N])
    show(a[1]);
}
