#include "pipeline/cli/history.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "pipeline/cli/destination.h"
#include "pipeline/cli/night_name.h"
#include "pipeline/cli/terminal.h"
#include "pipeline/output_file.h"
#include "stages/base/disk_file.h"
#include "stages/base/duration.h"
#include "stages/base/percent.h"
#include "stages/base/utf8.h"
#include "stages/emit/summary.h"

#define SUMMARY_ENDING ".msgpack"

enum { LONGEST_NOTE = 64 * KIB };

/* With the folders above it. Returns errno. */
static int make_folder(const char *folder, const char *part)
{
	AUTO_FREE char *path = string_format("%s/%s/", folder, part);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0777) != 0 && errno != EEXIST)
			return errno;
	}
	return access(path, W_OK) == 0 ? 0 : errno;
}

bool history_exists(const char *folder)
{
	AUTO_FREE char *path = string_format("%s/nights", folder);

	return access(path, F_OK) == 0;
}

struct error *history_open(struct night_history *history, const char *folder)
{
	AUTO_FREE char *lock_path = string_format("%s/lock", folder);
	int cause = make_folder(folder, "nights") ?: make_folder(folder, "cache");
	int lock = cause ? -1 : open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (lock < 0)
		return output_error(folder, cause ?: errno);

	/* As an input, a path that starts with @ would be a list. */
	*history =
		(struct night_history){ string_format("%s%s", *folder == '@' ? "./" : "", folder),
					lock };
	return NULL;
}

static void night_deinit(struct stored_night *night)
{
	free(night->name);
	free(night->path);
	free(night->note_path);
	free(night->note.revision);
}

void history_close(struct night_history *history)
{
	vector_move_all(&history->nights, &history->dropped);
	vector_for_each(night, &history->nights)
		night_deinit(night);
	vector_deinit(&history->nights);
	close(history->lock);
	free(history->folder);
}

static struct error *replace_file(const char *path, struct text bytes, const char *achievement)
{
	struct destination destination;
	struct error *err = destination_open(&destination, path);
	if (err)
		return err;

	destination.achievement = achievement;
	writer_put(&destination.writer, bytes);
	return destination_close(&destination);
}

struct error *history_write(const char *path, struct text bytes)
{
	return replace_file(path, bytes, NULL);
}

bool history_load(const char *path, struct buffer *bytes)
{
	SCOPED(disk_file_close) struct disk_file file = { 0 };

	bytes->length = 0;
	return disk_file_open(path, &file) &&
	       disk_file_read(&file, 0, file.size, bytes).length == file.size;
}

struct error *history_walk(const struct night_history *history, const char *part,
			   void (*visit)(void *context, struct text name, const char *path),
			   void *context)
{
	AUTO_FREE char *folder = string_format("%s/%s", history->folder, part);
	uv_fs_t request;
	uv_dirent_t entry;
	int result = uv_fs_scandir(NULL, &request, folder, 0, NULL);

	while (result >= 0 && uv_fs_scandir_next(&request, &entry) == 0) {
		AUTO_FREE char *path = string_format("%s/%s", folder, entry.name);

		visit(context, text_of(entry.name), path);
	}
	uv_fs_req_cleanup(&request);
	return result < 0 ? error_format(ERROR_FATAL, "cannot list %s: %s", folder,
					 uv_strerror(result))
			  : NULL;
}

static struct error *write_note(const struct stored_night *night, const char *achievement)
{
	AUTO_VECTOR struct buffer note = { 0 };

	note_format(&night->note, &note);
	return replace_file(night->note_path, buffer_text(&note), achievement);
}

/* A summary that was put there by hand has no note, and arrived when it was written. */
static void read_note(struct stored_night *night)
{
	SCOPED(disk_file_close) struct disk_file file = { 0 };
	AUTO_VECTOR struct buffer bytes = { 0 };
	struct stat status;

	if (stat(night->path, &status) == 0 && status.st_mtim.tv_sec > 0)
		night->note.arrival = MIN(status.st_mtim.tv_sec, UINT32_MAX) * NS_PER_SECOND +
				      status.st_mtim.tv_nsec;
	if (disk_file_open(night->note_path, &file) &&
	    !note_parse(disk_file_read(&file, 0, LONGEST_NOTE, &bytes), &night->note))
		say("%s: damaged, so the night is placed by the time of its summary",
		    night->note_path);
}

static struct stored_night night_of(const struct night_history *history, struct text file_name)
{
	AUTO_VECTOR struct buffer name = { 0 }, scratch = { 0 };

	percent_decode(&name, file_name);
	return (struct stored_night){
		text_copy(utf8_repair(buffer_text(&name), &scratch)),
		string_format("%s/nights/%.*s" SUMMARY_ENDING, history->folder,
			      TEXT_ARGS(file_name)),
		string_format("%s/nights/%.*s.note", history->folder, TEXT_ARGS(file_name)),
	};
}

static int compare_nights(const void *a, const void *b)
{
	const struct stored_night *x = a, *y = b;

	return COMPARE(x->place, y->place) ?: COMPARE(x->note.arrival, y->note.arrival) ?: strcmp(x->path, y->path);
}

/* A night without a date is of the day of its arrival, and follows all that were there. */
static void sort_nights(struct night_history *history)
{
	int64_t latest = 0;

	vector_for_each(night, &history->nights)
		night->place = 0;
	vector_sort(&history->nights, compare_nights);
	vector_for_each(night, &history->nights) {
		night->time = night->note.arrival / NS_PER_SECOND;
		night->place = night_name_date(night->name, &night->time)
				       ? night->time
				       : MAX(latest, night_day_of(night->time));
		latest = MAX(latest, night->place);
	}
	vector_sort(&history->nights, compare_nights);
}

/* One that a killed run has left. */
static void remove_if_temporary(void *context, struct text name, const char *path)
{
	if (text_starts_with(name, TEXT(".stackmill-")))
		unlink(path);
}

static void list_night(void *context, struct text name, const char *path)
{
	struct night_history *history = context;

	remove_if_temporary(NULL, name, path);
	if (!text_starts_with(name, TEXT(".")) && text_strip_suffix(&name, TEXT(SUMMARY_ENDING))) {
		vector_push(&history->nights, night_of(history, name));
		read_note(vector_last(&history->nights));
	}
}

/* Other commands may be writing beside the page, without the lock. */
static void remove_if_left_behind(void *context, struct text name, const char *path)
{
	enum { HOUR = 3600 };
	struct stat status;

	if (stat(path, &status) == 0 && status.st_mtime + HOUR < time(NULL))
		remove_if_temporary(NULL, name, path);
}

struct error *history_lock(struct night_history *history)
{
	if (flock(history->lock, LOCK_EX | LOCK_NB) != 0) {
		if (errno == EWOULDBLOCK)
			say("waiting for another run that has %s", history->folder);
		if (TEMP_FAILURE_RETRY(flock(history->lock, LOCK_EX)) != 0)
			return error_format(ERROR_FATAL, "cannot lock %s: %s", history->folder,
					    strerror(errno));
	}

	struct error *err = history_walk(history, "nights", list_night, history) ?:
		history_walk(history, "cache", remove_if_temporary, NULL) ?:
		history_walk(history, ".", remove_if_left_behind, NULL);
	sort_nights(history);
	return err;
}

struct stored_night *history_night_named(const struct night_history *history, const char *name)
{
	vector_for_each(night, &history->nights)
		if (strcmp(night->name, name) == 0)
			return night;
	return NULL;
}

/* It arrives after all others, even if the clock was set back. */
static struct stored_night *add_night(struct night_history *history, const char *name)
{
	AUTO_VECTOR struct buffer file_name = { 0 };
	struct timespec now;

	night_name_spell(&file_name, text_of(name));
	clock_gettime(CLOCK_REALTIME, &now);

	struct stored_night added = night_of(history, buffer_text(&file_name));
	added.note.arrival = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
	vector_for_each(night, &history->nights)
		added.note.arrival = MAX(added.note.arrival, night->note.arrival + 1);
	vector_push(&history->nights, added);
	sort_nights(history);
	return history_night_named(history, name);
}

static bool file_holds(const char *path, struct text bytes)
{
	AUTO_VECTOR struct buffer stored = { 0 };

	return history_load(path, &stored) && text_equal(buffer_text(&stored), bytes);
}

struct error *history_store(struct night_history *history, const char *name, const char *revision,
			    const struct summary *summary)
{
	struct stored_night *night = history_night_named(history, name) ?: add_night(history, name);
	AUTO_VECTOR struct buffer packed = { 0 };
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a night that was added is found. */
	struct stored_night before = *night;

	/* A kill may leave the night without a revision, but not with that of other runs. */
	summary_pack(summary, &packed);
	night->note.revision = NULL;
	night->note.is_accepted =
		night->note.is_accepted && file_holds(night->path, buffer_text(&packed));
	struct error *err =
		write_note(night, NULL)
			?: replace_file(night->path, buffer_text(&packed), NIGHT_IS_STORED);
	if (err) {
		*night = before;
		if (access(night->path, F_OK) == 0)
			error_destroy(write_note(night, NULL));
		else
			unlink(night->note_path);
		return err;
	}

	free(before.note.revision);
	night->note.revision = revision ? string_copy(revision) : NULL;
	return revision ? write_note(night, NULL) : NULL;
}

struct error *history_accept(struct stored_night *night)
{
	night->note.is_accepted = true;
	return write_note(night, "the acceptance is stored");
}

void history_drop_old(struct night_history *history, size_t kept, const char *spared)
{
	size_t left = 0;

	for (size_t i = 0; i < history->nights.length; i++) {
		struct stored_night night = history->nights.items[i];

		if (i + kept >= history->nights.length || strcmp(night.name, spared) == 0)
			history->nights.items[left++] = night;
		else
			vector_push(&history->dropped, night);
	}
	history->nights.length = left;
}

struct error *history_delete_dropped(const struct night_history *history)
{
	vector_for_each(night, &history->dropped)
		if (unlink(night->path) != 0 || (unlink(night->note_path) != 0 && errno != ENOENT))
			return error_format(ERROR_FATAL, "cannot delete the night %s: %s",
					    night->name, strerror(errno));
	return NULL;
}

struct error *history_read(const struct stored_night *night, unsigned int workers,
			   struct summary **ret)
{
	const char *path = night->path;
	struct job_options job = { &path, 1, workers, .keep_runs = true };
	AUTO_SUMMARY struct summary *summary = NULL;
	struct error *err = pipeline_run(&job, NULL, &summary);
	if (err) {
		err->kind = ERROR_UNREADABLE;
		return err;
	}

	/* A sound summary has reports on the inputs that it was made from, and none on itself. */
	vector_for_each(input, &summary->inputs)
		if (!input->from_summary)
			return error_format(ERROR_UNREADABLE, "%s",
					    input->message.length ? input->message.bytes
								  : "not a summary");
	*ret = summary;
	summary = NULL;
	return NULL;
}
