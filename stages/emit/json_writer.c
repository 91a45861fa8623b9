#include "stages/emit/json_writer.h"

#include <math.h>
#include <yajl/yajl_gen.h>

#include "stages/base/utf8.h"

struct json_writer {
	yajl_gen generator;
	struct writer *writer;
	bool indented;
	bool spells_controls;
};

static void print(void *writer, const char *bytes, size_t length)
{
	writer_put(writer, (struct text){ bytes, length });
}

struct json_writer *json_writer_create(struct writer *writer, bool indented)
{
	struct json_writer *json = NEW(struct json_writer);

	*json = (struct json_writer){ memory_require(yajl_gen_alloc(NULL)), writer, indented };
	yajl_gen_config(json->generator, yajl_gen_print_callback, print, writer);
	yajl_gen_config(json->generator, yajl_gen_beautify, (int)indented);
	yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
	return json;
}

void json_writer_spell_controls(struct json_writer *json)
{
	json->spells_controls = true;
}

void json_writer_destroy(struct json_writer *json)
{
	if (!json->indented)
		writer_put(json->writer, TEXT("\n"));
	yajl_gen_free(json->generator);
	free(json);
}

void json_open_map(struct json_writer *json)
{
	yajl_gen_map_open(json->generator);
}

void json_close_map(struct json_writer *json)
{
	yajl_gen_map_close(json->generator);
}

void json_open_array(struct json_writer *json)
{
	yajl_gen_array_open(json->generator);
}

void json_close_array(struct json_writer *json)
{
	yajl_gen_array_close(json->generator);
}

void json_put_text(struct json_writer *json, struct text text)
{
	AUTO_VECTOR struct buffer printable = { 0 };

	if (json->spells_controls) {
		utf8_append_printable(&printable, text);
		text = buffer_text(&printable);
	}
	yajl_gen_string(json->generator, (const unsigned char *)text.bytes, text.length);
}

void json_put_string(struct json_writer *json, const char *string)
{
	json_put_text(json, text_of(string));
}

void json_put_decimal(struct json_writer *json, decimal value)
{
	char storage[DECIMAL_TEXT_SIZE];
	struct text digits = decimal_format(value, storage);

	yajl_gen_number(json->generator, digits.bytes, digits.length);
}

void json_put_chance(struct json_writer *json, double chance)
{
	AUTO_FREE char *digits = string_format("%.3g", chance);

	if (isfinite(chance))
		yajl_gen_number(json->generator, digits, strlen(digits));
	else
		json_put_null(json);
}

void json_put_bool(struct json_writer *json, bool value)
{
	yajl_gen_bool(json->generator, value);
}

void json_put_null(struct json_writer *json)
{
	yajl_gen_null(json->generator);
}
