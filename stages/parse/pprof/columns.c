#include "stages/parse/pprof/columns.h"

#include <inttypes.h>

enum { SAMPLE_TYPE_LIMIT = 1024 };

struct value_type {
	struct text name;
	struct text unit;
};

/* Sample types that profilers name differently. Others keep their names. */
static const struct alias {
	const char *type;
	const char *unit; /* of the metric */
	const char *metric;
	bool is_delay;
} aliases[] = {
	{ "cpu", "ns", "time" },
	{ "cpu-time", "ns", "time" },
	{ "cpu-clock", "ns", "time" },
	{ "delay", "ns", "time", true },
	{ "lock-time", "ns", "time", true },
	{ "wall-time", "ns", "wall" },
	{ "wallclock", "ns", "wall" },
	{ "alloc-size", "bytes", "alloc_space" },
	{ "alloc_size", "bytes", "alloc_space" },
	{ "alloc-samples", "count", "alloc_objects" },
	{ "alloc_samples", "count", "alloc_objects" },
};

/* Returns 0 for a unit that is not one of time. */
static int64_t nanoseconds_in(struct text unit)
{
	static const char *const names[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds" };
	int64_t scale = 1;

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++, scale *= 1000)
		if (text_is(unit, names[i]))
			return scale;
	return text_is(unit, "ns");
}

static bool is_plain_count(struct value_type type)
{
	return text_is(type.unit, "count") || text_is(type.unit, "samples");
}

static bool counts_samples(struct value_type type)
{
	return is_plain_count(type) &&
	       (text_is(type.name, "samples") || text_is(type.name, "sample"));
}

/* By convention, the number of events stands just before their cost. */
static bool is_count_of(struct value_type count, struct value_type weight)
{
	struct text stem = count.name;

	if (!is_plain_count(count))
		return false;
	if (text_strip_suffix(&stem, TEXT("_samples")) && text_equal(stem, weight.name))
		return true;
	return nanoseconds_in(weight.unit) &&
	       (counts_samples(count) || text_is(count.name, "contentions") ||
		text_is(count.name, "lock-count"));
}

static bool read_type(struct profile *profile, struct text bytes, struct value_type *ret)
{
	const Pprof__ValueType *type =
		decoder_unpack(&profile->decoder, &pprof__value_type__descriptor, bytes);

	return type && profile_string(profile, type->type, &ret->name) &&
	       profile_string(profile, type->unit, &ret->unit);
}

static struct column column_of(struct value_type type, struct sink *sink)
{
	int64_t scale = nanoseconds_in(type.unit);
	struct text unit = scale ? TEXT("ns") : type.unit;
	struct column column = { .has_count = is_plain_count(type), .scale = scale ?: 1 };

	for (size_t i = 0; i < ARRAY_LENGTH(aliases); i++) {
		if (text_is(type.name, aliases[i].type) && text_is(unit, aliases[i].unit)) {
			type.name = text_of(aliases[i].metric);
			column.is_delay = aliases[i].is_delay;
		}
	}
	column.metric = sink_metric(sink, type.name, unit);
	return column;
}

/* The type of the period says what was sampled where that of the values does not. */
static struct column column_with_period(const struct profile *profile, struct value_type type,
					struct value_type period, struct sink *sink)
{
	int64_t ns;

	if (text_is(type.name, "time") && text_starts_with(period.name, TEXT("wall")))
		type.name = TEXT("wall");
	if (profile->sample_types.length > 1 || !counts_samples(type) || profile->period <= 0 ||
	    __builtin_mul_overflow(profile->period, nanoseconds_in(period.unit), &ns) || !ns)
		return column_of(type, sink);

	struct column column = column_of(period, sink);
	column.has_count = true;
	column.scale = ns;
	return column;
}

/* Two sample types that measure the same must not be added, so the later keeps its own name. */
static void keep_apart(const column_vector *earlier, struct column *column, struct value_type type,
		       struct sink *sink)
{
	vector_for_each(other, earlier)
		if (other->metric == column->metric && other->is_delay == column->is_delay)
			column->metric =
				sink_metric(sink, type.name,
					    nanoseconds_in(type.unit) ? TEXT("ns") : type.unit);
}

struct error *columns_choose(struct profile *profile, struct sink *sink, column_vector *ret)
{
	size_t count = profile->sample_types.length;
	if (count > SAMPLE_TYPE_LIMIT)
		return error_format(ERROR_UNREADABLE,
				    "there are more than the limit of %d sample types",
				    SAMPLE_TYPE_LIMIT);

	AUTO_FREE struct value_type *types = NEW_ARRAY(struct value_type, count);
	for (size_t i = 0; i < count; i++)
		if (!read_type(profile, profile->sample_types.items[i].bytes, &types[i]))
			return error_format(ERROR_DAMAGED,
					    "byte %" PRIu64
					    ": the name of a sample type is missing",
					    profile->sample_types.items[i].offset);

	struct value_type period = { 0 };
	struct text wanted = TEXT("");
	uint32_t preferred = 0;

	read_type(profile, profile->period_type, &period);
	profile_string(profile, profile->default_sample_type, &wanted);
	for (size_t first = 0, last; first < count; first = last + 1) {
		last = first + (first + 1 < count && is_count_of(types[first], types[first + 1]));

		struct column column = column_with_period(profile, types[last], period, sink);
		column.count_at = first;
		column.weight_at = last;
		column.has_count |= first < last;
		keep_apart(ret, &column, types[last], sink);
		vector_push(ret, column);
		if (!preferred && (last + 1 == count || text_equal(wanted, types[first].name) ||
				   text_equal(wanted, types[last].name)))
			preferred = column.metric;
	}
	if (preferred)
		sink_prefer_metric(sink, preferred);
	return NULL;
}

bool column_cost(const struct column *column, const int64_t *values, struct cost *ret)
{
	int64_t weight;
	if (__builtin_mul_overflow(values[column->weight_at], column->scale, &weight))
		return false;

	ret->count =
		column->has_count ? (uint64_t)decimal_abs(values[column->count_at]) : weight != 0;
	ret->weight = weight * DECIMAL_ONE;
	return true;
}
