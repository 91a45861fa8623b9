/*
 * Preloaded by test_faults.py, to bring about a fault at an exact moment.
 *
 * FAULT is "CALL FILE PASSED ERRNO". Of the calls of that name on a file whose path holds FILE, the
 * first PASSED go through, and the others fail with ERRNO. If that is 0, the process instead stops
 * itself before the next one, so that the test can act. If it is -1, the next one never returns,
 * and the process seems to fill the memory.
 *
 * With the call "renamed" the memory seems full from just after a rename, and the process goes on.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static _Atomic bool seems_full;
static _Atomic int looks_at_full_memory;

static int fault_on_path(const char *call, const char *path)
{
	static _Atomic int seen;
	char wanted[32], file[256];
	int passed, cause;

	if (sscanf(getenv("FAULT"), "%31s %255s %d %d", wanted, file, &passed, &cause) != 4)
		abort();
	if (strcmp(call, wanted) != 0 || !strstr(path, file))
		return 0;

	int before = seen++;
	if (before == passed && !cause)
		raise(SIGSTOP);
	if (before == passed && cause < 0) {
		seems_full = true;
		while (strcmp(call, "renamed") != 0)
			pause();
	}
	return before >= passed && cause ? errno = cause : 0;
}

static const char *path_of(int fd, char path[static PATH_MAX])
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

	ssize_t length = readlink(link, path, PATH_MAX - 1);
	path[length > 0 ? length : 0] = '\0';
	return path;
}

static int fault(const char *call, int fd)
{
	return fault_on_path(call, path_of(fd, (char[PATH_MAX]){ 0 }));
}

ssize_t read(int fd, void *into, size_t size)
{
	return fault("read", fd) ? -1 : REAL(read)(fd, into, size);
}

ssize_t pread64(int fd, void *into, size_t size, off64_t offset)
{
	return fault("pread", fd) ? -1 : REAL(pread64)(fd, into, size, offset);
}

/* libuv calls the other one. */
ssize_t pread(int fd, void *into, size_t size, off_t offset)
{
	if (seems_full && strstr(path_of(fd, (char[PATH_MAX]){ 0 }), "/statm")) {
		looks_at_full_memory++;
		return snprintf(into, size, "0 1000000000 0");
	}
	return pread64(fd, into, size, offset);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	return fault("write", fd) ? -1 : REAL(write)(fd, bytes, size);
}

int fsync(int fd)
{
	return fault("fsync", fd) ? -1 : REAL(fsync)(fd);
}

int rename(const char *from, const char *to)
{
	int result = fault_on_path("rename", from) ? -1 : REAL(rename)(from, to);

	/* The watch acts on its second look. The pause only gives a faulty one its chance. */
	if (fault_on_path("renamed", to)) {
		while (looks_at_full_memory < 2)
			usleep(1000);
		usleep(100000);
	}
	return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *),
		   void *argument)
{
	return fault_on_path("pthread_create", "-")
		       ?: REAL(pthread_create)(thread, options, run, argument);
}
