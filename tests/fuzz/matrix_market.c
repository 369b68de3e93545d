// The input is a Matrix Market file. What is accepted must be a matrix that a kernel can trust.
#include "workloads/spmv/matrix_market.h"

#include <assert.h>

#include "refusal.h"
#include "workloads/spmv/numbers.h"

static void check_matrix(const Csr *matrix) {
    assert(matrix->row_starts[0] == 0);
    for (int64_t row = 0; row < matrix->rows; row++) {
        assert(matrix->row_starts[row] <= matrix->row_starts[row + 1]);
        int32_t previous = -1;
        for (int64_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++) {
            assert(previous < matrix->columns[k] && matrix->columns[k] < matrix->columns_across);
            assert(isfinite(matrix->values[k]));
            previous = matrix->columns[k];
        }
    }
}

// The quick ways to read a number must give what the C library does.
static void check_numbers(Text text) {
    while (text.at < text.end) {
        Word word;
        double quick = 0, exact = 0;
        const bool is_number = next_number(&text, &word, &quick);
        assert(is_number == parse_by_library(word, &exact));
        assert(!is_number || quick == exact);
        if (word.length == 0)
            next_line(&text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    const char *text = (const char *)bytes;
    Csr matrix = {0};
    if (!matrix_market_parse("input.mtx", text, length, &matrix))
        check_matrix(&matrix);
    matrix_market_free(&matrix);
    check_numbers((Text){text, text + length, 1});
    return 0;
}
