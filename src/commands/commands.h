// offbench's commands. Each returns the exit status.
#pragma once

#include "arguments.h"
#include "base/device.h"
#include "base/point.h"

int command_list(Arguments *arguments);
int command_info(Arguments *arguments);
int command_hello(Arguments *arguments);
int command_run(Arguments *arguments);
int command_starter(Arguments *arguments);
int command_compile(Arguments *arguments);
int command_ceilings(Arguments *arguments);

void print_help(void);
void print_run_help(const Workload *workload); // NULL for the options that all share
void print_parameter(const Parameter *parameter);

// Starts the device, or leaves with the reason why it cannot be used.
const Device *require_device(const Settings *settings);
const Device *open_device(const Settings *settings); // usable or not
