#include "stages/parse/symbols/elf_file.h"

#include <errno.h>

#include "stages/base/sort.h"

struct section {
	Elf_Scn *handle; /* NULL for a section that is missing */
	GElf_Shdr header;
	const char *name;
};

static struct section section_at(Elf *elf, size_t index)
{
	struct section section = { .handle = elf_getscn(elf, index) };
	size_t names;

	if (!section.handle || !gelf_getshdr(section.handle, &section.header) ||
	    elf_getshdrstrndx(elf, &names) != 0)
		return (struct section){ .name = "" };
	section.name = elf_strptr(elf, names, section.header.sh_name) ?: "";
	return section;
}

#define for_each_section(section, elf)                                      \
	for (struct section section = section_at(elf, 1); (section).handle; \
	     (section) = section_at(elf, elf_ndxscn((section).handle) + 1))

/* A debug file keeps the headers of the sections that it leaves out. */
static struct section section_named(Elf *elf, const char *name)
{
	for_each_section(section, elf)
	{
		if (section.header.sh_type != SHT_NOBITS && strcmp(section.name, name) == 0)
			return section;
	}
	return (struct section){ .name = "" };
}

/* NULL for a section that is missing or malformed. libelf checks its size against the file's. */
static Elf_Data *section_data(struct section section)
{
	errno = 0;

	Elf_Data *data = elf_getdata(section.handle, NULL);
	if (!data && errno == ENOMEM)
		memory_exhausted();
	return data;
}

static struct text section_bytes(struct section section)
{
	Elf_Data *data = section_data(section);

	return data && data->d_buf ? (struct text){ data->d_buf, data->d_size } : TEXT("");
}

struct build_id build_id_in_notes(struct text notes)
{
	for (GElf_Nhdr note; notes.length >= sizeof(note);) {
		memcpy(&note, notes.bytes, sizeof(note));

		uint64_t content = sizeof(note) + roundup((uint64_t)note.n_namesz, 4);
		uint64_t size = content + roundup((uint64_t)note.n_descsz, 4);
		if (size > notes.length)
			break;
		if (note.n_type == NT_GNU_BUILD_ID &&
		    text_equal((struct text){ notes.bytes + sizeof(note), note.n_namesz },
			       TEXT("GNU\0")))
			return build_id_of((struct text){ notes.bytes + content, note.n_descsz });
		notes = text_after(notes, size);
	}
	return (struct build_id){ 0 };
}

static bool survey(struct elf_file *file, const char *path)
{
	file->path = string_copy(path);
	if (elf_kind(file->elf) != ELF_K_ELF)
		return false;
	for_each_section(section, file->elf)
	{
		const GElf_Shdr *header = &section.header;

		if (header->sh_type == SHT_NOTE && !build_id_is_known(&file->build_id))
			file->build_id = build_id_in_notes(section_bytes(section));
		file->has_symtab |= header->sh_type == SHT_SYMTAB;
		file->has_code |=
			header->sh_type == SHT_PROGBITS && header->sh_flags & SHF_EXECINSTR;
	}
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	/* The files in /proc have no size, and reading some of them has effects. */
	if (disk_file_open(path, &file->disk) && file->disk.size)
		file->elf = elf_begin(file->disk.fd, ELF_C_READ, NULL);
	return survey(file, path);
}

bool elf_file_open_image(struct elf_file *file, const char *path)
{
	file->elf = elf_memory(file->image.items, file->image.length);
	return survey(file, path);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->path);
	disk_file_close(&file->disk);
	vector_deinit(&file->image);
	*file = (struct elf_file){ 0 };
}

const char *elf_file_debug_link(const struct elf_file *file)
{
	struct text link = section_bytes(section_named(file->elf, ".gnu_debuglink"));

	return text_find_byte(link, '\0') ? link.bytes : NULL;
}

static GElf_Half machine_of(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

/* A symbol section whose strings belong to a table. */
struct symbol_source {
	Elf *elf;
	Elf_Data *entries;
	struct text names;
};

static struct symbol_source open_source(const struct elf_file *file, const char *name,
					struct buffer *names)
{
	struct section section = section_named(file->elf, name),
		       strings = section_at(file->elf, section.header.sh_link);

	/* They can be megabytes, which libelf would read to a buffer of its own. */
	if (file->disk.is_open && strings.header.sh_type == SHT_STRTAB)
		disk_file_read(&file->disk, strings.header.sh_offset, strings.header.sh_size,
			       names);
	else
		buffer_append(names, section_bytes(strings));
	vector_push(names, '\0');
	return (struct symbol_source){ file->elf,
				       section_data(section),
				       { names->items, names->length - 1 } };
}

static bool read_entry(const struct symbol_source *source, size_t index, GElf_Sym *ret)
{
	return gelf_getsym(source->entries, (int)index, ret) && ret->st_name < source->names.length;
}

/* Functions, objects, and the labels of assembly code but for Arm's markers of code and data. */
static bool names_an_address(Elf *elf, const GElf_Sym *entry, const char *name)
{
	if (!*name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
		return false;

	int type = GELF_ST_TYPE(entry->st_info), visibility = GELF_ST_VISIBILITY(entry->st_other);
	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return true;

	struct section section = section_at(elf, entry->st_shndx);
	if (!(section.header.sh_flags & SHF_ALLOC))
		return false;
	return type == STT_OBJECT ||
	       (type == STT_NOTYPE && *name != '$' && visibility != STV_HIDDEN &&
		visibility != STV_INTERNAL &&
		(strstr(section.name, "text") || strstr(section.name, "data")));
}

static void add_symbols(struct symbol_table *table, const struct symbol_source *source)
{
	/* The lowest bit of a 32-bit Arm function says that it is Thumb code. */
	uint64_t flag_bits = machine_of(source->elf) == EM_ARM;
	GElf_Sym entry;

	if (source->entries)
		vector_reserve(&table->symbols,
			       table->symbols.length + source->entries->d_size / sizeof(GElf_Sym));
	for (size_t i = 1; read_entry(source, i, &entry); i++) {
		const char *name = source->names.bytes + entry.st_name;
		uint64_t start = entry.st_value & ~flag_bits;
		int binding = GELF_ST_BIND(entry.st_info);

		if (names_an_address(source->elf, &entry, name))
			vector_push(&table->symbols,
				    (struct symbol){
					    start, start + entry.st_size, name,
					    .binding = binding == STB_GLOBAL ? BINDING_GLOBAL
						       : binding == STB_WEAK ? BINDING_WEAK
									     : BINDING_LOCAL });
	}
}

/* Where the first PLT entry lies and how long each is, for the machines where that is known. */
static bool find_stubs(Elf *elf, uint64_t *ret_start, uint64_t *ret_size)
{
	struct section first = section_named(elf, ".plt"), second = section_named(elf, ".plt.sec");
	GElf_Half machine = machine_of(elf);

	*ret_size = 16;
	*ret_start = second.handle ? second.header.sh_addr
				   : first.header.sh_addr + (machine == EM_X86_64 ? 16 : 32);
	return first.handle && (machine == EM_X86_64 || machine == EM_AARCH64);
}

/* Entries are in the order of the slots that they jump through, which relocations need not be. */
static void add_stubs(struct symbol_table *table, const struct symbol_source *dynamic)
{
	Elf_Data *relocations = section_data(section_named(dynamic->elf, ".rela.plt"));
	AUTO_VECTOR VECTOR(struct keyed) slots = { 0 };
	uint64_t start, size;
	GElf_Rela relocation;
	GElf_Sym entry;

	if (!find_stubs(dynamic->elf, &start, &size))
		return;
	while (gelf_getrela(relocations, (int)slots.length, &relocation))
		vector_push(&slots,
			    (struct keyed){ relocation.r_offset, GELF_R_SYM(relocation.r_info) });
	sort_by_key(slots.items, slots.length);
	for (size_t i = 0; i < slots.length; i++, start += size)
		if (read_entry(dynamic, slots.items[i].payload, &entry))
			vector_push(&table->symbols,
				    (struct symbol){ start, start + size,
						     dynamic->names.bytes + entry.st_name,
						     .binding = BINDING_GLOBAL, .is_stub = true });
}

static void add_segments(struct symbol_table *table, const struct elf_file *code)
{
	GElf_Phdr header;

	table->lacks_offsets = !code->has_code;
	for (int i = 0; gelf_getphdr(code->elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset,
					   code->has_code ? header.p_filesz : header.p_memsz };

		if (header.p_type == PT_LOAD && (code->has_code || header.p_flags & PF_X))
			vector_push(&table->segments, segment);
	}

	/* The files that `perf inject --jit` makes have sections only. */
	struct section text = section_named(code->elf, ".text");
	if (!table->segments.length && text.handle)
		vector_push(&table->segments,
			    (struct segment){ text.header.sh_addr, text.header.sh_offset,
					      text.header.sh_size });
}

struct symbol_table *symbols_from_elf(const struct elf_file *names, const struct elf_file *code)
{
	struct symbol_table *table = NEW(struct symbol_table);
	struct symbol_source all = open_source(names, ".symtab", &table->names);
	struct symbol_source dynamic = open_source(code, ".dynsym", &table->dynamic_names);

	table->is_from_elf = true;
	add_symbols(table, &all);
	/* A full table repeats the dynamic symbols, unless most of it was stripped. */
	if (all.names.length < dynamic.names.length)
		add_symbols(table, &dynamic);
	add_stubs(table, &dynamic);
	add_segments(table, code);
	symbol_table_finish(table);
	return table;
}
