// A stand-in for NVML: one hot card on a narrow link, which cannot count memory errors.
// MOCK_NVML holds its event reasons, and its current and application clocks. The default is 1980.
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, SM_CLOCK = 1 };

#define GIVES(function, number)                 \
    int function(void *card, unsigned *value) { \
        *value = number;                        \
        return SUCCESS;                         \
    }

GIVES(nvmlDeviceGetCurrPcieLinkWidth, 8)
GIVES(nvmlDeviceGetMaxPcieLinkWidth, 16)
GIVES(nvmlDeviceGetEnforcedPowerLimit, 350000)

static unsigned setting(int place) {
    char *rest = getenv("MOCK_NVML");
    unsigned long number = 0;
    for (int each = 0; rest && each <= place; each++)
        number = strtoul(rest, &rest, 0);
    return number;
}

int nvmlInit_v2(void) {
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, void **card) {
    static int the_card;
    *card = &the_card;
    return strchr(pci, ':') ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetClockInfo(void *card, int clock, unsigned *mhz) {
    *mhz = clock == SM_CLOCK ? 1100 : 2619;
    return SUCCESS;
}

int nvmlDeviceGetTemperature(void *card, int sensor, unsigned *celsius) {
    *celsius = 88;
    return SUCCESS;
}

int nvmlDeviceGetClock(void *card, int clock, int which, unsigned *mhz) {
    *mhz = which < 2 ? setting(1 + which) : 1980;
    return SUCCESS;
}

int nvmlDeviceGetCurrentClocksEventReasons(void *card, unsigned long long *reasons) {
    *reasons = setting(0);
    return SUCCESS;
}

int nvmlDeviceGetRemappedRows(void *card, unsigned *corrected, unsigned *uncorrected,
                              unsigned *pending, unsigned *failed) {
    *corrected = *uncorrected = *pending = 0;
    *failed = 1;
    return SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(void *card, unsigned long long *millijoules) {
    *millijoules = 5000;
    return SUCCESS;
}

int nvmlDeviceGetTotalEccErrors(void *card, int kind, int since, unsigned long long *count) {
    return NOT_SUPPORTED;
}
