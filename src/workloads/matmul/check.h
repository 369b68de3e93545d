// The checking functions of matmul's record.
#pragma once

#include "matmul.h"

Expected matmul_expect(const Problem *p, int array, int64_t index);
double matmul_expect_cost(const Problem *p);
int64_t matmul_audit(const Problem *p);
