// A look at the bounds themselves. One that is too wide lets a wrong result pass, so it is named.
#pragma once

#include "verdict.h"

// Writes the verdict's warning. The storage still holds the state that the answers start from.
void review_bounds(Verdict *verdict, const Answers *answers, const Storage *storage);
