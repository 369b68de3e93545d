// Results as records; docs/reference/records.md defines the fields.
#pragma once

#include "base/device.h"
#include "json.h"
#include "measure/measure.h"

enum { SCHEMA = 1 };

extern const char *const STATUS_NAMES[];

// Writes a result's fields into an open object.
void record_result(Json *json, const Result *result);

// Writes `asked`: the values that were given, if the point was then settled otherwise.
void record_asked(Json *json, const Point *given, const Point *settled);

// The same for parts that `list` and `info` share with a record.
void record_device(Json *json, const Device *device, int threads);
void record_host(Json *json);
void record_build(Json *json, const UserSource *source);
void record_value(Json *json, const char *key, const Parameter *parameter, double value);
void record_variant_traits(Json *json, const Variant *variant);
void record_dependencies(Json *json, const Task *task);

const char *arithmetic_unit(Type type); // "flop/s", or "op/s" for integers
const Device *result_device(const Result *result);
bool result_fits_in_cache(const Result *result);
double task_seconds(const Result *result, int task);
int timed_task_count(const Result *result);        // a variant from a file need not time its tasks
double task_start(const Result *result, int task); // from the first task's start
