// Comparing the results of one run with what they should be.
#pragma once

#include "cross_check.h"
#include "verdict.h"

// The results are in the host's arrays. `cross_check` is for the method PLAIN_KERNEL.
void judge(Verdict *verdict, const Answers *answers, const CrossCheck *cross_check,
           const Point *point, Storage *storage);

// Right after a run that began with poisoned outputs.
void judge_borders(Verdict *verdict, const Storage *storage);

// Only those integers of a reference run that are too wide for a double.
void judge_wide_integers(Verdict *verdict, const Answers *answers, const Storage *storage);
