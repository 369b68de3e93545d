// The float64 peaks.
#include "ceilings.h"

typedef double Element, Total;
#define ELEMENT_BYTES 8
#define ELEMENT_TYPE F64
#define TOTAL_TYPE F64
#define TYPED(name) f64_##name
#define FMA_NAME "fma_f64"
#define MATRIX_NAME "matrix_f64"
#define MATRIX_CEILING f64_matrix

#include "fma.h"
#include "matrix.h"
