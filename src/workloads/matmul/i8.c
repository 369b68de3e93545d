// matmul --type i8
#include "matmul.h"

typedef int8_t Element;
typedef int32_t Total;
#define ELEMENT_BYTES 1
#define TYPED(name) i8_##name

#include "variants.h"
