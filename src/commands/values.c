#include "values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"

void values_append(Values *values, double value) {
    if (values->count == MOST_POINTS)
        fail(EXIT_USAGE, "a sweep has at most %d points", MOST_POINTS);
    const bool is_full = (values->count & (values->count - 1)) == 0; // room doubles: 1, 2, 4, ...
    if (is_full) {
        void *grown = reallocarray(values->at, larger(2LL * values->count, 1), sizeof *values->at);
        if (!grown)
            fail(EXIT_MACHINE, "out of host memory for the values of an option");
        values->at = grown;
    }
    values->at[values->count++] = value;
}

Values values_single(double value) {
    Values values = {0};
    values_append(&values, value);
    return values;
}

static double parse_number(const Parameter *parameter, const char *text) {
    static const struct {
        const char *text;
        double factor;
    } SUFFIXES[] = {{"", 1},     {"k", 1e3},     {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
                    {"T", 1e12}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};
    char *end;
    double number = strtod(text, &end);
    const bool has_digits = end != text;
    if (end[0] == '^' && isdigit((unsigned char)end[end[1] == '-' ? 2 : 1]))
        number = copysign(pow(fabs(number), (double)strtol(end + 1, &end, 10)), number);
    for (size_t s = 0; has_digits && s < sizeof SUFFIXES / sizeof *SUFFIXES; s++) {
        const double value = number * SUFFIXES[s].factor;
        if (strcmp(end, SUFFIXES[s].text) == 0 && isfinite(value))
            // 1.1k is 1100, though the product is not quite whole.
            return s > 0 && fabs(value - round(value)) < 1e-6 ? round(value) : value;
    }
    fail(EXIT_USAGE, "--%s: '%s' is not a number such as 1000, 1e6, 64Ki or 2^20", parameter->name,
         text);
}

static double in_range(const Parameter *parameter, double value) {
    if (!parameter->real && value != floor(value))
        fail(EXIT_USAGE, "--%s: %.17g is not a whole number", parameter->name, value);
    const bool has_range = parameter->least != 0 || parameter->most != 0;
    if (has_range && value < parameter->least)
        fail(EXIT_USAGE, "--%s: %.16g is too small; the least is %.16g", parameter->name, value,
             parameter->least);
    if (has_range && value > parameter->most)
        fail(EXIT_USAGE, "--%s: %.16g is too large; the most is %.16g", parameter->name, value,
             parameter->most);
    if (!parameter->real && fabs(value) >= 0x1p63)
        fail(EXIT_USAGE, "--%s: %.16g is too large for a 64-bit integer", parameter->name, value);
    return value;
}

double value_parse(const Parameter *parameter, const char *text) {
    if (strcmp(parameter->name, "size") == 0 && strcmp(text, "max") == 0)
        return INFINITY;
    if (!parameter->choices)
        return in_range(parameter, parse_number(parameter, text));
    for (int c = 0; parameter->choices[c]; c++)
        if (strcmp(parameter->choices[c], text) == 0)
            return c;
    if (parameter->takes_file)
        return input_file_add(parameter, text);
    fail(EXIT_USAGE, "--%s: '%s' is not one of %s", parameter->name, text, choices_text(parameter));
}

// So that 0.1:0.4:0.1 holds the 0.3 that a user would type, and records of the two match.
static double as_typed(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    return strtod(digits, NULL);
}

// FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:xFACTOR. Both ends are included.
static void append_range(Values *values, const Parameter *parameter, char *text) {
    const double first = in_range(parameter, parse_number(parameter, strsep(&text, ":")));
    const double last = in_range(parameter, parse_number(parameter, strsep(&text, ":")));
    const bool geometric = text && *text == 'x';
    const double step = text ? parse_number(parameter, text + geometric) : 1;
    if (last < first)
        fail(EXIT_USAGE, "--%s: the range ends before it starts", parameter->name);
    if (geometric ? step <= 1 || first <= 0 : step <= 0)
        fail(EXIT_USAGE, "--%s: the range does not advance: a step must be over 0, a factor over 1",
             parameter->name);
    const double slack = parameter->real || geometric ? 1e-9 : 0; // for rounding
    const double strides =
        (geometric ? log(last / first) / log(step) : (last - first) / step) + slack;
    if (strides >= MOST_POINTS)
        fail(EXIT_USAGE, "--%s: the range has %.0f values; a sweep has at most %d points",
             parameter->name, floor(strides) + 1, MOST_POINTS);
    for (int k = 0; k <= strides; k++) {
        const double reached = geometric ? first * pow(step, k) : first + k * step;
        if (!parameter->real && round(reached) > last)
            break;
        double value = fmin(reached, last);
        if (parameter->real)
            value = k > 0 && value < last ? as_typed(value) : value;
        else if (geometric)
            value = round(value);
        if (k == 0 || value != values->at[values->count - 1])
            values_append(values, in_range(parameter, value));
    }
}

Values values_parse(const Parameter *parameter, const char *text) {
    if (parameter->takes_file && strchr(text, ',') && access(text, F_OK) == 0)
        return values_single(value_parse(parameter, text));
    Values values = {0};
    char *copy = memcpy(allocate_or_fail(strlen(text) + 1, 1), text, strlen(text) + 1);
    char *rest = copy;
    for (char *item; (item = strsep(&rest, ","));) {
        if (!parameter->choices && strchr(item, ':'))
            append_range(&values, parameter, item);
        else
            values_append(&values, value_parse(parameter, item));
    }
    free(copy);
    return values;
}
