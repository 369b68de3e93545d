// Quantities for people: three or four digits, with a decimal prefix. GB means 10^9 bytes.
#pragma once

typedef struct {
    char text[48];
} Quantity;

Quantity with_prefix(double value, const char *unit); // "4.80 TB/s", "900 ns"
Quantity as_duration(double seconds);                 // "12.0 s", "3.5 hours"
