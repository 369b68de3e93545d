// A card's clocks, heat, link and errors, from NVML. What it will not tell is left out.
#include "base/telemetry.h"

#include <dlfcn.h>
#include <math.h>

#include "base/device.h"

// Numbers from nvml.h.
enum { SM_CLOCK = 1, MEMORY_CLOCK = 2, DIE_SENSOR = 0, NO_SELECTOR = -1 };
enum { CORRECTED = 0, UNCORRECTED = 1, SINCE_DRIVER_START = 0 };
enum { CLOCK_NOW = 0, APPLICATION_CLOCK = 1, DEFAULT_APPLICATION_CLOCK = 2 };

static const struct {
    const char *name, *function;
    int selector;
    double per_unit;
} GAUGES[] = {
    {"sm_mhz", "nvmlDeviceGetClockInfo", SM_CLOCK, 1},
    {"memory_mhz", "nvmlDeviceGetClockInfo", MEMORY_CLOCK, 1},
    {"celsius", "nvmlDeviceGetTemperature", DIE_SENSOR, 1},
    {"pcie_width", "nvmlDeviceGetCurrPcieLinkWidth", NO_SELECTOR, 1},
    {"pcie_generation", "nvmlDeviceGetCurrPcieLinkGeneration", NO_SELECTOR, 1},
    {"power_limit_watts", "nvmlDeviceGetEnforcedPowerLimit", NO_SELECTOR, 1000},
    {"max_sm_mhz", "nvmlDeviceGetMaxClockInfo", SM_CLOCK, 1},
    {"max_memory_mhz", "nvmlDeviceGetMaxClockInfo", MEMORY_CLOCK, 1},
    {"max_pcie_width", "nvmlDeviceGetMaxPcieLinkWidth", NO_SELECTOR, 1},
    {"max_pcie_generation", "nvmlDeviceGetMaxPcieLinkGeneration", NO_SELECTOR, 1},
    {"default_power_limit_watts", "nvmlDeviceGetPowerManagementDefaultLimit", NO_SELECTOR, 1000},
};

// An idle card is slowed too, which is no throttling.
static const unsigned long long THROTTLE_BITS[THROTTLES] = {
    [CLOCK_SETTING] = 0x02, [POWER_CAP] = 0x04,   [HARDWARE_SLOWDOWN] = 0x08,
    [THERMAL] = 0x60,       [POWER_BRAKE] = 0x80,
};

static void *library, *card;

// Found by its PCI address, since NVML numbers the cards in its own way.
static void *function(const char *name) {
    static bool tried;
    if (!tried && device_get()->pci[0]) {
        tried = true;
        library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        int (*init)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
        int (*find)(const char *, void **) =
            init ? dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2") : NULL;
        if (!find || init() != 0 || find(device_get()->pci, &card) != 0)
            card = NULL;
    }
    return card ? dlsym(library, name) : NULL;
}

static double gauge(const char *name, int selector) {
    int (*plain)(void *, unsigned *) = function(name);
    int (*selected)(void *, int, unsigned *) = function(name);
    unsigned value = 0;
    if (!plain)
        return NAN;
    const int error =
        selector == NO_SELECTOR ? plain(card, &value) : selected(card, selector, &value);
    return error ? NAN : (double)value;
}

static bool read_counter(const char *name, unsigned long long *value) {
    int (*get)(void *, unsigned long long *) = function(name);
    return get && get(card, value) == 0;
}

static double memory_errors(int kind) {
    int (*get)(void *, int, int, unsigned long long *) = function("nvmlDeviceGetTotalEccErrors");
    unsigned long long count = 0;
    return get && get(card, kind, SINCE_DRIVER_START, &count) == 0 ? (double)count : NAN;
}

// 1 if the memory has ever had no spare row to replace a bad one. That outlasts a restart.
static double row_remapping_failed(void) {
    int (*get)(void *, unsigned *, unsigned *, unsigned *, unsigned *) =
        function("nvmlDeviceGetRemappedRows");
    unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
    return get && get(card, &corrected, &uncorrected, &pending, &failed) == 0 ? failed != 0 : NAN;
}

static double sm_clock(int which) {
    int (*get)(void *, int, int, unsigned *) = function("nvmlDeviceGetClock");
    unsigned mhz = 0;
    return get && get(card, SM_CLOCK, which, &mhz) == 0 && mhz > 0 ? (double)mhz : NAN;
}

// Since NVML 13 no bit tells of a clock setting, so the clocks must. One that was locked shows as a
// busy card that is below its default clock for no reason.
static bool is_clock_set_low(unsigned long long reasons) {
    const double now = sm_clock(CLOCK_NOW), usual = sm_clock(DEFAULT_APPLICATION_CLOCK);
    return now < usual && (reasons == 0 || sm_clock(APPLICATION_CLOCK) < usual);
}

static void read_throttles(bool throttled[THROTTLES]) {
    unsigned long long reasons = 0;
    if (!read_counter("nvmlDeviceGetCurrentClocksEventReasons", &reasons) &&
        !read_counter("nvmlDeviceGetCurrentClocksThrottleReasons", &reasons)) // its older name
        return;
    for (int t = 0; t < THROTTLES; t++)
        throttled[t] = reasons & THROTTLE_BITS[t];
    throttled[CLOCK_SETTING] |= is_clock_set_low(reasons);
}

static void add(Telemetry *telemetry, const char *name, double value) {
    int count = 0;
    while (telemetry->readings[count].name)
        count++;
    if (!isnan(value)) {
        telemetry->readings[count].name = name;
        telemetry->readings[count].value = value;
    }
}

// What changes soonest after the last kernel is read first.
Telemetry telemetry_read(void) {
    Telemetry telemetry = {0};
    read_throttles(telemetry.throttled);
    for (size_t g = 0; g < sizeof GAUGES / sizeof *GAUGES; g++)
        add(&telemetry, GAUGES[g].name,
            gauge(GAUGES[g].function, GAUGES[g].selector) / GAUGES[g].per_unit);
    add(&telemetry, "corrected_errors", memory_errors(CORRECTED));
    add(&telemetry, "uncorrected_errors", memory_errors(UNCORRECTED));
    add(&telemetry, "row_remapping_failed", row_remapping_failed());
    return telemetry;
}

// NVML counts the whole card's energy, of which a slice used an unknown share.
double telemetry_joules(void) {
    unsigned long long millijoules = 0;
    return !device_get()->is_slice &&
                   read_counter("nvmlDeviceGetTotalEnergyConsumption", &millijoules)
               ? (double)millijoules / 1000
               : NAN;
}
