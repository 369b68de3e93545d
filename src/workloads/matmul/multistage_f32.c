// multistage.h for f32. A file of its own gets its own link-time optimisation.
#include "matmul.h"

typedef float Element, Total;
#define TYPED(name) f32_##name

#include "multistage.h"
