#include "elements.h"
#include "fail.h"

#include <stdio.h>
#include <string.h>

const char *const TYPE_NAMES[] = {"f64", "f32", "i64", "i32",  "i8", "u64",
                                  "u32", "u16", "u8",  "c128", "c64"};
const char *const ROLE_NAMES[] = {"input", "output", "updated", "table", "scratch"};

Type part_type(Type type) {
    if (type == COMPLEX_F64)
        return F64;
    if (type == COMPLEX_F32)
        return F32;
    return type;
}

int part_count(Type type) {
    return part_type(type) == type ? 1 : 2;
}

bool is_floating(Type type) {
    return part_type(type) == F64 || part_type(type) == F32;
}

bool is_unsigned(Type type) {
    return type >= UNSIGNED_64 && type <= UNSIGNED_8;
}

bool is_wide_integer(Type type) {
    return type == I64 || type == UNSIGNED_64;
}

Type arithmetic_type(Type type) {
    if (is_unsigned(type))
        return type == UNSIGNED_64 ? I64 : I32;
    return part_type(type);
}

int type_bytes(Type type) {
    static const int BYTES[] = {
        [F64] = 8,        [F32] = 4,         [I64] = 8,         [I32] = 4,
        [I8] = 1,         [UNSIGNED_64] = 8, [UNSIGNED_32] = 4, [UNSIGNED_16] = 2,
        [UNSIGNED_8] = 1, [COMPLEX_F64] = 8, [COMPLEX_F32] = 4};
    return BYTES[type];
}

int array_count(const Arrays *arrays) {
    if (arrays->at[MAX_ARRAYS].name)
        fail(EXIT_USAGE, "a workload has at most %d arrays, and %s is one too many", MAX_ARRAYS,
             arrays->at[MAX_ARRAYS].name);
    int count = 0;
    while (count < MAX_ARRAYS && arrays->at[count].name)
        count++;
    return count;
}

int64_t array_elements(const Array *array) {
    return array->rows * larger(array->columns, 1) * larger(array->third, 1) *
           larger(array->fourth, 1) * part_count(array->type);
}

double array_bytes(const Array *array) {
    return (double)array->rows * (double)larger(array->columns, 1) *
           (double)larger(array->third, 1) * (double)larger(array->fourth, 1) *
           part_count(array->type) * type_bytes(array->type);
}

bool is_input(const Array *array) {
    return array->role == INPUT || array->role == UPDATED;
}

bool is_uploaded(const Array *array) {
    return is_input(array) || array->role == TABLE;
}

bool is_result(const Array *array) {
    return array->role == OUTPUT || array->role == UPDATED;
}

double element_get(const void *data, Type type, int64_t index) {
    switch (part_type(type)) {
    case F64:
        return ((const double *)data)[index];
    case F32:
        return ((const float *)data)[index];
    case I64:
        return (double)((const int64_t *)data)[index];
    case I32:
        return ((const int32_t *)data)[index];
    case UNSIGNED_64:
        return (double)((const uint64_t *)data)[index];
    case UNSIGNED_32:
        return ((const uint32_t *)data)[index];
    case UNSIGNED_16:
        return ((const uint16_t *)data)[index];
    case UNSIGNED_8:
        return ((const uint8_t *)data)[index];
    default:
        return ((const int8_t *)data)[index];
    }
}

void element_set(void *data, Type type, int64_t index, double value) {
    switch (part_type(type)) {
    case F64:
        ((double *)data)[index] = value;
        break;
    case F32:
        ((float *)data)[index] = (float)value;
        break;
    case I64:
        ((int64_t *)data)[index] = (int64_t)value;
        break;
    case I32:
        ((int32_t *)data)[index] = (int32_t)value;
        break;
    case UNSIGNED_64:
        ((uint64_t *)data)[index] = (uint64_t)value;
        break;
    case UNSIGNED_32:
        ((uint32_t *)data)[index] = (uint32_t)value;
        break;
    case UNSIGNED_16:
        ((uint16_t *)data)[index] = (uint16_t)value;
        break;
    case UNSIGNED_8:
        ((uint8_t *)data)[index] = (uint8_t)value;
        break;
    default:
        ((int8_t *)data)[index] = (int8_t)value;
    }
}

long double element_get_exact(const void *data, Type type, int64_t index) {
    if (type == I64)
        return ((const int64_t *)data)[index];
    if (type == UNSIGNED_64)
        return ((const uint64_t *)data)[index];
    return element_get(data, type, index);
}

void element_set_exact(void *data, Type type, int64_t index, long double value) {
    if (type == I64)
        ((int64_t *)data)[index] = (int64_t)value;
    else if (type == UNSIGNED_64)
        ((uint64_t *)data)[index] = (uint64_t)value;
    else
        element_set(data, type, index, (double)value);
}

bool element_is_filled_with(const void *data, Type type, int64_t index, unsigned char byte) {
    const unsigned char *element = (const unsigned char *)data + index * type_bytes(type);
    for (int b = 0; b < type_bytes(type); b++)
        if (element[b] != byte)
            return false;
    return true;
}

Shape shape_of(const Array *array) {
    Shape shape = {.axes = array->fourth    ? 4
                           : array->third   ? 3
                           : array->columns ? 2
                                            : 1,
                   .extent = {array->rows, larger(array->columns, 1), larger(array->third, 1),
                              larger(array->fourth, 1)},
                   .parts = part_count(array->type)};
    for (int axis = 0; array->role == OUTPUT && axis < shape.axes; axis++) {
        shape.border[axis] = array->border[axis];
        shape.has_border |= array->border[axis] > 0;
    }
    return shape;
}

ShapeText shape_text(Shape shape) {
    ShapeText words = {""};
    for (int axis = 0; axis < shape.axes; axis++)
        snprintf(words.text + strlen(words.text), 24, "%s%ld", axis ? ", " : "",
                 shape.extent[axis]);
    return words;
}

ShapeText place_text(Shape shape, int64_t index) {
    ShapeText words = {""};
    if (shape.parts == 2)
        snprintf(words.text, sizeof words.text, "%s", index % 2 ? ".imag" : ".real");
    index /= shape.parts;
    for (int axis = shape.axes - 1; axis >= 0; axis--) {
        const ShapeText later = words;
        snprintf(words.text, sizeof words.text, "[%ld]%s",
                 axis ? index % shape.extent[axis] : index, later.text);
        index /= larger(shape.extent[axis], 1);
    }
    return words;
}
