// A CUDA driver that is complete enough for OpenMP to start a card, and whose kernels do nothing.
// MOCK_CARDS lists the cards' generations, as in "61 90"; without it there is none.
// MOCK_BUSY lists the ordinals of those that another process holds.
// MOCK_FIRST is the node's number for card 0, where a scheduler hides those before it.
// With MOCK_MIG, each is a slice of a card. Without MOCK_COPIES, a download gives zeros.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_UNAVAILABLE = 46, NO_DEVICE = 100 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, SHARED_BYTES = 8, OPTED_IN_BYTES = 97 };

static int cards[8], current;

int cuInit(unsigned flags) {
    return getenv("MOCK_CARDS") ? 0 : NO_DEVICE;
}

int cuGetErrorName(int error, const char **name) {
    *name = error == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_DEVICE_UNAVAILABLE";
    return 0;
}

int cuGetErrorString(int error, const char **text) {
    return cuGetErrorName(error, text);
}

int cuDriverGetVersion(int *version) {
    *version = 12040;
    return 0;
}

// 0 beyond the last card.
static int generation_of(int card) {
    char *rest = getenv("MOCK_CARDS");
    long generation = 0;
    for (int each = 0; rest && each <= card; each++)
        generation = strtol(rest, &rest, 10);
    return (int)generation;
}

int cuDeviceGetCount(int *count) {
    for (*count = 0; generation_of(*count);)
        ++*count;
    return 0;
}

int cuDeviceGet(int *card, int ordinal) {
    *card = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int length, int card) {
    snprintf(name, length, "Mock \"%d\"", card);
    return 0;
}

static int number_in_node(int card) {
    const char *first = getenv("MOCK_FIRST");
    return card + (first ? (int)strtol(first, NULL, 10) : 0);
}

int cuDeviceGetUuid(unsigned char *bytes, int card) {
    for (int b = 0; b < 16; b++)
        bytes[b] = 16 * number_in_node(card) + b;
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *bytes, int card) {
    cuDeviceGetUuid(bytes, card);
    bytes[15] ^= getenv("MOCK_MIG") ? 0xff : 0;
    return 0;
}

int cuDeviceGetPCIBusId(char *address, int length, int card) {
    snprintf(address, length, "0000:%02X:00.0", 0x3A + number_in_node(card));
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int card) {
    const int generation = generation_of(card);
    *value = attribute == CAPABILITY_MAJOR   ? generation / 10
             : attribute == CAPABILITY_MINOR ? generation % 10
             : attribute == SHARED_BYTES     ? 48 << 10
             : attribute == OPTED_IN_BYTES   ? (generation < 70 ? 48 : 96) << 10
                                             : 32;
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int card) {
    *bytes = 12000000000;
    return 0;
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
    *free = *total = 12000000000;
    return 0;
}

int cuDevicePrimaryCtxRetain(int **context, int card) {
    const char *busy = getenv("MOCK_BUSY");
    *context = &cards[card];
    return busy && strchr(busy, '0' + card) ? DEVICE_UNAVAILABLE : 0;
}

int cuCtxSetCurrent(const int *context) {
    current = context ? (int)(context - cards) : current;
    return 0;
}

int cuCtxGetDevice(int *card) {
    *card = current;
    return 0;
}

// Zeroed, so that the test kernel seems to have left the host.
int cuMemAlloc_v2(void **memory, size_t bytes) {
    *memory = calloc(1, bytes + 1);
    return 0;
}

static int really_copies(const void *memory) {
    return getenv("MOCK_COPIES") && memory != cards;
}

int cuMemcpyDtoHAsync_v2(void *host, const void *memory, size_t bytes) {
    if (really_copies(memory))
        memcpy(host, memory, bytes);
    else
        memset(host, 0, bytes);
    return 0;
}

int cuMemcpyHtoDAsync_v2(void *memory, const void *host, size_t bytes) {
    if (really_copies(memory))
        memcpy(memory, host, bytes);
    return 0;
}

int cuModuleGetFunction(void **kernel) {
    *kernel = cards;
    return 0;
}

int cuModuleGetGlobal_v2(void **address, size_t *bytes, void *module, const char *name) {
    *address = cards;
    *bytes = 0;
    return 0;
}

static int allowed_shared_bytes = 48 << 10;

int cuFuncSetAttribute(void *kernel, int attribute, int value) {
    allowed_shared_bytes = value;
    return 0;
}

int cuLaunchKernel(void *kernel, int teams, int teams_y, int teams_z, int threads, int threads_y,
                   int threads_z, int shared_bytes) {
    if (shared_bytes > 48 << 10)
        fprintf(stderr, "mock: %s\n", shared_bytes > allowed_shared_bytes ? "refused" : "opted in");
    return 0;
}

// The OpenMP runtime wants all of these to exist.
static int succeed(void) {
    return 0;
}

#define SUCCEEDS(name) name(void) __attribute__((alias("succeed")))
int SUCCEEDS(cuCtxEnablePeerAccess), SUCCEEDS(cuCtxGetLimit), SUCCEEDS(cuCtxSetLimit),
    SUCCEEDS(cuDeviceCanAccessPeer), SUCCEEDS(cuDevicePrimaryCtxGetState),
    SUCCEEDS(cuDevicePrimaryCtxRelease_v2), SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2),
    SUCCEEDS(cuEventCreate), SUCCEEDS(cuEventDestroy), SUCCEEDS(cuEventRecord),
    SUCCEEDS(cuEventSynchronize), SUCCEEDS(cuFuncGetAttribute), SUCCEEDS(cuMemAddressFree),
    SUCCEEDS(cuLaunchHostFunc), SUCCEEDS(cuMemAddressReserve), SUCCEEDS(cuMemAllocAsync),
    SUCCEEDS(cuMemAllocHost_v2), SUCCEEDS(cuMemAllocManaged), SUCCEEDS(cuMemCreate),
    SUCCEEDS(cuMemFreeAsync), SUCCEEDS(cuMemFreeHost), SUCCEEDS(cuMemFree_v2),
    SUCCEEDS(cuMemGetAllocationGranularity), SUCCEEDS(cuMemGetInfo), SUCCEEDS(cuMemHostRegister_v2),
    SUCCEEDS(cuMemHostUnregister), SUCCEEDS(cuMemMap), SUCCEEDS(cuMemRelease),
    SUCCEEDS(cuMemSetAccess), SUCCEEDS(cuMemUnmap), SUCCEEDS(cuMemcpyDtoDAsync_v2),
    SUCCEEDS(cuMemcpyDtoH_v2), SUCCEEDS(cuMemcpyHtoD_v2), SUCCEEDS(cuMemcpyPeerAsync),
    SUCCEEDS(cuModuleLoadDataEx), SUCCEEDS(cuModuleUnload), SUCCEEDS(cuStreamCreate),
    SUCCEEDS(cuStreamDestroy_v2), SUCCEEDS(cuStreamQuery), SUCCEEDS(cuStreamSynchronize),
    SUCCEEDS(cuStreamWaitEvent), SUCCEEDS(cuEventQuery), SUCCEEDS(cuFuncGetParamInfo),
    SUCCEEDS(cuOccupancyMaxPotentialBlockSize), SUCCEEDS(cuStreamAddCallback);
