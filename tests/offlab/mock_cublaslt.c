// cuBLASLt's declarations, from its own header, with products made on the CPU.
// Each layout is offered five algorithms, and only the last is right.
#if __has_include(<cublasLt.h>) // the linters run without it
#include <cublasLt.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { UNUSABLE, REFUSES, DOES_NOTHING, ROUNDS_INPUTS, RIGHT, ALGORITHMS };

typedef struct {
    cublasComputeType_t compute;
    cudaDataType_t scale;
    int32_t transposed[2];
} Operation;

typedef struct {
    cudaDataType type;
    uint64_t rows, columns;
    int64_t stride;
} Layout;

static char the_handle;

static void *copy_of(const void *value, size_t bytes) {
    return memcpy(malloc(bytes), value, bytes);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    *handle = (void *)&the_handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *made, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
    *made = copy_of(&(Operation){compute, scale}, sizeof(Operation));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
    const bool of_b = attribute == CUBLASLT_MATMUL_DESC_TRANSB;
    if ((!of_b && attribute != CUBLASLT_MATMUL_DESC_TRANSA) || bytes != sizeof(int32_t))
        return CUBLAS_STATUS_INVALID_VALUE;
    ((Operation *)operation)->transposed[of_b] = *(const int32_t *)value == CUBLAS_OP_T;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride) {
    *made = copy_of(&(Layout){type, rows, columns, stride}, sizeof(Layout));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *made) {
    *made = calloc(1, sizeof **made);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
    if (attribute != CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES || bytes != sizeof(uint64_t))
        return CUBLAS_STATUS_INVALID_VALUE;
    preference->data[0] = *(const uint64_t *)value;
    return CUBLAS_STATUS_SUCCESS;
}

static bool is_supported(const Operation *op, cudaDataType operand, cudaDataType total) {
    if (op->scale != total)
        return false;
    if (operand == CUDA_R_8I)
        return total == CUDA_R_32I && op->compute == CUBLAS_COMPUTE_32I && op->transposed[0] &&
               !op->transposed[1];
    return total == operand && ((total == CUDA_R_64F && op->compute == CUBLAS_COMPUTE_64F) ||
                                (total == CUDA_R_32F && op->compute == CUBLAS_COMPUTE_32F));
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t op,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int requested,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *count) {
    if ((void *)handle != &the_handle || requested < ALGORITHMS ||
        !is_supported((Operation *)op, ((Layout *)a)->type, ((Layout *)c)->type) ||
        !is_supported((Operation *)op, ((Layout *)b)->type, ((Layout *)d)->type))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    for (int k = 0; k < ALGORITHMS; k++)
        results[k] = (cublasLtMatmulHeuristicResult_t){
            .algo = {{k, [7] = preference->data[0]}},
            .workspaceSize = preference->data[0],
            .state = k == UNUSABLE ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_SUCCESS,
            .wavesCount = 1};
    *count = ALGORITHMS;
    return CUBLAS_STATUS_SUCCESS;
}

static double get(const void *data, cudaDataType type, int64_t at) {
    return type == CUDA_R_64F   ? ((const double *)data)[at]
           : type == CUDA_R_32F ? ((const float *)data)[at]
           : type == CUDA_R_32I ? ((const int32_t *)data)[at]
                                : ((const int8_t *)data)[at];
}

static void put(void *data, cudaDataType type, int64_t at, double value) {
    if (type == CUDA_R_64F)
        ((double *)data)[at] = value;
    else if (type == CUDA_R_32F)
        ((float *)data)[at] = (float)value;
    else
        ((int32_t *)data)[at] = (int32_t)value;
}

static double entry(const void *data, const Layout *layout, bool transposed, int64_t row,
                    int64_t column) {
    return get(data, layout->type,
               transposed ? column + row * layout->stride : row + column * layout->stride);
}

// To the nearest number with TF32's ten bits after the point.
static double as_tf32(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + (1ULL << 41)) >> 42 << 42;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

cudaStream_t last_stream;

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspace_bytes, cudaStream_t stream) {
    const Operation *op = (Operation *)description;
    const Layout *out = (Layout *)d_layout;
    const uint64_t algorithm = algo->data[0];
    if ((void *)handle != &the_handle || algorithm <= REFUSES || workspace_bytes != algo->data[7])
        return CUBLAS_STATUS_NOT_SUPPORTED;
    ((char *)workspace)[workspace_bytes - 1] = 1;
    last_stream = stream;
    for (int64_t j = 0; algorithm != DOES_NOTHING && j < (int64_t)out->columns; j++)
        for (int64_t i = 0; i < (int64_t)out->rows; i++) {
            double sum = 0;
            for (int64_t k = 0; k < (int64_t)((Layout *)a_layout)->columns; k++) {
                const double x = entry(a, (Layout *)a_layout, op->transposed[0], i, k);
                const double y = entry(b, (Layout *)b_layout, op->transposed[1], k, j);
                sum += algorithm == ROUNDS_INPUTS ? as_tf32(x) * as_tf32(y) : x * y;
            }
            const double old = get(beta, op->scale, 0) * entry(c, (Layout *)c_layout, false, i, j);
            put(d, out->type, i + j * out->stride, get(alpha, op->scale, 0) * sum + old);
        }
    return CUBLAS_STATUS_SUCCESS;
}
#endif
