// Builds one line of JSON in memory. `key` is NULL for an element of a list.
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    char *text;
    size_t length;
    bool needs_comma;
} Json;

void json_begin(Json *json);
char *json_end(Json *json);  // the line with its newline, for the caller to free
void json_print(Json *json); // ends it and prints it

void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

void json_null(Json *json, const char *key);
void json_flag(Json *json, const char *key, bool value);
void json_text(Json *json, const char *key, const char *text); // NULL or "" gives null
void json_number(Json *json, const char *key, double value);   // exact; NaN or infinity gives null
void json_measured(Json *json, const char *key, double value); // to seven digits
