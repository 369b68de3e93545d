#include "pieces.h"

#include "elements.h"
#include "fail.h"
#include "ranks.h"

enum { ALIGNMENT = 256 }; // of a share's own rows, as of any array on a GPU

Rows rows_of_piece(int64_t rows, int64_t pieces, int64_t piece) {
    const int64_t each = rows / pieces, longer = rows % pieces;
    return (Rows){piece * each + smaller(piece, longer), each + (piece < longer)};
}

Rows rows_widened(Rows rows, int64_t depth, int64_t all) {
    const int64_t first = larger(rows.first - depth, 0);
    return (Rows){first, smaller(rows.first + rows.count + depth, all) - first};
}

static void require_sound_split(const char *workload, const Array *array, int64_t rows) {
    if (rows && array->rows != rows)
        fail(EXIT_USAGE, "workload %s splits arrays of %ld rows, but %s has %ld", workload, rows,
             array->name, array->rows);
    if (array->split.summed && (array->type != F64 || array->role != SCRATCH))
        fail(EXIT_USAGE, "workload %s: %s is summed, so it must be F64 and SCRATCH", workload,
             array->name);
    if (array->split.reach < 0 || array->split.halo < array->split.reach)
        fail(EXIT_USAGE,
             "workload %s: the halo of %s must be at least its reach, and that 0 or more", workload,
             array->name);
}

int64_t split_rows(const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    int64_t rows = 0;
    for (const Array *array = arrays.at; array < arrays.at + array_count(&arrays); array++)
        if (array->split.by_rows || array->split.summed) {
            require_sound_split(point->workload->name, array, rows);
            rows = array->rows;
        }
    return rows;
}

bool pieces_exchange(const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    for (int a = 0; a < array_count(&arrays); a++)
        if (arrays.at[a].split.halo || arrays.at[a].split.summed)
            return true;
    return false;
}

double row_bytes(const Array *array) {
    Array row = *array;
    row.rows = 1;
    return array_bytes(&row);
}

Rows share_rows(const Point *point, int rank) {
    return rows_of_piece(split_rows(point), ranks_count(), rank);
}

Arrays share_arrays(const Point *point, int rank) {
    const Rows rows = share_rows(point, rank);
    Problem problem = point->problem;
    problem.first_row = rows.first;
    problem.rows = rows.count;
    Arrays arrays = point_arrays(point, &problem);
    for (int a = 0; a < array_count(&arrays); a++)
        if (is_shared_out(&arrays.at[a]))
            arrays.at[a].rows = rows.count;
    return arrays;
}

bool is_shared_out(const Array *array) {
    return array->split.by_rows && ranks_count() > 1;
}

double halo_bytes(const Array *array) {
    const double bytes = is_shared_out(array) ? array->split.halo * row_bytes(array) : 0;
    return ALIGNMENT * ceil(bytes / ALIGNMENT);
}

// Two edges and two halos, or one array to be summed.
double staging_bytes(const Arrays *share) {
    double bytes = 0;
    for (int a = 0; ranks_count() > 1 && a < array_count(share); a++) {
        const Array *array = &share->at[a];
        bytes = fmax(bytes, array->split.summed ? array_bytes(array) : 4 * halo_bytes(array));
    }
    return bytes;
}

const char *share_declines(const Point *point) {
    const Workload *workload = point->workload;
    const Arrays arrays = workload->arrays(&point->problem);
    if (!split_rows(point))
        return "--mpi needs a workload that splits into pieces, and this one does not";
    if (point_is_reference(point))
        return "the reference is sequential, so --mpi does not apply";
    if (point->data == PIPELINED)
        return "--mpi keeps each rank's share on its device; it does not go with --data pipelined";
    for (int a = 0; a < array_count(&arrays); a++) {
        if (!arrays.at[a].split.by_rows)
            continue;
        if (workload->prepare || workload->derive || workload->audit)
            return "prepare, derive and audit need whole arrays, which no rank holds under --mpi";
        if (shape_of(&arrays.at[a]).border[0])
            return "under --mpi a split array cannot have a border on its first axis";
    }
    return NULL;
}
