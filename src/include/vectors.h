// One access of the machine's preferred width; machine.h sets VECTOR_BYTES and includes this.
// Every array starts on such a boundary, and may be read and written through these types.
#pragma once

#include <stdint.h>

typedef double Doubles __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef Ints RawVector; // for copying, whatever the contents; 16 bytes on a GPU

enum { DOUBLES = VECTOR_BYTES / 8, FLOATS = VECTOR_BYTES / 4, INTS = VECTOR_BYTES / 4 };
