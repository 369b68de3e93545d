// matmul --type f64
#include "matmul.h"

typedef double Element;
typedef double Total;
#define ELEMENT_BYTES 8
#define TYPED(name) f64_##name

#include "variants.h"
