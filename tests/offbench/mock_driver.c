// A libcuda.so.1 that describes one old card, for which the program holds no code. It lacks the
// rest of the driver, so OpenMP finds no device. MOCK_INIT_ERROR makes it find no card at all.
#include <stdio.h>
#include <stdlib.h>

enum { NO_DEVICE = 100, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

int cuInit(unsigned flags) {
    return getenv("MOCK_INIT_ERROR") ? NO_DEVICE : 0;
}

int cuGetErrorName(int error, const char **name) {
    *name = "CUDA_ERROR_NO_DEVICE";
    return 0;
}

int cuDriverGetVersion(int *version) {
    *version = 12040;
    return 0;
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuDeviceGetName(char *name, int length, int card) {
    snprintf(name, length, "Mock \"K40\"");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int card) {
    *value = attribute == CAPABILITY_MAJOR ? 3 : attribute == CAPABILITY_MINOR ? 5 : 15;
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int card) {
    *bytes = 12000000000;
    return 0;
}

// Looked up, but called only on a usable card.
static void never_called(void) {
    abort();
}
void cuMemGetInfo_v2(void) __attribute__((alias("never_called")));
void cuDevicePrimaryCtxSetFlags_v2(void) __attribute__((alias("never_called")));
void cuMemHostRegister_v2(void) __attribute__((alias("never_called")));
void cuMemHostUnregister(void) __attribute__((alias("never_called")));
