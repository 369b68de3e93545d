// A problem's arrays on the host and on the device.
#pragma once

#include "base/pieces.h"
#include "block.h"

// Every bit set: NaN in a real and -1 in an integer.
enum { POISON = 0xff };

// A set of roles.
typedef unsigned Roles;
enum {
    OUTPUTS = 1 << OUTPUT,
    UPDATED_ARRAYS = 1 << UPDATED,
    RESULTS = OUTPUTS | UPDATED_ARRAYS,
    UPLOADED = 1 << INPUT | 1 << TABLE | UPDATED_ARRAYS,
};

typedef struct {
    Point point;          // the one that it was made for
    Arrays whole, arrays; // of the problem, and of the piece that is held
    int count;
    Rows rows;                // that the split arrays hold
    Block blocks[MAX_ARRAYS]; // with room for a halo on each side of the array
    Block staging;            // for what is exchanged with other ranks
    Block starts[MAX_ARRAYS]; // the updated arrays as the workload's prepare left them
    void *host[MAX_ARRAYS];   // each array's contents on the host
    void *place[MAX_ARRAYS];  // each array as kernels know it, wherever swap_arrays left it
    bool leaves_host;
    bool pinned;  // really, not just asked for
    bool mapped;  // the arrays exist on the device now
    bool guarded; // and their guard zones there are filled
    bool rough;   // updated arrays start from the workload's rough_fill
    bool stepped; // the host's updated arrays hold results, not inputs
    bool written; // its outputs hold results, not poison

    // For damage.h. A damaged storage serves no further point.
    bool has_digests;
    uint64_t digests[MAX_ARRAYS];
    char damage[160];
} Storage;

// Allocates the host's arrays and fills or loads the inputs. False when any rank is short.
bool storage_create(Storage *storage, const Point *point);
void storage_destroy(Storage *storage);

// Whether `point` has the same arrays and inputs, which saves making them again.
bool storage_serves(const Storage *storage, const Point *point);

// The part of `whole` that a piece of a pipeline works on. It owns no memory.
Storage storage_piece(const Storage *whole, Rows rows);

Rows storage_rows(const Storage *storage, int a);      // of the whole array, that are held
int64_t storage_origin(const Storage *storage, int a); // the first held element's number in it
size_t storage_bytes(const Storage *storage, int a);
bool storage_has_role(const Storage *storage, int a, Roles roles);
bool storage_has_any(const Storage *storage, Roles roles);
bool storage_on_device(const Storage *storage, int a); // now

// The point's problem with the host's arrays, and with those that a kernel is to get.
Problem storage_problem(const Storage *storage, const Point *point);
Problem storage_kernel_problem(const Storage *storage, const Point *point);

// Notes where a kernel has left the arrays.
void storage_follow(Storage *storage, const Problem *after);

// Both put the inputs back in the host's updated arrays; a reset also poisons what is not an input.
void storage_rewind(Storage *storage);
void storage_reset(Storage *storage);
void storage_use_rough_inputs(Storage *storage, bool rough);

// These do nothing for kernels that run in the host's memory.
void storage_allocate(const Storage *storage, int a); // on the device, or leaves with an error
void storage_map(Storage *storage);
void storage_unmap(Storage *storage);
void storage_poison_device(const Storage *storage);
void storage_upload(const Storage *storage, Roles roles);
void storage_download(Storage *storage); // the results
