#include "pipeline/cli/options.h"
#include "pipeline/cli/steps.h"
#include "stages/emit/listings.h"
#include "stages/parse/format.h"

enum part { PART_INPUTS, PART_METRICS, PART_BUCKETS, PART_ALL };

static const char *const part_names[] = { "inputs", "metrics", "buckets", NULL };
static enum part shown = PART_ALL;

static struct error *set_show(struct settings *settings, const char *value)
{
	return option_word(text_of(value), part_names, &shown);
}

static void write_info(const struct settings *settings, const struct summary *summary,
		       struct writer *writer)
{
	static void (*const lists[])(struct table *, const char *, const struct summary *) = {
		list_inputs,
		list_metrics,
		list_buckets,
	};
	struct table *table = table_create(writer, settings->style);

	if (shown == PART_ALL && settings->style != TABLE_CSV)
		for (enum part part = 0; part < PART_ALL; part++)
			lists[part](table, part_names[part], summary);
	else
		lists[shown == PART_ALL ? PART_INPUTS : shown](table, NULL, summary);
	table_destroy(table);
}

static enum exit_status run(struct settings *settings)
{
	settings->job.may_lack_shards = true;
	return read_and_write(settings, ALL_METRICS, write_info);
}

static const struct option_spec own_options[] = {
	{ "show", 0, "PART", "only inputs, metrics or buckets (default: all three; inputs in CSV)",
	  set_show },
	{ NULL },
};

static void list_formats(struct buffer *description)
{
	for (size_t i = 0; format_at(i); i++)
		buffer_format(description, "%s%s",
			      i ? ", " : " The formats that are read: ", format_at(i)->name);
	buffer_append(description, TEXT("."));
}

const struct command info_command = {
	.describe_more = list_formats,
	.name = "info",
	.operands = "INPUT...",
	.summary = "list the inputs, metrics and buckets",
	.description =
		"Lists what became of each input and its records, the metrics with their totals, and the buckets.",
	.examples = "  stackmill info tonight.msgpack\n"
		    "  stackmill info --show buckets --by tid server.perf.txt\n"
		    "  stackmill info --format json traces/\n",
	.option_groups = (const struct option_spec *const[]){ own_options, table_options,
							      output_options, input_options, NULL },
	.run = run,
};
