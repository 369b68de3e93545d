"""Checking any OpenMP offload program, with the library of src/sanitizer linked into it."""
