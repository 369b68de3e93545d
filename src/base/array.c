#include "array.h"

const char *const TYPE_NAMES[] = {"f64", "f32", "i64", "i32", "i8"};
const char *const ROLE_NAMES[] = {"input", "output", "updated", "table", "scratch"};

int type_bytes(Type type) {
    static const int BYTES[] = {[F64] = 8, [F32] = 4, [I64] = 8, [I32] = 4, [I8] = 1};
    return BYTES[type];
}

int array_count(const Arrays *arrays) {
    int count = 0;
    while (count < MAX_ARRAYS && arrays->at[count].name)
        count++;
    return count;
}

int64_t array_elements(const Array *array) {
    return array->rows * larger(array->columns, 1);
}

double array_bytes(const Array *array) {
    return (double)array->rows * (double)larger(array->columns, 1) * type_bytes(array->type);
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
    switch (type) {
    case F64:
        return ((const double *)data)[index];
    case F32:
        return ((const float *)data)[index];
    case I64:
        return (double)((const int64_t *)data)[index];
    case I32:
        return ((const int32_t *)data)[index];
    default:
        return ((const int8_t *)data)[index];
    }
}

void element_set(void *data, Type type, int64_t index, double value) {
    switch (type) {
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
    default:
        ((int8_t *)data)[index] = (int8_t)value;
    }
}
