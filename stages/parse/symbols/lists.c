#include "stages/parse/symbols/lists.h"

static bool take_hex(struct text *line, uint64_t *ret)
{
	struct text rest = text_trim_start(*line);
	uint64_t number = 0;
	size_t digits = 0;

	text_strip_prefix(&rest, TEXT("0x"));
	for (; digits < rest.length && is_hex_digit(rest.bytes[digits]); digits++)
		number = number << 4 |
			 ((rest.bytes[digits] & 15) + (is_digit(rest.bytes[digits]) ? 0 : 9));
	*ret = number;
	*line = text_after(rest, digits);
	return digits && digits <= 16 && (!line->length || is_blank(line->bytes[0]));
}

/* Code and data. A reader without the right to see addresses is shown zeros. */
static bool parse_kallsyms_line(struct text *line, struct symbol *ret)
{
	bool has_address = take_hex(line, &ret->start) && ret->start;
	struct text type = text_take_word(line);

	ret->end = ret->start;
	return has_address && type.length == 1 && text_find_byte(TEXT("TtWwDdBb"), type.bytes[0]) &&
	       !text_starts_with(*line, TEXT(" $"));
}

static bool parse_jit_line(struct text *line, struct symbol *ret)
{
	uint64_t size;

	if (!take_hex(line, &ret->start) || !take_hex(line, &size))
		return false;
	ret->end = ret->start + size;
	return ret->end > ret->start;
}

/* `parse` leaves the name in the line. */
static struct symbol_table *read_list(struct buffer *text,
				      bool (*parse)(struct text *line, struct symbol *ret))
{
	enum { USUAL_LINE_LENGTH = 40 };
	struct symbol_table *table = NEW(struct symbol_table);

	table->names = *text;
	*text = (struct buffer){ 0 };
	vector_push(&table->names, '\n');
	vector_reserve(&table->symbols, table->names.length / USUAL_LINE_LENGTH);
	for (struct text rest = buffer_text(&table->names); rest.length;) {
		struct text line = text_take_until(&rest, '\n');
		struct symbol symbol = { 0 };

		if (!parse(&line, &symbol) || !(line = text_trim(line)).length)
			continue;
		symbol.name = line.bytes;
		table->names.items[text_end(line) - table->names.items] = '\0';
		vector_push(&table->symbols, symbol);
	}
	symbol_table_finish(table);
	return table;
}

struct symbol_table *symbols_from_kallsyms(struct buffer *text)
{
	struct symbol_table *table = read_list(text, parse_kallsyms_line);

	/* The last symbol of the kernel or of a module does not reach across the gap after it. */
	vector_for_each(symbol, &table->symbols)
		symbol->end = symbol->start + MIN(symbol->end - symbol->start, MIB);
	symbol_table_find_landmarks(table);
	return table;
}

struct symbol_table *symbols_from_jit_map(struct buffer *text)
{
	return read_list(text, parse_jit_line);
}
