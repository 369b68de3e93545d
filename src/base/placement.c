#include "placement.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "device.h"
#include "startup.h"
#include "threads.h"

static Placement placement = {{1, 0, 1}, {1, 0, 1}};
const Placement *const PLACEMENT = &placement;

typedef struct {
    char node[HOST_NAME_MAX + 8], device[sizeof((Device *)0)->uuid];
    cpu_set_t cpus;
    uint64_t cards;
} Key;

static Key node_key(void) {
    Key key = {0};
    gethostname(key.node, HOST_NAME_MAX);
    return key;
}

// A launcher may show each rank only some of the node's cards. Those that see the same take turns.
static int own_card(void) {
    Key key = node_key();
    key.cards = device_choices_digest();
    return ranks_group(&key, sizeof key).place % device_choices();
}

// A launcher that binds has given each rank CPUs of its own. One that does not leaves that to us.
int placement_divide_node(void) {
    Key key = node_key();
    placement.node = ranks_group(&key, sizeof key);
    key.cpus = STARTED->cpus;
    const RankGroup same_cpus = ranks_group(&key, sizeof key);
    if (same_cpus.count > 1)
        cpu_keep_share(same_cpus.place, same_cpus.count);
    return own_card();
}

void placement_note_device(void) {
    Key key = node_key();
    snprintf(key.device, sizeof key.device, "%s", device_get()->uuid);
    placement.device = ranks_group(&key, sizeof key);
}
