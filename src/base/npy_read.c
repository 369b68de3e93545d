#include "npy.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "array.h"
#include "fail.h"

enum { LONGEST_HEADER = 1 << 16, MOST_AXES = 32, BATCH = 8192 };

typedef struct {
    char path[PATH_MAX];
    FILE *stream;
    char kind; // 'f', 'i', 'u' or 'b'
    int width; // bytes an element
    bool big_endian, fortran_order;
    int axes;
    int64_t shape[MOST_AXES];
} Source;

static void read_or_fail(const Source *source, void *to, size_t bytes) {
    if (fread(to, 1, bytes, source->stream) != bytes)
        fail(EXIT_USAGE, "%s: %s", source->path,
             ferror(source->stream) ? strerror(errno) : "the file is cut short");
}

static char *read_header_text(const Source *source) {
    unsigned char start[8];
    read_or_fail(source, start, sizeof start);
    if (memcmp(start, "\x93NUMPY", 6) != 0)
        fail(EXIT_USAGE, "%s: not a .npy file%s; write it with numpy.save", source->path,
             start[0] == 0x80 ? " but a pickle" : "");
    if (start[6] < 1 || start[6] > 3)
        fail(EXIT_USAGE, "%s: unknown .npy version %d", source->path, start[6]);
    uint32_t length = 0;
    read_or_fail(source, &length, start[6] == 1 ? 2 : 4);
    if (length > LONGEST_HEADER)
        fail(EXIT_USAGE, "%s: a header of %u bytes is too long", source->path, length);
    char *text = allocate_or_fail(length + 1, 1);
    read_or_fail(source, text, length);
    return text;
}

// The header is a Python dictionary with three keys; this finds the value of one.
static const char *value_of(const Source *source, const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found)
        fail(EXIT_USAGE, "%s: the header has no %s", source->path, key);
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static void parse_type(Source *source, const char *text) {
    source->big_endian = *text == '>';
    text += strspn(text, "<>|=");
    source->kind = *text;
    if (source->kind == 'O')
        fail(EXIT_USAGE, "%s: it holds pickled objects, not numbers", source->path);
    const long width = *text ? strtol(text + 1, NULL, 10) : 0;
    if (!*text || !strchr("fiub", *text) ||
        !(width == 8 || width == 4 || width == 2 || (width == 1 && *text != 'f')))
        fail(EXIT_USAGE,
             "%s: its element type '%.*s' is not a plain real or integer of up to 64 bits",
             source->path, (int)smaller(16, (int64_t)strcspn(text, "'\"")), text);
    source->width = (int)width;
}

static void parse_shape(Source *source, const char *text) {
    const bool opened = *text == '(';
    text += strspn(text, "( ");
    while (isdigit((unsigned char)*text) && source->axes < MOST_AXES) {
        char *end;
        source->shape[source->axes++] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    if (!opened || *text != ')')
        fail(EXIT_USAGE, "%s: the header's shape cannot be read", source->path);
}

static void require_all_data(const Source *source) {
    double wanted = source->width;
    for (int axis = 0; axis < source->axes; axis++)
        wanted *= (double)source->shape[axis];
    struct stat status;
    fstat(fileno(source->stream), &status);
    const double present = (double)(status.st_size - ftell(source->stream));
    if (present < wanted)
        fail(EXIT_USAGE,
             "%s: the file is cut short: its shape needs %.0f bytes of data, and it has %.0f",
             source->path, wanted, present);
}

static Source open_source(const char *folder, const char *name) {
    Source source = {0};
    snprintf(source.path, sizeof source.path, "%s/%s.npy", folder, name);
    source.stream = fopen(source.path, "rb");
    if (!source.stream)
        fail(EXIT_USAGE, "%s: %s", source.path, strerror(errno));
    char *header = read_header_text(&source);
    parse_type(&source, value_of(&source, header, "descr"));
    parse_shape(&source, value_of(&source, header, "shape"));
    source.fortran_order = *value_of(&source, header, "fortran_order") == 'T';
    free(header);
    require_all_data(&source);
    return source;
}

static void require_shape(const Source *source, const Array *array) {
    if (source->axes == (array->columns ? 2 : 1) && source->shape[0] == array->rows &&
        source->shape[1] == array->columns)
        return;
    char found[MOST_AXES * 24] = "";
    for (int axis = 0; axis < source->axes; axis++)
        snprintf(found + strlen(found), 24, "%s%ld", axis ? ", " : "", source->shape[axis]);
    char wanted[48];
    snprintf(wanted, sizeof wanted, array->columns ? "%ld, %ld" : "%ld", array->rows,
             array->columns);
    fail(EXIT_USAGE, "%s: wrong shape (%s); %s must be (%s)", source->path, found, array->name,
         wanted);
}

int64_t npy_rows(const char *folder, const char *name) {
    const Source source = open_source(folder, name);
    fclose(source.stream);
    if (source.shape[0] == 0)
        fail(EXIT_USAGE, "%s: wrong shape: it is empty or a single number", source.path);
    return source.shape[0];
}

void npy_inspect(const char *folder, const Array *array) {
    const Source source = open_source(folder, array->name);
    fclose(source.stream);
    require_shape(&source, array);
}

static double half_to_double(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double decode(const Source *source, const unsigned char *bytes) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } element = {0};
    for (int b = 0; b < source->width; b++)
        element.bits = element.bits << 8 | bytes[source->big_endian ? b : source->width - 1 - b];
    if (source->kind == 'f')
        return source->width == 8   ? element.wide
               : source->width == 4 ? element.narrow
                                    : half_to_double(element.bits);
    const int spare_bits = 64 - 8 * source->width;
    return source->kind == 'i' ? (double)((int64_t)(element.bits << spare_bits) >> spare_bits)
                               : (double)element.bits;
}

static bool can_hold(Type type, double value) {
    if (type == F64 || type == F32)
        return fabs(value) <= (type == F64 ? DBL_MAX : FLT_MAX);
    const double limit = ldexp(1, 8 * type_bytes(type) - 1);
    return value == floor(value) && value >= -limit && value < limit;
}

static void store(const Source *source, const Array *array, void *data, int64_t place,
                  double value) {
    const int64_t index = source->fortran_order && array->columns
                              ? place % array->rows * array->columns + place / array->rows
                              : place;
    if (isnan(value))
        fail(EXIT_USAGE, "%s: element %ld is NaN", source->path, index);
    if (!can_hold(array->type, value))
        fail(EXIT_USAGE, "%s: element %ld is %.17g, which is not a finite %s", source->path, index,
             value, TYPE_NAMES[array->type]);
    element_set(data, array->type, index, value);
}

void npy_load(const char *folder, const Array *array, void *data) {
    const Source source = open_source(folder, array->name);
    require_shape(&source, array);
    const int64_t elements = array_elements(array);
    unsigned char batch[BATCH * 8];
    for (int64_t first = 0; first < elements; first += BATCH) {
        const int64_t count = smaller(BATCH, elements - first);
        read_or_fail(&source, batch, count * source.width);
        for (int64_t i = 0; i < count; i++)
            store(&source, array, data, first + i, decode(&source, batch + i * source.width));
    }
    fclose(source.stream);
}
