/* Symbols that come as lines of text. A table takes the content of `text`. */
#pragma once

#include "stages/parse/symbols/table.h"

/* A copy of /proc/kallsyms. The name of a module's symbol keeps its ending "\t[module]". */
struct symbol_table *symbols_from_kallsyms(struct buffer *text);

/* `part` is the name of a module in brackets, or empty for the kernel itself. */
static inline bool symbol_is_of_part(const struct symbol *symbol, struct text part)
{
	struct text rest = text_of(symbol->name);

	text_take_until(&rest, '\t');
	return text_equal(rest, part);
}

/* A perf-PID.map: lines of START SIZE NAME. */
struct symbol_table *symbols_from_jit_map(struct buffer *text);
