/* The part of store.h that finds the symbols of a kernel and of its modules. */
#include "stages/parse/symbols/lists.h"
#include "stages/parse/symbols/loading.h"

struct kernel_search {
	struct symbol_store *store;
	const struct recorded_kernel *kernel;
	const struct kernel_part *part;
	struct found_symbols found;
};

static const struct symbol_file running_kallsyms = { "/proc/kallsyms" };

/* Modules move from one loading to the next, so the list must have this one where it was. */
static bool has_part(const struct symbol_table *table, const struct kernel_part *part)
{
	enum { PAGE = 4096 };
	const struct symbol *symbols = table->symbols.items;
	size_t first = symbol_table_index_after(table, part->start - 1);

	if (first == table->symbols.length || symbols[first].start - part->start >= PAGE ||
	    !symbol_is_of_part(&symbols[first], part->name))
		return false;
	/* Its data may lie anywhere, but the page before its code is empty. */
	return !first || part->start - symbols[first - 1].start > PAGE ||
	       !symbol_is_of_part(&symbols[first - 1], part->name);
}

/* A kernel lies elsewhere after each boot, so a table is shifted to the recorded anchor. */
static uint64_t shift_of(const struct symbol_table *table, const struct recorded_kernel *kernel)
{
	return kernel->anchor_address ? table->landmarks[kernel->anchor] - kernel->anchor_address
				      : 0;
}

/* For a table of the recorded build, or NULL. */
static bool take(struct kernel_search *search, const struct symbol_table *table)
{
	if (!table || !table->landmarks[search->kernel->anchor] ||
	    (search->part && !has_part(table, search->part)))
		return false;
	search->found.table = table;
	search->found.shift = search->part ? 0 : shift_of(table, search->kernel);
	return true;
}

/* The check that is left without a build id. Old versions of perf do not record the true end. */
static bool take_if_same_size(struct kernel_search *search, const struct symbol_table *table)
{
	enum { LARGEST_KERNEL = 256 * MIB };
	const struct recorded_kernel *kernel = search->kernel;
	if (!table)
		return false;

	uint64_t end = kernel->end + shift_of(table, kernel);
	return (!kernel->anchor_address || kernel->end - kernel->anchor_address >= LARGEST_KERNEL ||
		end == table->landmarks[LANDMARK_ETEXT] ||
		end == table->landmarks[LANDMARK_EDATA]) &&
	       take(search, table);
}

static bool take_list(struct kernel_search *search, const struct symbol_file *file)
{
	return take(search, load_list(search->store, file, symbols_from_kallsyms));
}

/* Copies come first, since the kernel is slow to print its list. */
static bool take_by_build_id(struct kernel_search *search)
{
	struct symbol_store *store = search->store;
	const struct build_id *id = &search->kernel->build_id;
	AUTO_FREE char *cached =
		string_format("%s/.build-id/%.2s/%s/kallsyms", store->cache, id->hex, id->hex + 2);
	const struct shelved *given;

	for (size_t i = 0, count = shelf_find(&store->shelf, SHELVED_KALLSYMS, id->hex, &given);
	     i < count; i++)
		if (take_list(search, &given[i].file))
			return true;
	if (take_list(search, &(struct symbol_file){ cached }))
		return true;

	struct build_id running = this_kernel_build_id();
	return (build_id_equal(id, &running) && take_list(search, &running_kallsyms)) ||
	       (!search->part && take(search, load_vmlinux(store, id)));
}

struct found_symbols symbols_of_kernel(struct symbol_store *store,
				       const struct provenance *recording,
				       const struct recorded_kernel *kernel,
				       const struct kernel_part *part)
{
	struct kernel_search search = { store,
					kernel,
					part,
					{ .lack = store->given_kallsyms ? LACK_MISMATCH
									: LACK_NOT_FOUND } };

	if (take_if_same_size(&search, store->given_kallsyms) || !kernel->anchor_address)
		return search.found;
	if (build_id_is_known(&kernel->build_id))
		take_by_build_id(&search);
	else if (recording->is_this_machine)
		take_if_same_size(&search,
				  load_list(store, &running_kallsyms, symbols_from_kallsyms));
	return search.found;
}
