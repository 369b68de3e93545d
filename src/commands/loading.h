// What the files of --load decide: the size, other sizes among the options, and the lengths.
#pragma once

#include "sweep.h"

// Ends a sweep's options, and counts its points. With --load, the files' shapes become its
// defaults, and a bad file is found now, before any point has run.
void load_and_count_points(Sweep *sweep);
