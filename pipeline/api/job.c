#include "pipeline/api/job.h"

#include "pipeline/input.h"
#include "pipeline/output_file.h"
#include "pipeline/plan.h"
#include "pipeline/threads.h"
#include "stages/emit/summary.h"
#include "stages/merge/tabulator.h"

struct stackmill_error *api_error(struct error *error)
{
	if (!error)
		return NULL;

	struct stackmill_error *result = NEW(struct stackmill_error);
	*result = (struct stackmill_error){ error->kind == ERROR_DAMAGED ? STACKMILL_DAMAGED
									 : STACKMILL_FAILED,
					    error->message };
	free(error);
	return result;
}

void stackmill_error_destroy(struct stackmill_error *error)
{
	if (error)
		free((char *)error->message);
	free(error);
}

struct error *api_check_unfinished(const struct stackmill_job *job)
{
	return job->is_finished ? error_format(ERROR_FATAL, "the job has been written already")
				: NULL;
}

static struct error *apply_option(struct settings *settings, const char *word)
{
	AUTO_VECTOR spec_vector specs = { 0 };
	const char *sign = strchr(word, '=');
	struct text name = sign ? text_between(word, sign) : text_of(word);

	if (text_strip_prefix(&name, TEXT("--")))
		options_collect(
			(const struct option_spec *const[]){ prune_options, input_options, NULL },
			&specs);
	vector_for_each(spec, &specs)
		/* Keeping to --max-memory means ending the process, which is not a library's to do.
		 */
		if (text_is(name, (*spec)->name) && !text_is(name, "max-memory"))
			return option_apply(*spec, settings, sign ? sign + 1 : NULL);
	return error_format(ERROR_FATAL, "'%s' is no option of a job; write them as --by=tid",
			    word);
}

static void drop_inputs(struct stackmill_job *job)
{
	vector_for_each(input, &job->inputs)
		free(*input);
	vector_deinit(&job->inputs);
}

static void release_settings(struct stackmill_job *job)
{
	settings_deinit(&job->settings);
	vector_for_each(word, &job->words)
		free(*word);
	vector_deinit(&job->words);
}

struct stackmill_error *stackmill_job_create(const char *const *options, struct stackmill_job **ret)
{
	struct stackmill_job *job = NEW(struct stackmill_job);
	struct error *err = NULL;

	*ret = NULL;
	job->settings.job =
		(struct job_options){ .keep_runs = true, .limits.max_nodes = DEFAULT_MAX_NODES };
	for (; options && *options && !err; options++) {
		vector_push(&job->words, string_copy(*options));
		err = apply_option(&job->settings, *vector_last(&job->words));
	}
	if (err) {
		release_settings(job);
		free(job);
		return api_error(err);
	}

	settings_settle(&job->settings);
	mutex_init(&job->lock);
	if ((err = job_init(&job->job, &job->settings.job)))
		stackmill_job_destroy(job);
	else
		*ret = job;
	return api_error(err);
}

void stackmill_job_destroy(struct stackmill_job *job)
{
	if (!job)
		return;
	job_deinit(&job->job);
	release_settings(job);
	drop_inputs(job);
	id_map_deinit(&job->runs);
	vector_deinit(&job->stocks);
	error_destroy(job->failure);
	vector_deinit(&job->summary);
	free(job->fault);
	uv_mutex_destroy(&job->lock);
	free(job);
}

struct stackmill_error *stackmill_job_add_input(struct stackmill_job *job, const char *path)
{
	uv_mutex_lock(&job->lock);

	struct error *err = api_check_unfinished(job);
	if (!err)
		vector_push(&job->inputs, string_copy(path));
	uv_mutex_unlock(&job->lock);
	return api_error(err);
}

/* Inputs that were at fault are dropped, so that the fed samples are not lost with them. */
static struct error *read_inputs(struct stackmill_job *job, const char *output)
{
	struct job_options *options = &job->settings.job;

	options->inputs = (const char *const *)job->inputs.items;
	options->input_count = job->inputs.length;
	options->output = file_identity_of(output);

	struct error *err = job_read(&job->job);
	if (err) {
		job_forget_inputs(&job->job);
		drop_inputs(job);
	}
	return err;
}

static void tabulate_fed_run(void *context, size_t index)
{
	const struct job *job = context;
	struct input *input = job->fed.items[index];
	SCOPED(tabulator_deinit) struct tabulator tabulator = { job->forest, job->catalog };

	tabulator_run(&tabulator, &input->whole.yield.tally, &input->whole.tables);
	input->makes_runs = true;
}

static struct error *finish(struct stackmill_job *job)
{
	AUTO_SUMMARY struct summary *summary = NULL;
	struct task_runner runner = thread_runner(job->job.workers);

	tasks_run(&runner, job->job.fed.length, tabulate_fed_run, &job->job,
		  shared_array_length(&job->job.forest->nodes));

	struct error *err = job_finish(&job->job, NULL, &summary);
	if (err)
		return err;

	job->fault = summary_first_fault(summary);
	if (!summary_has_readable_input(summary))
		return error_format(ERROR_FATAL, "no readable input%s%s", job->fault ? ": " : "",
				    job->fault ?: "");
	summary_pack(summary, &job->summary);
	return NULL;
}

static struct error *write_summary(struct stackmill_job *job, const char *path)
{
	if (job->open_feeds)
		return error_format(ERROR_FATAL, "a feed is still open");
	if (!job->is_finished) {
		struct error *err = read_inputs(job, path);
		if (err)
			return err;

		job->failure = finish(job);
		job->is_finished = true;
	}
	if (job->failure)
		return error_format(ERROR_FATAL, "%s", job->failure->message);

	struct output_file file;
	struct writer writer = { 0 };
	struct error *err = output_file_open(&file, path, &writer);
	if (err)
		return err;
	writer_put(&writer, buffer_text(&job->summary));
	err = output_file_close(&file, &writer);
	return err || !job->fault ? err : error_format(ERROR_DAMAGED, "%s", job->fault);
}

struct stackmill_error *stackmill_job_write(struct stackmill_job *job, const char *path)
{
	uv_mutex_lock(&job->lock);

	struct error *err = write_summary(job, path);
	uv_mutex_unlock(&job->lock);
	return api_error(err);
}
