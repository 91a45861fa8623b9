#include "pipeline/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "stages/parse/meaning.h"

void settings_settle(struct settings *settings)
{
	if (!option_was_given(settings, "max-heavy-nodes"))
		settings->job.limits.max_heavy_nodes = settings->job.limits.max_nodes / 4;
}

void settings_deinit(struct settings *settings)
{
	vector_deinit(&settings->given);
	vector_deinit(&settings->job.shaping);
	vector_deinit(&settings->symbol_paths);
	vector_deinit(&settings->declarations);
}

void options_collect(const struct option_spec *const *groups, spec_vector *specs)
{
	for (const struct option_spec *const *group = groups; *group; group++)
		for (const struct option_spec *spec = *group; spec; spec = option_next(spec))
			if (spec->name)
				vector_push(specs, spec);
}

struct error *option_apply(const struct option_spec *spec, struct settings *settings,
			   const char *value)
{
	if (!spec->argument != !value)
		return error_format(ERROR_FATAL, "--%s %s", spec->name,
				    spec->argument ? "needs a value" : "takes no value");
	vector_push(&settings->given, (struct setting){ spec->name, value ?: "" });
	return error_prepend(spec->set(settings, value), "--%s", spec->name);
}

bool option_was_given(const struct settings *settings, const char *name)
{
	vector_for_each(option, &settings->given)
		if (setting_is(option, name))
			return true;
	return false;
}

struct error *option_number(const char *value, uint32_t lowest, uint32_t highest, uint32_t *ret)
{
	int64_t number;

	if (!text_to_integer(text_of(value), &number) || number < lowest || number > highest)
		return error_format(ERROR_FATAL,
				    "'%s' is not a whole number from %" PRIu32 " to %" PRIu32,
				    value, lowest, highest);
	*ret = (uint32_t)number;
	return NULL;
}

struct error *option_word(struct text value, const char *const *words, unsigned int *ret)
{
	AUTO_VECTOR struct buffer list = { 0 };

	for (*ret = 0; words[*ret]; (*ret)++) {
		if (text_is(value, words[*ret]))
			return NULL;
		buffer_format(&list, "%s%s", *ret ? ", " : "", words[*ret]);
	}
	return error_format(ERROR_FATAL, "'%.*s'" NOT_ONE_OF "%s", TEXT_ARGS(value), list.items);
}

static struct error *set_jobs(struct settings *settings, const char *value)
{
	return option_number(value, 1, 1024, &settings->job.workers);
}

static struct error *set_max_memory(struct settings *settings, const char *value)
{
	static const char units[] = "kmgt";
	struct text number = { value, strspn(value, "0123456789.") };
	const char *unit = text_trim_start(text_of(text_end(number))).bytes;
	const char *power = *unit ? strchr(units, tolower(*unit)) : NULL;
	decimal amount;

	if (!power ||
	    (unit[1] && strcasecmp(unit + 1, "b") != 0 && strcasecmp(unit + 1, "ib") != 0) ||
	    decimal_parse(number, &amount) != DECIMAL_VALID || amount <= 0)
		return error_format(ERROR_FATAL, "'%s' is not a size such as 512M or 1.5G", value);

	decimal bytes = amount * ((decimal)1 << 10 * (power - units + 1)) / DECIMAL_ONE;
	settings->max_memory = (uint64_t)MIN(MAX(bytes, 1), INT64_MAX);
	return NULL;
}

static struct error *set_by(struct settings *settings, const char *value)
{
	if (settings->job.by)
		return error_format(ERROR_FATAL, "give the keys as one list: --by %s,%s",
				    settings->job.by, value);
	settings->job.by = value;
	return NULL;
}

static struct error *set_idle(struct settings *settings, const char *value)
{
	settings->job.keep_idle = true;
	return NULL;
}

static struct error *set_tiers(struct settings *settings, const char *value)
{
	settings->job.read.tiers = true;
	return NULL;
}

static struct error *check_readable(const char *path)
{
	if (access(path, R_OK) == 0)
		return NULL;
	return error_format(ERROR_FATAL, "%s: %s", path, strerror(errno));
}

static struct error *add_symbols(struct settings *settings, const char *value)
{
	vector_push(&settings->symbol_paths, value);
	settings->job.read.symbol_paths = settings->symbol_paths.items;
	settings->job.read.symbol_path_count = settings->symbol_paths.length;
	return check_readable(value);
}

static struct error *add_declaration(struct settings *settings, const char *value)
{
	vector_push(&settings->declarations, value);
	settings->job.read.declarations = settings->declarations.items;
	settings->job.read.declaration_count = settings->declarations.length;
	return meaning_check_declaration(value);
}

static struct error *set_kallsyms(struct settings *settings, const char *value)
{
	settings->job.read.kallsyms = value;
	return check_readable(value);
}

static struct error *set_sched(struct settings *settings, const char *value)
{
	if (settings->job.sched_input)
		return error_format(ERROR_FATAL,
				    "give one input, which may be a directory or an @LIST");
	settings->job.sched_input = value;
	return NULL;
}

// clang-format off
#define RESOURCE_OPTIONS \
	{ "jobs", 'j', "N", "workers (default: the CPUs that the process may use)", set_jobs }, \
	{ "max-memory", 0, "SIZE", \
	  "end with status 2 above SIZE, such as 4G (default: most of what the machine or container has free)", \
	  set_max_memory }
// clang-format on

const struct option_spec worker_options[] = { RESOURCE_OPTIONS, { NULL } };

const struct option_spec input_options[] = {
	RESOURCE_OPTIONS,
	{ "by", 0, "KEYS",
	  "bucket keys, with commas between them: comm, pool, pid, tid, kind, file, time=DURATION, a label's name, labels for all of them; or none (default: labels,comm)",
	  set_by },
	{ "idle", 0, NULL, "keep the samples of idle CPUs", set_idle },
	{ "tiers", 0, NULL, "keep .NET optimisation tiers in function names", set_tiers },
	{ "as", 0, "GLOB=MEANING",
	  "what folded stacks or stack maps measure: cpu:49hz, blocked:us or NAME:UNIT, with ,comm if the first frame is the comm; repeatable",
	  add_declaration },
	{ "symbols", 0, "PATH",
	  "for perf.data: a directory or archive with binaries, debug files and JIT maps; repeatable",
	  add_symbols },
	{ "kallsyms", 0, "FILE", "for perf.data: a copy of the recorded machine's /proc/kallsyms",
	  set_kallsyms },
	{ "sched", 0, "FILE",
	  "a scheduler trace of the same host, which gives threads to samples that have only a CPU and a time",
	  set_sched },
	{ NULL, .help = "Name rules", .more = rule_options },
};

static struct error *set_max_nodes(struct settings *settings, const char *value)
{
	return option_number(value, 0, INT32_MAX, &settings->job.limits.max_nodes);
}

static struct error *set_max_heavy_nodes(struct settings *settings, const char *value)
{
	return option_number(value, 0, INT32_MAX, &settings->job.limits.max_heavy_nodes);
}

static struct error *set_max_depth(struct settings *settings, const char *value)
{
	return option_number(value, 0, INT32_MAX, &settings->job.limits.max_depth);
}

const struct option_spec prune_options[] = {
	{ "max-nodes", 0, "N",
	  "keep the N nodes of each metric with the most runnable samples; 0 keeps all",
	  set_max_nodes },
	{ "max-heavy-nodes", 0, "N",
	  "also keep the N with the most weight in any state (default: a quarter of --max-nodes)",
	  set_max_heavy_nodes },
	{ "max-depth", 0, "N", "keep the N outermost frames of each stack; 0 keeps all",
	  set_max_depth },
	{ NULL },
};
