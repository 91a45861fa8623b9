#include "stages/compare/nightly.h"

#include <time.h>

#include "pipeline/cli/acceptance.h"
#include "pipeline/cli/comparing.h"
#include "pipeline/cli/destination.h"
#include "pipeline/cli/digest_cache.h"
#include "pipeline/cli/last_options.h"
#include "pipeline/cli/night_name.h"
#include "pipeline/cli/nightly_outputs.h"
#include "pipeline/cli/options.h"
#include "pipeline/cli/steps.h"
#include "pipeline/cli/terminal.h"
#include "pipeline/plan.h"
#include "pipeline/threads.h"
#include "stages/emit/verdict.h"
#include "stages/emit/verdict_link.h"

/* A history is judged every night, and not once. */
#define USUAL_ALPHA 0.01

extern const struct command nightly_command;

static const char *folder, *name, *revision, *accepted;
static const char *link_template = "";
static uint32_t carry = 7, keep;

struct judge {
	const struct night_history *history;
	struct digest_cache *cache;
	unsigned int workers;
	bool lacks_baseline_night;
};

static void judge_init(struct judge *judge, const struct night_history *history,
		       const struct settings *settings)
{
	*judge = (struct judge){ history, .workers = settings->job.workers ?: threads_available() };
	judge->cache = digest_cache_create(history, comparison_criteria(), settings->job.workers);
}

static void judge_deinit(struct judge *judge)
{
	digest_cache_destroy(judge->cache);
}

static struct error *survey_nights(const struct judge *judge, struct nightly *nightly, size_t count)
{
	while (count--) {
		const struct digest *digest;
		struct error *err = digest_cache_get(judge->cache, count, &digest);

		if (!err)
			nightly_survey(nightly, digest);
		else if (err->kind == ERROR_FATAL)
			return err;
		error_destroy(err);
	}
	return NULL;
}

static struct error *add_nights(struct judge *judge, struct nightly *nightly, size_t count,
				bool names_damage)
{
	for (size_t i = 0; i < count; i++) {
		const struct stored_night *stored = &judge->history->nights.items[i];
		struct night night = { text_of(stored->name), text_of(stored->note.revision ?: ""),
				       stored->time, stored->note.is_accepted };
		const struct digest *digest;
		struct error *err = digest_cache_get(judge->cache, i, &digest);

		if (!err) {
			nightly_add(nightly, &night, digest);
			continue;
		}
		if (err->kind == ERROR_FATAL)
			return err;
		if (names_damage)
			say("%s: skipped; run the night again, or delete it: %s", stored->path,
			    err->message);
		nightly_add_lost(nightly, &night, TEXT("the night is damaged"));
		judge->lacks_baseline_night |= i + BASELINE_NIGHTS + 1 >= count;
		error_destroy(err);
	}
	return NULL;
}

/* As it stood on the last of the first `count` nights. */
static struct error *judge_history(struct judge *judge, size_t count, bool names_damage,
				   struct trend **ret)
{
	struct nightly *nightly = nightly_create(comparison_criteria(), carry,
						 keep && judge->history->nights.length >= keep);
	struct task_runner runner = thread_runner(judge->workers);

	judge->lacks_baseline_night = false;
	struct error *err = survey_nights(judge, nightly, count) ?:
		add_nights(judge, nightly, count, names_damage) ?:
		nightly_finish(nightly, &runner, ret);
	if (!err)
		(*ret)->link_template = text_of(link_template);
	nightly_destroy(nightly);
	return err;
}

static void advise(const struct trend *trend)
{
	if (trend->verdict == VERDICT_LEARNING)
		say("not enough nights yet: the verdicts begin with night %d",
		    FEWEST_BASELINE_NIGHTS + 1);
	if (trend->verdict == VERDICT_REGRESSED)
		say("a regression fails until it is repaired, for up to %u nights; if the one of %s is meant, give that night to --accept",
		    carry, trend->nights.items[trend->changes.items[0].confirmed].bytes);
	if (keep && keep < carry + FEWEST_BASELINE_NIGHTS + 1)
		say("with --keep under %u, a regression may lose its baseline before it is accepted",
		    carry + FEWEST_BASELINE_NIGHTS + 1);
}

static size_t index_of_tonight(const struct night_history *history)
{
	return (size_t)(history_night_named(history, name) - history->nights.items);
}

/* The files show the newest night. What is printed, and the status, are about the one just run. */
static struct error *judge_and_write(struct judge *judge, const struct settings *settings,
				     const struct summary *summary, enum exit_status *status)
{
	const struct night_history *history = judge->history;
	size_t night = index_of_tonight(history);
	bool is_newest = night + 1 == history->nights.length;
	AUTO_TREND struct trend *whole = NULL, *part = NULL;
	struct error *err = judge_history(judge, history->nights.length, true, &whole) ?:
		last_options_store(history, settings) ?:
		write_nightly_outputs(settings, history, whole, is_newest ? summary : NULL) ?:
		history_delete_dropped(history) ?: digest_cache_tidy(judge->cache);

	if (err || (!is_newest && (err = judge_history(judge, night + 1, false, &part))))
		return err;
	if (digest_cache_misses(judge->cache))
		say("nights that were read again, for the cache: %zu",
		    digest_cache_misses(judge->cache));
	if (!is_newest)
		say("this is the verdict of %s; the files in %s show the newest night, %s", name,
		    folder, vector_last(&history->nights)->name);

	struct outcome outcome = outcome_of_trend(part ?: whole);
	*status = status_of_verdict(outcome.verdict,
				    *status == EXIT_DAMAGED || judge->lacks_baseline_night);
	err = write_outcome(NULL, chosen_verdict_writer(), &outcome);
	advise(outcome.trend);
	return err;
}

static struct error *accept_regressions(struct judge *judge)
{
	const struct night_history *history = judge->history;
	const struct stored_night *night = history_night_named(history, accepted);
	AUTO_TREND struct trend *trend = NULL;

	if (!night)
		return error_format(ERROR_FATAL, "--accept: %s has no night named '%s'", folder,
				    accepted);

	return judge_history(judge, history->nights.length, false, &trend)
		       ?: accept_night(history, trend, night);
}

static bool has_samples(const struct summary *summary)
{
	vector_for_each(run, &summary->runs)
		if (run->tables.length)
			return true;
	return false;
}

static struct error *store_night(struct night_history *history, const struct summary *summary)
{
	const struct stored_night *earlier = history_night_named(history, name);

	if (earlier && !has_samples(summary))
		return error_format(ERROR_FATAL,
				    "the inputs hold no samples, so the night '%s' stays as it was",
				    name);
	if (earlier)
		say("replacing the night '%s'%s%s", name,
		    earlier->note.revision ? ", of revision " : "", earlier->note.revision ?: "");
	return history_store(history, name, revision, summary);
}

static enum exit_status run_night(struct settings *settings, struct night_history *history)
{
	AUTO_SUMMARY struct summary *summary = NULL;

	settings->job.keep_runs = true;
	settings->job.skipped_folder = file_identity_of(folder);
	enum exit_status status = read_inputs(settings, &summary);
	if (!summary)
		return status;

	struct error *err = history_lock(history) ?: store_night(history, summary);
	if (err)
		return fail(err);
	if (keep)
		history_drop_old(history, keep, name);

	SCOPED(judge_deinit) struct judge judge;
	judge_init(&judge, history, settings);
	err = digest_cache_put(judge.cache, index_of_tonight(history), summary);

	/* A wrong --accept costs neither the night nor its verdict. */
	struct error *refusal = accepted && !err ? accept_regressions(&judge) : NULL;
	err = err ?: judge_and_write(&judge, settings, summary, &status);
	if (refusal)
		status = fail(error_prepend(refusal, NIGHT_IS_STORED ", but"));
	return err ? fail(error_prepend(err, NIGHT_IS_STORED ", but")) : status;
}

static enum exit_status only_accept(struct settings *settings, struct night_history *history)
{
	SCOPED(interner_deinit) struct interner values = {};

	interner_init(&values);

	struct error *err =
		history_lock(history)
			?: last_options_apply(history, &nightly_command, settings, &values);
	if (err)
		return fail(err);

	SCOPED(judge_deinit) struct judge judge;
	judge_init(&judge, history, settings);
	err = accept_regressions(&judge);
	if (err)
		return fail(err);

	say("the next run brings the files up to date");
	return EXIT_DONE;
}

static enum exit_status run(struct settings *settings)
{
	static char today[sizeof("2027-01-31")];
	struct night_history history;
	struct tm now;

	if (!folder || (!settings->job.input_count && !accepted)) {
		say("give %s; see `stackmill nightly --help`",
		    folder ? "tonight's inputs" : "--history DIR");
		return EXIT_FAILED;
	}
	if (accepted && !history_exists(folder))
		return fail(
			error_format(ERROR_FATAL, "--accept: there is no history in %s", folder));
	if (!name &&
	    strftime(today, sizeof(today), "%F", localtime_r(&(time_t){ time(NULL) }, &now)))
		name = today;

	comparison_set_usual_alpha(USUAL_ALPHA);
	destination_expect_several();

	struct error *err = history_open(&history, folder);
	if (err)
		return fail(err);

	enum exit_status status = settings->job.input_count ? run_night(settings, &history)
							    : only_accept(settings, &history);
	history_close(&history);
	return status;
}

static struct error *set_history(struct settings *settings, const char *value)
{
	folder = value;
	return *value ? NULL : error_format(ERROR_FATAL, "give a directory");
}

static struct error *set_name(struct settings *settings, const char *value)
{
	return night_check_name(name = value);
}

/* A script whose `git rev-parse` failed should not lose its night. */
static struct error *set_revision(struct settings *settings, const char *value)
{
	revision = *value ? value : NULL;
	return revision ? night_check_word(revision) : NULL;
}

static struct error *set_compare_url(struct settings *settings, const char *value)
{
	link_template = value;
	return link_check_template(text_of(value));
}

static struct error *set_accept(struct settings *settings, const char *value)
{
	if (accepted)
		return error_format(ERROR_FATAL, "give one night at a time");
	accepted = value;
	return NULL;
}

static struct error *set_carry(struct settings *settings, const char *value)
{
	return option_number(value, 1, UINT16_MAX, &carry);
}

static struct error *set_keep(struct settings *settings, const char *value)
{
	return option_number(value, 1, INT32_MAX, &keep);
}

static const struct option_spec own_options[] = {
	{ "history", 0, "DIR", "where the nights, the page, the verdict and the metrics are kept",
	  set_history },
	{ "name", 0, "NAME",
	  "the night's name; a night that has it is replaced (default: today's date)", set_name },
	{ "revision", 0, "SHA", "what was measured tonight", set_revision },
	{ "compare-url", 0, "TEMPLATE",
	  "the link to the commits of a finding, with {from} for the last good revision and {to} for the first bad",
	  set_compare_url },
	{ "carry", 0, "N", "a regression fails for N nights, and is then accepted (default: 7)",
	  set_carry },
	{ "accept", 0, "NAME",
	  "accept the regressions that began in that night, or else those that were open in it; needs no INPUT",
	  set_accept },
	{ "keep", 0, "N", "delete all but the N newest nights (default: delete nothing)",
	  set_keep },
	{ NULL },
};

const struct command nightly_command = {
	.name = "nightly",
	.operands = "--history DIR INPUT...",
	.summary =
		"store tonight's runs, judge them by the earlier nights, and write the dashboards",
	.description =
		"Aggregates the inputs into one night of the history, tests it against the nights before it, looks for trends, and writes index.html, verdict.json, verdict.md, metrics.prom and history.csv into DIR. The verdicts begin with the fifth night. The status is 1 from the first night of a regression until it is repaired or accepted.",
	.examples =
		"  stackmill nightly --history history/ --path-labels '{bench}/*' traces/\n"
		"  stackmill nightly --history history/ --revision 4f2a9c1 --compare-url 'https://git.example.com/shop/compare/{from}...{to}' traces/\n"
		"  stackmill nightly --history history/ --accept 2026-12-24\n",
	.option_groups = (const struct option_spec *const[]){ own_options, verdict_options,
							      comparison_options, view_options,
							      prune_options, input_options, NULL },
	.default_max_nodes = DEFAULT_MAX_NODES,
	.inputs_are_optional = true,
	.run = run,
};
