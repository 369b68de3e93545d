#include "base/fail.h"
#include "base/threads.h"
#include "commands.h"

const Device *open_device(const Settings *settings) {
    if (settings->device >= 0)
        device_choose(settings->device);
    return device_open(settings->spin);
}

const Device *require_device(const Settings *settings) {
    require_stacks();
    const Device *device = open_device(settings);
    if (device->problem[0])
        fail(EXIT_MACHINE, "no usable GPU: %s. The host build (make host) runs on the CPU.",
             device->problem);
    return device;
}
