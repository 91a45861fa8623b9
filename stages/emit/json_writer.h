/* Writes one JSON value through yajl. Keys are written as text; text must be UTF-8. */
#pragma once

#include "stages/base/decimal.h"
#include "stages/base/writer.h"

struct json_writer;

struct json_writer *json_writer_create(struct writer *writer, bool indented);

/* From now on, control characters in text are spelled out, for text that is to be shown. */
void json_writer_spell_controls(struct json_writer *json);

/* Ends the last line. */
void json_writer_destroy(struct json_writer *json);

void json_open_map(struct json_writer *json);
void json_close_map(struct json_writer *json);
void json_open_array(struct json_writer *json);
void json_close_array(struct json_writer *json);

void json_put_text(struct json_writer *json, struct text text);
void json_put_string(struct json_writer *json, const char *string);
void json_put_decimal(struct json_writer *json, decimal value);
void json_put_bool(struct json_writer *json, bool value);
void json_put_null(struct json_writer *json);

/* With three digits, however small it is. */
void json_put_chance(struct json_writer *json, double chance);
