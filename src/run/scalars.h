// A `reduction` clause leaves its result on the host. So a variant may store a result of one
// element there, and these two calls around it pass that on to the device, outside the compute
// time.
#pragma once

#include "storage.h"

typedef struct {
    unsigned char earlier[MAX_ARRAYS][sizeof(double _Complex)];
} Scalars;

void scalars_watch(Scalars *scalars, const Storage *storage);
void scalars_collect(const Scalars *scalars, Storage *storage);
