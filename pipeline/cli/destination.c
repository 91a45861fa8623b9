#include "pipeline/cli/destination.h"

#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pipeline/output_file.h"
#include "pipeline/plan.h"
#include "stages/base/utf8.h"

/* Static, for the signal handler. */
static struct output_file file;

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

/*
 * Held while a file is made or renamed, and for good once the last result is out or the program is
 * being ended. Recursive, since an allocation may fail under it.
 */
static pthread_mutex_t changing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static const char *achieved;
static bool has_several;

void destination_expect_several(void)
{
	has_several = true;
}

const char *destination_abandon(void)
{
	pthread_mutex_lock(&changing);
	output_file_abandon(&file);
	return achieved;
}

static void on_signal(int number)
{
	struct text message = TEXT("stackmill: stopped by SIGTERM before it was done\n");
	sigset_t this_one;

	output_file_abandon(&file);
	/* The others come from a terminal, whose user knows. */
	if (number == SIGTERM)
		(void)!write(STDERR_FILENO, message.bytes, message.length);
	sigemptyset(&this_one);
	sigaddset(&this_one, number);
	pthread_sigmask(SIG_UNBLOCK, &this_one, NULL);
	raise(number);
	/* A container's first process survives that. */
	_exit(128 + number);
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND }, before;

	for (size_t i = 0; i < ARRAY_LENGTH(ending_signals); i++) {
		/* Under nohup a signal is ignored, and must stay so. */
		if (sigaction(ending_signals[i], NULL, &before) == 0 &&
		    before.sa_handler != SIG_IGN)
			sigaction(ending_signals[i], &action, NULL);
	}
}

/* /dev/stdout may lead to a regular file, which the shell has opened and perhaps appends to. */
static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "/dev/stdout") == 0;
}

/* Exports hold names as recorded, and a terminal would obey the escapes among them. */
static void write_to_terminal(struct writer *writer, struct text text)
{
	struct writer plain = { .fd = writer->fd };

	while (text.length) {
		const char *line_feed = text_find_byte(text, '\n');
		struct text line = text_take_until(&text, '\n');

		utf8_append_printable(&plain.pending, line);
		buffer_append(&plain.pending, line_feed ? TEXT("\n") : TEXT(""));
	}
	writer_flush(&plain);
	writer->failure = plain.failure;
	vector_deinit(&plain.pending);
}

struct error *destination_open(struct destination *destination, const char *path)
{
	*destination = (struct destination){ .writer.fd = STDOUT_FILENO, .path = path };
	if (is_standard_output(path)) {
		destination->writer.divert = isatty(STDOUT_FILENO) ? write_to_terminal : NULL;
		return NULL;
	}

	catch_signals();
	pthread_mutex_lock(&changing);

	struct error *err = output_file_open(&file, path, &destination->writer);
	pthread_mutex_unlock(&changing);
	return err;
}

struct error *destination_check(const char *path, struct file_identity *ret)
{
	struct destination trial;
	struct stat status;

	*ret = file_identity_of(path ?: "/dev/stdout");
	/* Opening a pipe would wait for its reader, and closing it would end that reader. */
	if (is_standard_output(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
		return NULL;

	struct error *err = destination_open(&trial, path);
	if (!err)
		output_file_discard(&file, &trial.writer);
	return err;
}

static struct error *deliver(struct destination *destination)
{
	struct writer *writer = &destination->writer;

	if (!is_standard_output(destination->path))
		return output_file_close(&file, writer);

	writer_flush(writer);
	vector_deinit(&writer->pending);
	return output_error(destination->path ?: "to standard output", writer->failure);
}

struct error *destination_close(struct destination *destination)
{
	pthread_mutex_lock(&changing);

	struct error *err = deliver(destination);
	if (!err && !achieved)
		achieved = has_several ? destination->achievement : "the output is written";
	if (err || has_several)
		pthread_mutex_unlock(&changing);
	return err;
}
