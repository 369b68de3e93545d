// Where records go: standard output with --json, and the file of --out.
#pragma once

#include "base/point.h"
#include "json.h"

// Opens the file now, so that a bad path is found before a long run.
void output_open(const Settings *settings);

// The fields `study` and `machine` of every record. One that is NULL is left out.
extern const char *output_study, *output_machine;

// Ends the record and sends it. A write that fails leaves the file as it was.
void output_record(const Settings *settings, Json *record);

// Leaves with an error if standard output could not be written.
void output_flush(void);

// A line of progress on a terminal, which the next one replaces; "" clears it.
void output_progress(const char *text);
