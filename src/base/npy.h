// NumPy's .npy files, named FOLDER/ARRAY.npy. Every error names the file and the cause, and leaves.
#pragma once

#include "workload.h"

// The length of the file's first axis.
int64_t npy_rows(const char *folder, const char *name);

// Makes sure from its header and length that the file can fill `array`.
void npy_inspect(const char *folder, const Array *array);

// Takes any order, byte order and real or integer type whose values `array` can hold.
void npy_load(const char *folder, const Array *array, void *data);

// An earlier file stays whole until the new one is.
void npy_save(const char *folder, const Array *array, const void *data);

// Makes the folder, and makes sure that it can take `bytes`.
void npy_prepare_folder(const char *folder, double bytes);
