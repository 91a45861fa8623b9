#include "stages/parse/symbols/table.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "stages/base/sort.h"

enum { PAGE = 4096, LARGEST_PAGE = 64 * KIB };

void symbol_table_destroy(struct symbol_table *table)
{
	if (!table)
		return;
	vector_deinit(&table->symbols);
	vector_deinit(&table->names);
	vector_deinit(&table->dynamic_names);
	vector_deinit(&table->segments);
	free(table);
}

static bool is_sorted(const struct symbol_table *table)
{
	for (size_t i = 1; i < table->symbols.length; i++)
		if (table->symbols.items[i - 1].start > table->symbols.items[i].start)
			return false;
	return true;
}

/* By the low half of the address and then by the high one, which keeps the order of aliases. */
static void sort_symbols(struct symbol_table *table)
{
	size_t count = table->symbols.length;
	AUTO_FREE uint64_t *order = memory_resize(NULL, count, sizeof(*order));
	AUTO_FREE struct symbol *unsorted = table->symbols.items;

	for (uint32_t i = 0; i < count; i++)
		order[i] = pair_key((uint32_t)unsorted[i].start, i);
	sort_by_rank(order, count);
	for (size_t i = 0; i < count; i++)
		order[i] = pair_key(unsorted[(uint32_t)order[i]].start >> 32, (uint32_t)order[i]);
	sort_by_rank(order, count);

	table->symbols.items = memory_resize(NULL, count, sizeof(*unsorted));
	table->symbols.capacity = count;
	for (size_t i = 0; i < count; i++)
		table->symbols.items[i] = unsorted[(uint32_t)order[i]];
}

void symbol_table_finish(struct symbol_table *table)
{
	size_t count = table->symbols.length;
	uint64_t sized_until = 0;

	if (!is_sorted(table))
		sort_symbols(table);
	for (size_t i = 0; i < count; i++) {
		struct symbol *symbols = table->symbols.items, *symbol = &symbols[i];
		uint32_t outer = (uint32_t)i;

		if (symbol->end != symbol->start)
			sized_until = MAX(sized_until, symbol->end);
		else if (symbol->start >= sized_until)
			symbol->end = i + 1 < count ? symbol[1].start
						    : roundup(symbol->start, PAGE) + PAGE;
		while (outer && symbols[outer - 1].end <= symbol->end)
			outer = symbols[outer - 1].enclosing;
		symbol->enclosing = outer;
	}
}

enum landmark landmark_named(struct text name)
{
	static const char *const names[LANDMARK_COUNT] = { "_text", "_stext", "_etext", "_edata" };
	enum landmark landmark = 0;

	while (landmark < LANDMARK_COUNT && !text_is(name, names[landmark]))
		landmark++;
	return landmark;
}

void symbol_table_find_landmarks(struct symbol_table *table)
{
	vector_for_each(symbol, &table->symbols) {
		enum landmark landmark = landmark_named(text_of(symbol->name));

		if (landmark < LANDMARK_COUNT)
			table->landmarks[landmark] = symbol->start;
	}
}

size_t symbol_table_index_after(const struct symbol_table *table, uint64_t address)
{
	return vector_partition_point(&table->symbols, symbol, symbol->start <= address);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t after = symbol_table_index_after(table, address);

	while (after && table->symbols.items[after - 1].end <= address)
		after = table->symbols.items[after - 1].enclosing;
	return after ? &table->symbols.items[after - 1] : NULL;
}

struct demangling {
	struct buffer *name;
	jmp_buf too_long;
};

/* Back references let a short symbol stand for gigabytes, and libiberty has no way to stop. */
static void take_piece(const char *bytes, size_t length, void *context)
{
	struct demangling *work = context;

	if (work->name->length + length > MIB)
		longjmp(work->too_long, 1);
	buffer_append(work->name, (struct text){ bytes, length });
}

/* An old Rust name is a valid C++ name too. Without options, neither has parameters or a hash. */
static bool demangle(const char *raw, struct buffer *name)
{
	struct demangling work = { name };

	if (setjmp(work.too_long))
		return false;
	name->length = 0;
	if (rust_demangle_callback(raw, DMGL_NO_OPTS, take_piece, &work))
		return true;
	name->length = 0;
	return cplus_demangle_v3_callback(raw, DMGL_NO_OPTS, take_piece, &work);
}

static void write_name(const struct symbol_table *table, const struct symbol *symbol,
		       struct buffer *name)
{
	if (!table->is_from_elf || !demangle(symbol->name, name))
		buffer_set(name, text_of(symbol->name));
	buffer_format(name, "%s", symbol->is_stub ? "@plt" : "");
}

/* Positive if `a` is the better name for an address. */
static int compare_aliases(const struct symbol *a, const struct buffer *a_name,
			   const struct symbol *b, const struct buffer *b_name)
{
	return COMPARE(a->binding, b->binding)
		       ?: COMPARE(strspn(b_name->items, "_"), strspn(a_name->items, "_"))
		       ?: COMPARE(a_name->length, b_name->length);
}

void symbol_table_name(const struct symbol_table *table, const struct symbol *symbol,
		       struct buffer *name)
{
	AUTO_VECTOR struct buffer other = { 0 };
	const struct symbol *best = symbol;

	write_name(table, symbol, name);
	/* In a list, the last entry at an address is the one. */
	for (const struct symbol *alias = symbol; table->is_from_elf &&
						  alias > table->symbols.items &&
						  alias[-1].start == symbol->start;) {
		if ((--alias)->end == symbol->start)
			continue;
		write_name(table, alias, &other);
		if (compare_aliases(alias, &other, best, name) >= 0) {
			best = alias;
			write_name(table, alias, name);
		}
	}
}

/* A segment is mapped in whole pages, so a mapping's length tells which segment it is. */
static bool find_by_length(const struct segment *segment, uint64_t length, uint64_t *ret_start)
{
	for (uint64_t page = PAGE; page <= LARGEST_PAGE; page *= 4) {
		*ret_start = segment->address / page * page;
		if (roundup(segment->address + segment->size, page) - *ret_start == length)
			return true;
	}
	return false;
}

bool symbol_table_address(const struct symbol_table *table, uint64_t offset, uint64_t first,
			  uint64_t length, uint64_t *ret)
{
	vector_for_each(segment, &table->segments) {
		if (!table->lacks_offsets && offset - segment->offset < segment->size) {
			*ret = segment->address + (offset - segment->offset);
			return true;
		}
		if (table->lacks_offsets && find_by_length(segment, length, ret)) {
			*ret += offset - first;
			return true;
		}
	}
	return false;
}
