// The same mistakes as C++ makes them.
#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "cases.h"

CASE(vector_is_used_in_the_kernel) {
    std::vector<double> cells(N, 1);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        cells[i] += 1; // unmapped_pointer cells
}

CASE(vectors_data_is_mapped) {
    std::vector<double> cells(N, 1);
    double *data = cells.data();
#pragma omp target teams distribute parallel for map(data[0 : N])
    for (int i = 0; i < N; i++)
        data[i] += 1;
    show(std::accumulate(cells.begin(), cells.end(), 0.0));
    show(static_cast<double>((std::to_string(cells[0]) + std::string(300, 'x')).size()));
}

CASE(algorithm_reads_old_values) {
    std::vector<double> cells(N, 1);
    double *data = cells.data();
#pragma omp target teams distribute parallel for map(to : data[0 : N])
    for (int i = 0; i < N; i++)
        data[i] += 1;
    show(std::accumulate(cells.begin(), cells.end(), 0.0)); // stale_host_read data
}

CASE(algorithm_fills_the_host_alone) {
    std::vector<int> cells(N, 1);
    int *data = cells.data();
#pragma omp target data map(data[0 : N])
    {
        std::iota(cells.begin(), cells.end(), 5);
#pragma omp target
        data[3] *= 2; // stale_device_read data
    }
}

CASE(section_is_longer_than_the_vector) {
    std::vector<double> cells(N / 2, 1);
    double *data = cells.data();
#pragma omp target enter data map(alloc : data[0 : N]) // section_too_long data
}

CASE(new_does_not_clear) {
    const std::unique_ptr<float[]> owner(new float[N]);
    float *sums = owner.get();
#pragma omp target teams distribute parallel for map(sums[0 : N])
    for (int i = 0; i < N; i++)
        sums[i] += 1; // unwritten_read sums
}

namespace grid {
template <typename T> struct Field {
    T *values = new T[N]();
    Field() {
#pragma omp target enter data map(to : this[0 : 1], values[0 : N])
    }
    ~Field() {
#pragma omp target exit data map(delete : values[0 : N], this[0 : 1])
        delete[] values;
    }
    void add(T amount) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            values[i] += amount;
    }
    void fetch() {
#pragma omp target update from(values[0 : N])
    }
};
} // namespace grid

CASE(member_is_not_fetched) {
    grid::Field<float> field;
    field.add(2);
    show(field.values[3]); // stale_host_read this->values
}

CASE(member_is_fetched) {
    grid::Field<float> field;
    field.add(2);
    field.fetch();
    exit(field.values[3] != 2);
}

CASE(lambda_is_called_in_the_kernel) {
    double *cells = filled(1);
    const double step = 2;
#pragma omp target data map(cells[0 : N])
    {
        const auto advance = [=](int i) { cells[i] += step; };
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            advance(i);
    }
    exit(cells[3] != 3);
}
