/*
 * The symbols of one binary, kernel or JIT map, searched by address.
 *
 * Among aliases it picks the name that perf picks, and demangles it as perf does.
 * A zeroed table is empty. Threads: any, once it is finished.
 */
#pragma once

#include "stages/base/buffer.h"

enum symbol_binding { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL };

struct symbol {
	uint64_t start;
	uint64_t end;	    /* equal to `start` where the source has no size */
	const char *name;   /* in one of the table's buffers */
	uint32_t enclosing; /* 1 + the index of the nearest earlier symbol that ends later */
	uint8_t binding;
	bool is_stub; /* the PLT entry that calls `name` */
};

/* A part of an ELF file that is loaded into memory. */
struct segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size;
};

/* Symbols that place a kernel in memory. */
enum landmark { LANDMARK_TEXT, LANDMARK_STEXT, LANDMARK_ETEXT, LANDMARK_EDATA, LANDMARK_COUNT };

struct symbol_table {
	VECTOR(struct symbol) symbols;
	struct buffer names;
	struct buffer dynamic_names;
	bool is_from_elf;

	VECTOR(struct segment) segments;
	bool lacks_offsets; /* they are from a separate debug file, and only those of code */

	uint64_t landmarks[LANDMARK_COUNT]; /* 0 for one that is missing */
};

/* Accepts NULL. */
void symbol_table_destroy(struct symbol_table *table);

/* Sorts the symbols, and lets one without a size reach to the next, unless it is inside another. */
void symbol_table_finish(struct symbol_table *table);

/* LANDMARK_COUNT for any other name. */
enum landmark landmark_named(struct text name);
void symbol_table_find_landmarks(struct symbol_table *table);

/* The index of the first symbol that starts after `address`. */
size_t symbol_table_index_after(const struct symbol_table *table, uint64_t address);

/* The innermost symbol around `address`, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* Replaces the content of `name` with that of the symbol, or of a better alias. */
void symbol_table_name(const struct symbol_table *table, const struct symbol *symbol,
		       struct buffer *name);

/*
 * The address that an ELF file's symbols give to its byte `offset`, which a process has in a
 * mapping of `length` bytes from the byte `first`.
 */
bool symbol_table_address(const struct symbol_table *table, uint64_t offset, uint64_t first,
			  uint64_t length, uint64_t *ret);
