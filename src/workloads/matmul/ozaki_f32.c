// ozaki_steps.h for f32.
#include "ozaki.h"

typedef float Element;
enum { COUNT = F32_MODULI };
#define TYPED(name) f32_##name

#include "ozaki_steps.h"
