// matmul (GEMM): C = A B, n x n, in float64, true float32, or int8 summed exactly into int32.
// Each variant is written once, for an Element and a Total; f64.c, f32.c and i8.c each name those
// types and include variants.h.
#pragma once

#include "workload.h"

// The arrays. Only `ozaki` has the last three.
enum { MATRIX_A, MATRIX_B, MATRIX_C, PACKED_A, PACKED_B, TENSOR_MAPS };
enum { SCALES = TENSOR_MAPS + 1, RESIDUES, PRODUCT_RESIDUES };

enum { TYPE }; // options

typedef struct {
    Type element, total;
    Kernel *reference, *naive, *blocked, *registers, *packed;
    int tile_rows, tile_columns, depth; // the packed copies are padded to multiples of these
} TypedKernels;

// For the tensor cores of the cards that have them; multistage.h is compiled once for each real
// type.
Kernel f64_multistage, f32_multistage, i8_specialised;

// specialised.h has two tensor maps of 128 bytes for each team, and pads rows to this many
// elements.
enum { MOST_PERSISTENT_TEAMS = 256, PADDED_ROW = 128 };

extern const TypedKernels f64_kernels, f32_kernels, i8_kernels;
