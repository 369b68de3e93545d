#include "commands.h"
int command_ceilings(Arguments *arguments) { return 2; }
