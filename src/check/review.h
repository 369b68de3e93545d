// A look at the check itself. A bound that is too wide, or an input of zeros, lets a wrong result
// pass, so it is named in the verdict's warning.
#pragma once

#include "verdict.h"

// For both, the storage still holds the state that the run starts from.
void review_inputs(Verdict *verdict, const Storage *storage);
void review_bounds(Verdict *verdict, const Answers *answers, const Storage *storage);
