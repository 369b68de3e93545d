#include "fit.h"

#include <stdio.h>

#include "array.h"
#include "base/cpu.h"
#include "base/placement.h"
#include "base/survey.h"
#include "base/units.h"
#include "check/check_plan.h"
#include "run/pipeline.h"

// --size max leaves room for page tables, the runtime and the rest of the system.
static const double DEVICE_SHARE = 0.98, HOST_SHARE = 0.9;

typedef struct {
    Allowance host;
    double device;
} Room;

// Of all ranks together, each of which has its own copy of an array that is not split.
static void count_transfers(Footprint *needs, const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    for (int a = 0; a < array_count(&arrays); a++) {
        const Array *array = &arrays.at[a];
        const double moved = array_bytes(array) * (array->split.by_rows ? 1 : ranks_count());
        needs->declared += array->role != SCRATCH ? array_bytes(array) : 0;
        needs->upload += point_leaves_host(point) && is_uploaded(array) ? moved : 0;
        needs->download += point_leaves_host(point) && is_result(array) ? moved : 0;
    }
}

Footprint footprint(const Point *point) {
    const Arrays share = share_arrays(point, 0); // the largest
    const bool prepares = point->workload->prepare && !point->settings->load;
    const CheckPlan plan = check_plan(point);
    Footprint needs = {.host = plan.bytes + staging_bytes(&share)};
    count_transfers(&needs, point);
    for (int a = 0; a < array_count(&share); a++) {
        const Array *array = &share.at[a];
        const double bytes = array_bytes(array) + 2 * halo_bytes(array);
        needs.working_set += bytes;
        needs.host += point_leaves_host(point) && array->role == SCRATCH ? 0 : bytes;
        needs.host += prepares && array->role == UPDATED ? bytes : 0;
    }
    needs.device = point_leaves_host(point) ? needs.working_set + plan.device_bytes : 0;
    // A second kernel needs the whole problem there.
    if (point->data == PIPELINED && !pipeline_declines(point) && plan.device_bytes == 0)
        needs.device = pipeline_device_bytes(point);
    return needs;
}

static bool fits(const Point *point, Room room) {
    const Footprint needs = footprint(point);
    return needs.host <= room.host.bytes && needs.device <= room.device;
}

static bool is_served(const Point *point) {
    return !(point->workload->declines && point->workload->declines(&point->problem)) &&
           !(point->variant.declines && point->variant.declines(&point->problem));
}

static void grow_to_fill(Point *point, Room room) {
    room.host.bytes *= HOST_SHARE;
    room.device *= DEVICE_SHARE;
    const Parameter size = size_parameter(point->workload);
    int64_t fitting = (int64_t)size.least;
    int64_t too_large = (int64_t)fmin(size.most, 0x1p48) + 1;
    while (too_large - fitting > 1) {
        const int64_t middle = fitting + (too_large - fitting) / 2;
        point_set_size(point, (double)middle);
        point_survey(point);
        if (fits(point, room) && is_served(point))
            fitting = middle;
        else
            too_large = middle;
    }
    point_set_size(point, (double)fitting);
    point_survey(point);
}

static void explain(const Point *point, Room room, char *reason, size_t reason_size) {
    const Footprint needs = footprint(point);
    const bool device_is_short = needs.device > room.device;
    const double needed = device_is_short ? needs.device : needs.host;
    const double available = device_is_short ? room.device : room.host.bytes;
    snprintf(reason, reason_size,
             "does not fit in %s: %s%.0f bytes needed (%s), %.0f available (%s)%s",
             device_is_short ? "device memory" : room.host.set_by,
             point->size > (double)point->problem.n ? "over " : "", needed,
             with_prefix(needed, "B").text, available, with_prefix(available, "B").text,
             ranks_count() > 1 ? ", for each rank" : "");
}

// The least that any rank has, so that all of them settle on the same size.
static Room free_room(const Point *point) {
    ranks_barrier(); // the others have released their arrays too
    Room room = {cpu_free_memory(), point_leaves_host(point) ? device_free_bytes() : 0};
    room.host.bytes = ranks_least(room.host.bytes / PLACEMENT->node.count);
    room.device = ranks_least(room.device / PLACEMENT->device.count);
    return room;
}

bool check_fits(const Point *point) {
    const Room room = free_room(point);
    const CheckPlan plan = check_plan(point);
    return plan.bytes <= room.host.bytes * HOST_SHARE &&
           footprint(point).device <= room.device * DEVICE_SHARE;
}

// The size and the options are settled for the least of checks, which a fuller one may then
// replace.
bool fit_point(Point *point, char *reason, size_t reason_size) {
    const Room room = free_room(point);
    point->without_cross_check = true;
    if (isinf(point->size))
        grow_to_fill(point, room);
    const Room comfortable = {{room.host.bytes * HOST_SHARE, room.host.set_by},
                              room.device * DEVICE_SHARE};
    const Point whole = *point;
    if (!fits(point, comfortable) && point->workload->shrink && !point->settings->load &&
        !point->settings->save) {
        // The host's share is kept small: it is shared with other programs.
        const double for_host = fmin(room.host.bytes / 2, 1e9);
        point->workload->shrink(&point->problem,
                                point_leaves_host(point) ? room.device / 2 : for_host);
        point_survey(point);
    }
    Point cross_checked = *point;
    cross_checked.without_cross_check = false;
    if (fits(&cross_checked, comfortable))
        *point = cross_checked;
    if (fits(point, room))
        return true;
    *point = whole;
    explain(point, room, reason, reason_size);
    return false;
}
