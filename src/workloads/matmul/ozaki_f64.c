// ozaki_steps.h for f64.
#include "ozaki.h"

typedef double Element;
enum { COUNT = F64_MODULI };
#define TYPED(name) f64_##name

#include "ozaki_steps.h"
