#include "stages/parse/perf_data/modules.h"

#include "stages/parse/native_names.h"
#include "stages/parse/symbols/lists.h"

#define KERNEL_NAME TEXT("[kernel.kallsyms]")

_Static_assert(sizeof(struct module_key) == offsetof(struct module_key, zeros) + 3, "padding");

void modules_init(struct modules *modules, struct recording *recording, struct sink *sink)
{
	modules->recording = recording;
	modules->sink = sink;
	modules->store = sink_shared(sink);
	interner_init(&modules->keys);
}

void modules_deinit(struct modules *modules)
{
	interner_deinit(&modules->keys);
	vector_deinit(&modules->states);
	id_map_deinit(&modules->frame_by_symbol);
	vector_deinit(&modules->name);
	vector_deinit(&modules->kernel_parts);
}

static uint32_t add_module(struct modules *modules, struct module_key key, struct text path)
{
	key.path = interner_add(&modules->recording->paths, path);

	uint32_t module =
		interner_add(&modules->keys, (struct text){ (const char *)&key, sizeof(key) });
	vector_extend_to(&modules->states, (size_t)module + 1);
	return module;
}

static const struct module_key *key_of(const struct modules *modules, uint32_t module)
{
	return (const struct module_key *)interner_text(&modules->keys, module).bytes;
}

static struct text path_of(const struct modules *modules, uint32_t module)
{
	return interner_text(&modules->recording->paths, key_of(modules, module)->path);
}

static bool is_anonymous(const struct mapped_file *file)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"[stack", "[heap]",    "/SYSV" };

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (text_starts_with(file->path, text_of(prefixes[i])))
			return true;
	return file->has_huge_pages;
}

struct mapping modules_map_user(struct modules *modules, const struct mapped_file *file,
				int32_t pid, int64_t born)
{
	struct mapping mapping = file->range;
	struct module_key key = { MODULE_NAMELESS };
	struct text path = file->path;

	if (is_anonymous(file) && file->is_executable) {
		key = (struct module_key){ MODULE_JIT, .born = born, .pid = pid };
		modules->name.length = 0;
		buffer_format(&modules->name, "perf-%u.map", (uint32_t)pid);
		path = buffer_text(&modules->name);
		mapping.offset = mapping.start;
	} else if (text_is(path, "[vdso]")) {
		/* A 32-bit process has another library under this name. */
		key.kind = mapping.start > UINT32_MAX ? MODULE_BINARY : MODULE_NAMELESS;
		mapping.offset = 0;
	} else if (text_starts_with(path, TEXT("/")) && !is_anonymous(file)) {
		key = (struct module_key){ MODULE_BINARY, .inode = file->inode,
					   .build_id = file->build_id };
	}
	mapping.module = add_module(modules, key, path);
	return mapping;
}

/* `[name]` for /lib/modules/.../name.ko.xz, as /proc/kallsyms has it. */
static struct text short_name(struct text path, struct buffer *scratch)
{
	struct text name = text_file_name(path);
	const char *ending = text_find(name, TEXT(".ko"));

	if (!ending || name.bytes[0] == '[')
		return name;
	scratch->length = 0;
	buffer_format(scratch, "[%.*s]", TEXT_ARGS(text_between(name.bytes, ending)));
	vector_for_each(letter, scratch)
		*letter = *letter == '-' ? '_' : *letter;
	return buffer_text(scratch);
}

/* perf shows a module by its path if that is in the list of build ids. */
static struct text shown_module_name(struct modules *modules, struct text path)
{
	enum { MOST_MODULES = 1024 };
	const struct recording *recording = modules->recording;
	struct text name = short_name(path, &modules->name);
	AUTO_VECTOR struct buffer scratch = { 0 };

	for (size_t i = 0; i < MIN(recording->module_paths.length, MOST_MODULES); i++) {
		struct text listed =
			interner_text(&recording->paths, recording->module_paths.items[i]);

		if (text_equal(short_name(listed, &scratch), name))
			return listed;
	}
	return name;
}

void modules_map_kernel(struct modules *modules, const struct mapped_file *file)
{
	const struct recording *recording = modules->recording;
	struct mapping mapping = file->range;
	struct text anchor = file->path;

	if (!text_strip_prefix(&anchor, KERNEL_NAME)) {
		mapping.module = add_module(
			modules, (struct module_key){ MODULE_KERNEL_PART, .start = mapping.start },
			shown_module_name(modules, file->path));
		mappings_add(&modules->kernel_parts, mapping);
		return;
	}

	bool is_anchored = landmark_named(anchor) < LANDMARK_COUNT;
	modules->kernel = (struct recorded_kernel){
		.build_id = build_id_is_known(&file->build_id)
				    ? file->build_id
				    : recording_build_id(recording, recording->kernel_path),
		.anchor = is_anchored ? landmark_named(anchor) : LANDMARK_TEXT,
		.anchor_address = is_anchored ? mapping.offset : 0,
		.end = mapping.end,
	};
	mapping.end = mapping.end ?: UINT64_MAX;
	mapping.module = add_module(
		modules, (struct module_key){ MODULE_KERNEL },
		recording->kernel_path ? interner_text(&recording->paths, recording->kernel_path)
				       : KERNEL_NAME);
	modules->kernel_mapping = mapping;
}

void modules_map_kernel_code(struct modules *modules, struct mapping range, struct text name)
{
	range.module = add_module(modules, (struct module_key){ MODULE_KERNEL_CODE }, name);
	mappings_add(&modules->kernel_parts, range);
}

static const struct provenance *provenance(struct modules *modules)
{
	const struct recording *recording = modules->recording;

	if (!modules->provenance.path) {
		modules->provenance =
			provenance_of(sink_path(modules->sink), buffer_text(&recording->host),
				      buffer_text(&recording->release), &modules->kernel.build_id);
		modules->provenance.last_time = recording->last_time;
	}
	return &modules->provenance;
}

static struct found_symbols look_up(struct modules *modules, uint32_t module)
{
	const struct module_key *key = key_of(modules, module);

	if (key->kind == MODULE_KERNEL)
		return symbols_of_kernel(modules->store, provenance(modules), &modules->kernel,
					 NULL);
	if (key->kind == MODULE_KERNEL_PART) {
		struct kernel_part part = { short_name(path_of(modules, module), &modules->name),
					    key->start };

		return symbols_of_kernel(modules->store, provenance(modules), &modules->kernel,
					 &part);
	}
	if (key->kind == MODULE_JIT)
		return symbols_of_jit(modules->store, provenance(modules), key->pid, key->born);

	struct recorded_binary binary = { path_of(modules, module).bytes, key->build_id,
					  key->inode };
	if (!build_id_is_known(&binary.build_id))
		binary.build_id = recording_build_id(modules->recording, key->path);
	return symbols_of_binary(modules->store, provenance(modules), &binary);
}

static struct found_symbols symbols_of(struct modules *modules, uint32_t module)
{
	struct module *state = &modules->states.items[module];

	if (!state->is_looked_up && key_of(modules, module)->kind != MODULE_NAMELESS)
		*state = (struct module){ true, look_up(modules, module) };
	return state->symbols;
}

/* `symbol` is NULL for an address that has none. */
static uint32_t frame_of(struct modules *modules, uint32_t module, const struct symbol_table *table,
			 const struct symbol *symbol)
{
	uint32_t number = symbol ? (uint32_t)(symbol - table->symbols.items) + 1 : 0;
	struct id_map_slot *slot =
		id_map_claim(&modules->frame_by_symbol, pair_key(module, number));

	if (!slot->id) {
		modules->name.length = 0;
		if (symbol)
			symbol_table_name(table, symbol, &modules->name);

		struct text name = buffer_text(&modules->name);
		if (module && key_of(modules, module)->kind == MODULE_KERNEL_PART)
			name = text_take_until(&name, '\t');
		slot->id = native_frame(modules->sink, name,
					module ? path_of(modules, module) : TEXT(""));
	}
	return slot->id;
}

uint32_t modules_user_frame(struct modules *modules, const struct mapping *mapping,
			    uint64_t address)
{
	if (!mapping)
		return frame_of(modules, 0, NULL, NULL);

	const struct symbol_table *table = symbols_of(modules, mapping->module).table;
	bool has_address =
		table &&
		(key_of(modules, mapping->module)->kind == MODULE_JIT ||
		 symbol_table_address(table, address - mapping->start + mapping->offset,
				      mapping->offset, mapping->end - mapping->start, &address));

	return frame_of(modules, mapping->module, table,
			has_address ? symbol_table_find(table, address) : NULL);
}

/* `part` is as for symbol_is_of_part(). */
static const struct symbol *find_in_kernel(struct found_symbols found, uint64_t address,
					   struct text part)
{
	const struct symbol *symbol =
		found.table ? symbol_table_find(found.table, address + found.shift) : NULL;

	return symbol && symbol_is_of_part(symbol, part) ? symbol : NULL;
}

static uint32_t kernel_part_frame(struct modules *modules, uint32_t module, uint64_t address)
{
	struct text path = path_of(modules, module);
	if (key_of(modules, module)->kind == MODULE_KERNEL_CODE)
		return native_frame(modules->sink, path, path);

	struct found_symbols found = symbols_of(modules, module);
	return frame_of(modules, module, found.table,
			find_in_kernel(found, address, short_name(path, &modules->name)));
}

uint32_t modules_kernel_frame(struct modules *modules, uint64_t address)
{
	const struct mapping *part = mappings_find(&modules->kernel_parts, address),
			     *kernel = &modules->kernel_mapping;

	if (part)
		return kernel_part_frame(modules, part->module, address);
	if (!kernel->module || address < kernel->start)
		return frame_of(modules, 0, NULL, NULL);

	/* Code that runs at boot lies after the recorded end. */
	struct found_symbols found = symbols_of(modules, kernel->module);
	const struct symbol *symbol = find_in_kernel(found, address, TEXT(""));
	return frame_of(modules, symbol || address < kernel->end ? kernel->module : 0, found.table,
			symbol);
}

static void report_lack(struct modules *modules, enum symbol_lack lack, const char *format)
{
	enum { NAMED = 5 };
	AUTO_VECTOR struct buffer list = { 0 };
	SCOPED(id_map_deinit) struct id_map paths = { 0 };

	for (uint32_t module = 1; module < modules->states.length; module++) {
		const struct module *state = &modules->states.items[module];
		if (!state->is_looked_up || state->symbols.table || state->symbols.lack != lack)
			continue;

		struct id_map_slot *slot = id_map_claim(&paths, key_of(modules, module)->path);
		if (!slot->id && paths.used <= NAMED)
			buffer_format(&list, "%s%.*s", list.length ? ", " : "",
				      TEXT_ARGS(text_file_name(path_of(modules, module))));
		slot->id = module;
	}
	if (paths.used > NAMED)
		buffer_format(&list, " and %zu more", paths.used - NAMED);
	if (paths.used)
		sink_notice(modules->sink, format, list.items);
}

void modules_report(struct modules *modules)
{
	report_lack(modules, LACK_NOT_FOUND,
		    "no symbols were found for %s (see --symbols and --kallsyms)");
	report_lack(modules, LACK_MISMATCH,
		    "no symbols for %s: the file at hand does not match the recorded build");
	report_lack(
		modules, LACK_UNPROVEN,
		"no symbols for %s: the recording has no build id to check a file by (see --symbols, and perf record --buildid-mmap)");
}
