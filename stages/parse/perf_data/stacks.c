#include "stages/parse/perf_data/stacks.h"

/* User addresses are known by module and offset, which all processes have in common. */
struct known_address {
	uint64_t offset;
	uint32_t module; /* counted down from the top for the kernel, anew after each change */
	uint32_t frame;	 /* 0 in an unused entry */
};

void chain_reader_deinit(struct chain_reader *reader)
{
	vector_deinit(&reader->frames);
	free(reader->known);
}

/* The entry for this place. Its frame is 0 if the caller has to set it. */
static inline struct known_address *claim(struct chain_reader *reader, uint32_t module,
					  uint64_t offset)
{
	uint64_t hash = hash_integer(offset + ((uint64_t)module << 24));
	struct known_address *known = &reader->known[hash >> (64 - ADDRESS_CACHE_BITS)];

	if (unlikely(known->offset != offset || known->module != module))
		*known = (struct known_address){ offset, module };
	return known;
}

static inline uint32_t kernel_frame(struct chain_reader *reader, uint64_t address)
{
	struct known_address *known = claim(reader, ~reader->kernel_changes, address);

	if (unlikely(!known->frame))
		known->frame = modules_kernel_frame(reader->modules, address);
	return known->frame;
}

static inline uint32_t user_frame(struct chain_reader *reader, const struct mapping *mapping,
				  uint64_t address)
{
	struct known_address *known =
		mapping ? claim(reader, mapping->module, address - mapping->start + mapping->offset)
			: claim(reader, 0, 0);

	if (unlikely(!known->frame))
		known->frame = modules_user_frame(reader->modules, mapping, address);
	return known->frame;
}

/* False for a marker that perf takes as the sign of a corrupt chain. */
static bool follow_marker(uint64_t marker, unsigned int *mode)
{
	*mode = marker == (uint64_t)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
		: marker == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
							: PERF_RECORD_MISC_HYPERVISOR;
	return *mode != PERF_RECORD_MISC_HYPERVISOR || marker == (uint64_t)PERF_CONTEXT_HV;
}

void chain_reader_read(struct chain_reader *reader, struct text chain, unsigned int mode,
		       const mapping_set *user)
{
	const struct mapping *mapping = NULL;
	size_t depth = 0;

	reader->frames.length = 0;
	if (unlikely(!reader->known))
		reader->known = NEW_ARRAY(struct known_address, 1 << ADDRESS_CACHE_BITS);
	vector_reserve(&reader->frames, chain.length / sizeof(uint64_t));

	uint32_t *frames = reader->frames.items;
	for (struct cursor cursor = cursor_over(chain, 0);
	     cursor.rest.length >= sizeof(uint64_t);) {
		uint64_t address = take_u64(&cursor);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			if (!follow_marker(address, &mode))
				return;
		} else if (mode == PERF_RECORD_MISC_KERNEL) {
			frames[depth++] = kernel_frame(reader, address);
		} else if (mode == PERF_RECORD_MISC_USER) {
			if (!mapping || address < mapping->start || address >= mapping->end)
				mapping = mappings_find(user, address);
			frames[depth++] = user_frame(reader, mapping, address);
		} else {
			frames[depth++] = user_frame(reader, NULL, address);
		}
	}
	reverse_ids(frames, depth);
	reader->frames.length = depth;
}
