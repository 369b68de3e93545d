"""Running gprof and likwid, and turning what they print into fields of a record."""
