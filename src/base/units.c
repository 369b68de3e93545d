#include "units.h"

#include <math.h>
#include <stdio.h>

Quantity with_prefix(double value, const char *unit) {
    static const char *const PREFIXES[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    enum { PLAIN = 3, LAST = 9 };
    int prefix = PLAIN;
    for (; value >= 999.5 && prefix < LAST; prefix++)
        value /= 1000;
    for (; value > 0 && value < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    Quantity quantity;
    const int decimals = value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(quantity.text, sizeof quantity.text, value < 1e6 ? "%.*f %s%s" : "%.*e %s%s", decimals,
             value, PREFIXES[prefix], unit);
    return quantity;
}

Quantity as_duration(double seconds) {
    static const struct {
        double seconds;
        const char *name;
    } UNITS[] = {{365.25 * 86400, "years"}, {86400, "days"}, {3600, "hours"}, {60, "minutes"}};
    for (size_t u = 0; u < sizeof UNITS / sizeof *UNITS; u++)
        if (seconds >= 2 * UNITS[u].seconds) {
            Quantity quantity;
            snprintf(quantity.text, sizeof quantity.text, "%.3g %s", seconds / UNITS[u].seconds,
                     UNITS[u].name);
            return quantity;
        }
    return with_prefix(seconds, "s");
}
