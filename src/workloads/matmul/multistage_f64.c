// multistage.h for f64. A file of its own gets its own link-time optimisation.
#include "matmul.h"

typedef double Element, Total;
#define TYPED(name) f64_##name

#include "multistage.h"
