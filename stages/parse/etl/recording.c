#include "stages/parse/etl/recording.h"

void etl_init(struct recording *recording, struct sink *sink)
{
	recording->sink = sink;
	recording->spill.allowance = USUAL_ALLOWANCE;
	recording->stacks.spill = &recording->spill;
	recording->keys.stacks = &recording->stacks;
	address_lists_init(&recording->lists);
}

void etl_deinit(struct recording *recording)
{
	machine_deinit(&recording->machine);
	address_lists_deinit(&recording->lists);
	stacks_deinit(&recording->stacks);
	stack_keys_deinit(&recording->keys);
	history_deinit(&recording->intervals);
	time_queue_deinit(&recording->moments);
	disk_file_close(&recording->spill.file);
	vector_deinit(&recording->cpus);
	id_map_deinit(&recording->cpu_ids);
}

struct cpu_log *etl_cpu(struct recording *recording, uint32_t number)
{
	struct id_map_slot *slot = id_map_claim(&recording->cpu_ids, number);

	if (!slot->id) {
		vector_push(&recording->cpus, (struct cpu_log){ .number = number });
		slot->id = recording->cpus.length;
	}
	return &recording->cpus.items[slot->id - 1];
}

void etl_push(struct recording *recording, struct cpu_log *cpu, const struct moment *moment)
{
	/* A buffer's own time would not do: in a merged file it is the time of merging. */
	if (unlikely(cpu->has_gap)) {
		struct moment loss = moment_of(HAPPENING_LOSS, moment->time, cpu);

		time_queue_add(&recording->moments, &recording->spill, &loss);
		cpu->has_gap = false;
	}
	time_queue_add(&recording->moments, &recording->spill, moment);
}

void etl_close_switch(struct recording *recording, struct cpu_log *cpu, int32_t new_tid)
{
	cpu->open_switch.words[WORD_OTHER] = (uint32_t)new_tid;
	if (cpu->has_open_switch)
		etl_push(recording, cpu, &cpu->open_switch);
	cpu->has_open_switch = false;
}

void etl_mark_gap(struct recording *recording, struct cpu_log *cpu)
{
	etl_close_switch(recording, cpu, ID_UNKNOWN);
	cpu->has_gap = true;
}
