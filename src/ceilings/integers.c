// The integer peaks: int32 in the ordinary units, and int8 in the tensor cores.
#include "ceilings.h"

typedef int8_t Element;
typedef int32_t Total;
#define ELEMENT_BYTES 1
#define ELEMENT_TYPE I8
#define TOTAL_TYPE I32
#define TYPED(name) i32_##name
#define FMA_NAME "fma_i32"
#define MATRIX_NAME "matrix_i8"
#define MATRIX_CEILING i8_matrix

#include "fma.h"
#include "matrix.h"
