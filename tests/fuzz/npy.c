// The input is a .npy file. It is loaded as --load would, by workloads of several shapes and types.
#include <assert.h>
#include <stdio.h>
#include <sys/stat.h>

#include "array.h"
#include "base/fail.h"
#include "base/npy.h"
#include "commands/loading.h"
#include "refusal.h"

enum { VECTOR, SQUARE, THREE_COLUMNS, BOX, SHAPES };
enum { SECOND, THIRD, FOURTH }; // options

static int shape;
static Type type;

static Arrays arrays(const Problem *p) {
    Array in = {"in", type, INPUT, p->n};
    in.columns = shape == SQUARE ? p->n : shape == THREE_COLUMNS ? 3 : 0;
    if (shape == BOX) {
        in.columns = (int64_t)p->option[SECOND];
        in.third = (int64_t)p->option[THIRD];
        in.fourth = (int64_t)p->option[FOURTH];
    }
    return (Arrays){{in}};
}

static const Workload loader = {
    .name = "loader",
    .size = {.initial = 4},
    .options = {{"second", "", 2, 1, 1e9}, {"third", "", 2, 1, 1e9}, {"fourth", "", 2, 1, 1e9}},
    .arrays = arrays,
};

// The later rows alone, as one rank of several reads them, must be those of the whole.
static void load(Input input) {
    static Sweep sweep;
    Point point;
    sweep_describe(&sweep, &loader);
    sweep.settings.load = "npy-input";
    load_and_count_points(&sweep);
    sweep_point(&sweep, 0, &point);
    const Array in = arrays(&point.problem).at[0];
    assert(in.rows > 0);
    const int64_t elements = array_elements(&in), row = elements / in.rows;
    assert(elements <= 2 * (int64_t)input.length);
    const Rows later = {in.rows / 2, in.rows - in.rows / 2};
    void *whole = allocate_or_fail(elements, type_bytes(type));
    void *part = allocate_or_fail(later.count * row, type_bytes(type));
    npy_load(sweep.settings.load, &in, (Rows){0, in.rows}, whole);
    npy_load(sweep.settings.load, &in, later, part);
    for (int64_t i = 0; i < later.count * row; i++) {
        const double value = element_get(part, type, i);
        assert(isfinite(value) && value == element_get(whole, type, later.first * row + i));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    mkdir("npy-input", 0777);
    remove("npy-input/in.npy"); // some file systems flush a file that is overwritten
    FILE *file = fopen("npy-input/in.npy", "wb");
    assert(file);
    fwrite(bytes, 1, length, file);
    fclose(file);
    type = (Type)(length % (COMPLEX_F32 + 1)); // bytes after the data are ignored
    for (shape = 0; shape < SHAPES; shape++)
        call_until_refused(load, (Input){(const char *)bytes, length});
    return 0;
}
