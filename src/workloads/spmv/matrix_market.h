// Matrix Market's coordinate format; docs/reference/workloads.md says which files are taken.
#pragma once

#include "spmv.h"

// Gives rows in order of column, without repeats. Returns what is wrong with the file, or NULL.
const char *matrix_market_read(const char *path, Csr *matrix);
const char *matrix_market_parse(const char *path, const char *bytes, size_t length, Csr *matrix);
void matrix_market_free(Csr *matrix);
