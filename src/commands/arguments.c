#include "arguments.h"

#include <string.h>

#include "base/fail.h"

// What follows "--name" in the next argument, or NULL.
static const char *after_name(const Arguments *arguments, const char *name) {
    const char *argument = *arguments->next;
    const bool matches =
        strncmp(argument, "--", 2) == 0 && strncmp(argument + 2, name, strlen(name)) == 0;
    return matches ? argument + 2 + strlen(name) : NULL;
}

bool take_flag(Arguments *arguments, const char *name) {
    const char *rest = after_name(arguments, name);
    if (!rest || *rest)
        return false;
    arguments->next++;
    return true;
}

const char *take_value(Arguments *arguments, const char *name) {
    const char *rest = after_name(arguments, name);
    if (!rest || (*rest && *rest != '='))
        return NULL;
    const char *value = *rest ? rest + 1 : *++arguments->next;
    if (!value || !*value || (!*rest && strncmp(value, "--", 2) == 0))
        fail(EXIT_USAGE, "--%s needs a value", name);
    arguments->next++;
    return value;
}

void reject_argument(const Arguments *arguments) {
    fail(EXIT_USAGE, "unknown option '%s'; see offbench %s --help", *arguments->next,
         arguments->command);
}

bool asks_for_help(const Arguments *arguments) {
    for (char **argument = arguments->next; *argument; argument++)
        if (strcmp(*argument, "--help") == 0 || strcmp(*argument, "-h") == 0)
            return true;
    return false;
}
