// Results as an aligned table, a row at a time.
#pragma once

#include "measure/measure.h"

void table_header(const Workload *workload);
void table_row(const Result *result);

// Where a pass rests on less than every element and step, this says so, within a row.
void table_check_notes(const Result *result);
