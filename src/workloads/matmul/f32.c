// matmul --type f32
#include "matmul.h"

typedef float Element;
typedef float Total;
#define ELEMENT_BYTES 4
#define TYPED(name) f32_##name

#include "variants.h"
