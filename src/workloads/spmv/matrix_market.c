//   %%MatrixMarket matrix coordinate real general     the banner
//   % a comment
//   3 4 2                                             rows, columns, entries
//   1 2 0.5                                           row and column, both from 1, and value
//   3 4 -1e3
#include "matrix_market.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "numbers.h"
#include "triplets.h"

typedef struct {
    const char *path;
    Text text;
    bool has_values; // a pattern has none, and its entries are 1
    Triplets list;
} Reader;

static char complaint[4600];

__attribute__((format(printf, 2, 3))) static bool refuse(const Reader *reader, const char *format,
                                                         ...) {
    const int length = snprintf(complaint, sizeof complaint - 400,
                                "%.4000s, line %ld: ", reader->path, reader->text.line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint + length, sizeof complaint - length, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_word(const Reader *reader, Word word, const char *wanted) {
    if (word.length == 0)
        return refuse(reader, "expected %s, but the line ends", wanted);
    char shown[40] = "";
    for (int64_t c = 0; c < smaller(word.length, sizeof shown - 1); c++)
        shown[c] = word.start[c] >= ' ' && word.start[c] <= '~' ? word.start[c] : '?';
    return refuse(reader, "expected %s, but found '%s'%s", wanted, shown,
                  strchr(shown, ',') ? "; numbers take a decimal point, and blanks between them"
                                     : "");
}

// Moves to the next word, past blank lines and comments. False at the end of the file.
static bool find_content(Text *text) {
    for (skip_blanks(text); text->at < text->end; skip_blanks(text)) {
        if (!is_line_end(*text->at) && *text->at != '%')
            return true;
        next_line(text);
    }
    return false;
}

static bool finish_line(Reader *reader) {
    const Word word = next_word(&reader->text);
    return word.length == 0 || *word.start == '%' || refuse_word(reader, word, "the line's end");
}

static bool starts_with(Text text, const char *bytes) {
    return text.end - text.at >= (ptrdiff_t)strlen(bytes) &&
           memcmp(text.at, bytes, strlen(bytes)) == 0;
}

// Some collections write one % for two, and some put comments first.
static bool find_banner(Reader *reader) {
    Text *text = &reader->text;
    if (starts_with(*text, "\x1f\x8b") || starts_with(*text, "PK") || starts_with(*text, "BZh"))
        return refuse(reader, "the file is compressed; unpack it first");
    if (starts_with(*text, "\xff\xfe") || starts_with(*text, "\xfe\xff"))
        return refuse(reader, "the file is in UTF-16; save it as UTF-8 or ASCII");
    text->at += starts_with(*text, "\xef\xbb\xbf") ? 3 : 0; // a byte order mark
    for (;; next_line(text)) {
        const Word word = next_word(text);
        if (word_is(word, "%%MatrixMarket") || word_is(word, "%MatrixMarket"))
            return true;
        if (text->at == text->end || (word.length > 0 && *word.start != '%'))
            return refuse_word(reader, word, "the banner, %%MatrixMarket");
    }
}

static bool read_banner(Reader *reader) {
    Text *text = &reader->text;
    const Word object = next_word(text), format = next_word(text);
    const Word field = next_word(text), symmetry = next_word(text);
    if (!word_is(object, "matrix"))
        return refuse_word(reader, object, "matrix");
    if (!word_is(format, "coordinate"))
        return refuse_word(reader, format, "coordinate, the format of a sparse matrix");
    reader->has_values = !word_is(field, "pattern");
    if (reader->has_values && !word_is(field, "real") && !word_is(field, "double") &&
        !word_is(field, "integer") && !word_is(field, "unsigned-integer"))
        return refuse_word(reader, field, "real, integer or pattern");
    if (word_is(symmetry, "symmetric") || word_is(symmetry, "hermitian"))
        reader->list.mirror = 1;
    else if (word_is(symmetry, "skew-symmetric"))
        reader->list.mirror = -1;
    else if (!word_is(symmetry, "general"))
        return refuse_word(reader, symmetry, "general, symmetric or skew-symmetric");
    return finish_line(reader);
}

INLINE bool read_whole(Reader *reader, const char *what, int64_t least, int64_t most, int64_t *to) {
    Word word;
    double value;
    if (next_number(&reader->text, &word, &value) && value >= (double)least &&
        value <= (double)most && (double)(int64_t)value == value) {
        *to = (int64_t)value;
        return true;
    }
    char wanted[96];
    snprintf(wanted, sizeof wanted, "%s from %ld to %ld", what, least, most);
    return refuse_word(reader, word, wanted);
}

static bool read_sizes(Reader *reader) {
    Triplets *list = &reader->list;
    find_content(&reader->text);
    if (!read_whole(reader, "a number of rows", 1, INT32_MAX, &list->rows) ||
        !read_whole(reader, "a number of columns", 1, INT32_MAX, &list->columns) ||
        !read_whole(reader, "a number of entries", 0, 1LL << 62, &list->count) ||
        !finish_line(reader))
        return false;
    if (list->mirror != 0 && list->rows != list->columns)
        return refuse(reader, "a symmetric matrix is square, and this one is %ld by %ld",
                      list->rows, list->columns);
    const int64_t bytes_left = reader->text.end - reader->text.at;
    if (list->count > bytes_left / (int64_t)strlen("\n1 1"))
        return refuse(reader,
                      "%ld entries cannot be in the %ld bytes that follow; is the file cut "
                      "short?",
                      list->count, bytes_left);
    // The product's own x, y and copy of row_starts will be needed too.
    const double needed =
        triplets_bytes(list) + 8 * (2 * (double)list->rows + (double)list->columns);
    if (needed > host_bytes_available())
        return refuse(reader,
                      "a matrix of %ld by %ld with %ld entries needs %.0f bytes of memory, "
                      "and %.0f are available",
                      list->rows, list->columns, list->count, needed, host_bytes_available());
    return true;
}

static bool read_entry(Reader *reader, Triplet *entry) {
    int64_t row = 0, column = 0;
    double value = 1;
    if (!read_whole(reader, "a row", 1, reader->list.rows, &row) ||
        !read_whole(reader, "a column", 1, reader->list.columns, &column))
        return false;
    Word word;
    if (reader->has_values && !next_number(&reader->text, &word, &value))
        return refuse_word(reader, word, "a finite value");
    if (reader->list.mirror < 0 && row == column && value != 0)
        return refuse(reader, "a skew-symmetric matrix has only zeros on its diagonal");
    *entry = (Triplet){(int32_t)row - 1, (int32_t)column - 1, value};
    return finish_line(reader);
}

static bool has_finite_sums(const Reader *reader, const Csr *matrix) {
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++)
            if (!isfinite(matrix->values[k]))
                return refuse(reader, "the entries for row %ld, column %d have no finite sum",
                              row + 1, matrix->columns[k] + 1);
    return true;
}

static bool read_entries(Reader *reader, Csr *matrix) {
    Triplets *list = &reader->list;
    list->at = allocate_in_huge_pages(list->count * sizeof *list->at);
    if (!list->at)
        return refuse(reader, "the host refused the memory for %ld entries", list->count);
    for (int64_t k = 0; k < list->count; k++) {
        if (!find_content(&reader->text))
            return refuse(reader, "the file ends after %ld of its %ld entries", k, list->count);
        if (!read_entry(reader, &list->at[k]))
            return false;
    }
    if (find_content(&reader->text))
        return refuse(reader, "there is more than the %ld entries that the header states",
                      list->count);
    if (!triplets_compress(list, matrix))
        return refuse(reader, "the host refused the memory for %ld entries", list->count);
    return has_finite_sums(reader, matrix);
}

const char *matrix_market_parse(const char *path, const char *bytes, size_t length, Csr *matrix) {
    Reader reader = {path, {bytes, bytes + length, 1}};
    const bool is_read = find_banner(&reader) && read_banner(&reader) && read_sizes(&reader) &&
                         read_entries(&reader, matrix);
    free(reader.list.at);
    return is_read ? NULL : complaint;
}

const char *matrix_market_read(const char *path, Csr *matrix) {
    struct stat status = {0};
    const int file = open(path, O_RDONLY);
    const bool is_open = file >= 0 && fstat(file, &status) == 0;
    char *bytes =
        is_open ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED)
        snprintf(complaint, sizeof complaint, "%s: %s", path,
                 is_open && status.st_size == 0 ? "the file is empty" : strerror(errno));
    if (file >= 0)
        close(file);
    if (bytes == MAP_FAILED)
        return complaint;
    const char *fault = matrix_market_parse(path, bytes, status.st_size, matrix);
    munmap(bytes, status.st_size);
    return fault;
}

void matrix_market_free(Csr *matrix) {
    free(matrix->row_starts);
    free(matrix->columns);
    free(matrix->values);
    *matrix = (Csr){0};
}
