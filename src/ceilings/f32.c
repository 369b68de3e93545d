// The float32 peak.
#include "ceilings.h"

typedef float Total;
#define TOTAL_TYPE F32
#define TYPED(name) f32_##name
#define FMA_NAME "fma_f32"

#include "fma.h"
