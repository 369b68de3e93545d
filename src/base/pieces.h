// A problem cut into pieces, as its arrays' `split` declares: runs of consecutive rows.
#pragma once

#include "point.h"

typedef struct {
    int64_t first, count;
} Rows;

// Piece number `piece` of `pieces`. They differ by one row at most, and the longest come first.
Rows rows_of_piece(int64_t rows, int64_t pieces, int64_t piece);

// With `depth` more on either side, as far as there are `all` rows.
Rows rows_widened(Rows rows, int64_t depth, int64_t all);

// The rows that are shared out; 0 if the workload does not split.
int64_t split_rows(const Point *point);
bool pieces_exchange(const Point *point); // or else they are independent

double row_bytes(const Array *array);

// Under --mpi each rank holds one piece, its share. Without it, the one share is the whole.
Rows share_rows(const Point *point, int rank);
Arrays share_arrays(const Point *point, int rank);
bool is_shared_out(const Array *array);
double halo_bytes(const Array *array);     // that a share keeps free on each side of its own rows
double staging_bytes(const Arrays *share); // on the host, for what it exchanges with other ranks

// Why the point cannot be spread over ranks, or NULL.
const char *share_declines(const Point *point);
