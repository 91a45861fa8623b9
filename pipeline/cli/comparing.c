#include "pipeline/cli/comparing.h"

#include "pipeline/cli/destination.h"
#include "pipeline/cli/steps.h"
#include "pipeline/cli/terminal.h"
#include "stages/compare/diff.h"
#include "stages/compare/trend.h"

void compared_deinit(struct compared *compared)
{
	summary_destroy(compared->summaries[CANDIDATE]);
	summary_destroy(compared->summaries[BASELINE]);
	comparison_destroy(compared->comparison);
}

static enum exit_status read_part(struct settings *settings, struct side_inputs part,
				  struct summary **ret)
{
	settings->job.inputs = part.inputs;
	settings->job.input_count = part.count;
	return read_inputs(settings, ret);
}

enum exit_status read_sides(const struct settings *settings,
			    const struct side_inputs sides[SIDE_COUNT], struct compared *ret)
{
	bool is_damaged = false;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct settings own = *settings;
		AUTO_VECTOR setting_vector shaping = { 0 };

		vector_append(&shaping, settings->job.shaping.items, settings->job.shaping.length);
		vector_append(&shaping, side_conditions(side)->items,
			      side_conditions(side)->length);
		own.job.shaping = shaping;
		is_damaged |= read_part(&own, sides[side], &ret->summaries[side]) != EXIT_DONE;
		if (!ret->summaries[side])
			return EXIT_FAILED;
	}
	return is_damaged ? EXIT_DAMAGED : EXIT_DONE;
}

enum exit_status status_of_verdict(enum verdict verdict, bool is_damaged)
{
	if (verdict > VERDICT_CLEAN)
		return verdict == VERDICT_REGRESSED ? EXIT_REGRESSED : EXIT_INCONCLUSIVE;
	return is_damaged ? EXIT_DAMAGED : EXIT_DONE;
}

enum exit_status read_and_compare(const struct settings *settings,
				  const struct side_inputs sides[SIDE_COUNT], struct compared *ret)
{
	struct settings own = *settings;

	own.job.keep_runs = true;
	enum exit_status status = read_sides(&own, sides, ret);
	if (status == EXIT_FAILED)
		return status;

	struct error *err = diff((const struct summary *const *)ret->summaries,
				 comparison_criteria(), &ret->comparison);
	return err ? fail(err)
		   : status_of_verdict(ret->comparison->verdict, status == EXIT_DAMAGED);
}

enum exit_status read_trend(const struct settings *settings, struct trend **ret)
{
	struct trend_builder *builder = trend_builder_create(comparison_criteria());
	struct error *err = NULL;
	struct settings own = *settings;
	bool is_damaged = false;

	own.job.keep_runs = true;
	for (size_t night = 0; !err && night < settings->job.input_count; night++) {
		const char *const *input = &settings->job.inputs[night];
		AUTO_SUMMARY struct summary *summary = NULL;

		is_damaged |=
			read_part(&own, (struct side_inputs){ input, 1 }, &summary) != EXIT_DONE;
		err = trend_add_night(builder, text_of(*input), summary);
	}
	err = err ?: trend_finish(builder, ret);
	trend_builder_destroy(builder);
	return err ? fail(err) : status_of_verdict((*ret)->verdict, is_damaged);
}

struct error *write_outcome(const char *path, verdict_writer *write, const struct outcome *outcome)
{
	struct destination destination;
	struct error *err = destination_open(&destination, path);
	if (err)
		return err;

	write(outcome, &destination.writer);
	return destination_close(&destination);
}

enum exit_status write_verdict(const struct settings *settings, const struct outcome *outcome,
			       enum exit_status status)
{
	struct error *err = write_outcome(settings->output, chosen_verdict_writer(), outcome);

	return err ? fail(err) : status;
}
