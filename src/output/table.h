// Results as an aligned table, a row at a time.
#pragma once

#include "measure/measure.h"

void table_header(const Workload *workload);
void table_row(const Result *result);
