"""Profiling any OpenMP offload program, with the library of src/profile loaded into it."""
