/*
 * A summary is hashed again only when the file system says that it was touched: the file `stamps`
 * pairs a hash of its inode, size and times with that of its content. So a copied history costs one
 * quick pass, and damage to an old night is seen.
 */
#include "pipeline/cli/digest_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stackmill/version.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "stages/base/hash.h"
#include "stages/base/id_map.h"
#include "stages/base/interner.h"

#define STAMPS "stamps"

struct stamp {
	XXH128_hash_t file;
	XXH128_hash_t content;
};

struct digest_cache {
	const struct night_history *history;
	const struct criteria *criteria;
	unsigned int workers;
	size_t misses;

	struct buffer old_stamps;
	struct id_map stamp_numbers; /* from 1, by half of the hash of the file */
	VECTOR(struct stamp) stamps;
	struct interner file_names;
	uint32_t *file_name_ids; /* by night; 0 until it is known */

	struct buffer bytes;
	struct digest digest;
};

static char *path_of(const struct digest_cache *cache, const char *file_name)
{
	return string_format("%s/cache/%s", cache->history->folder, file_name);
}

static const struct stamp *old_stamp(const struct digest_cache *cache, uint32_t number)
{
	return (const struct stamp *)cache->old_stamps.items + number - 1;
}

struct digest_cache *digest_cache_create(const struct night_history *history,
					 const struct criteria *criteria, unsigned int workers)
{
	struct digest_cache *cache = NEW(struct digest_cache);

	cache->history = history;
	cache->criteria = criteria;
	cache->workers = workers;
	cache->file_name_ids = NEW_ARRAY(uint32_t, history->nights.length);
	interner_init(&cache->file_names);

	/* A damaged stamp matches no file, or leads to a digest that has to be made. */
	AUTO_FREE char *path = path_of(cache, STAMPS);
	history_load(path, &cache->old_stamps);
	for (uint32_t number = 1; number <= cache->old_stamps.length / sizeof(struct stamp);
	     number++)
		id_map_claim(&cache->stamp_numbers, old_stamp(cache, number)->file.low64)->id =
			number;
	return cache;
}

void digest_cache_destroy(struct digest_cache *cache)
{
	vector_deinit(&cache->old_stamps);
	id_map_deinit(&cache->stamp_numbers);
	vector_deinit(&cache->stamps);
	interner_deinit(&cache->file_names);
	free(cache->file_name_ids);
	vector_deinit(&cache->bytes);
	digest_deinit(&cache->digest);
	free(cache);
}

static struct error *hash_summary(struct digest_cache *cache, const char *path, XXH128_hash_t *ret)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return error_format(ERROR_UNREADABLE, "%s", strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_format(ERROR_UNREADABLE, "not a regular file");

	int64_t facts[] = { (int64_t)status.st_ino, status.st_size,	   status.st_mtim.tv_sec,
			    status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec };
	struct stamp stamp = { XXH3_128bits(facts, sizeof(facts)) };
	uint32_t number = id_map_find(&cache->stamp_numbers, stamp.file.low64);

	if (number && XXH128_isEqual(old_stamp(cache, number)->file, stamp.file))
		stamp.content = old_stamp(cache, number)->content;
	else if (history_load(path, &cache->bytes))
		stamp.content = XXH3_128bits(cache->bytes.items, cache->bytes.length);
	else
		return error_format(ERROR_UNREADABLE, "%s", strerror(errno));

	/* A file this fresh could change again within the tick of a coarse clock. */
	if (status.st_ctim.tv_sec + 1 < time(NULL))
		vector_push(&cache->stamps, stamp);
	*ret = stamp.content;
	return NULL;
}

/* The caller frees *ret. */
static struct error *find_path(struct digest_cache *cache, size_t night, char **ret)
{
	uint32_t *id = &cache->file_name_ids[night];

	if (!*id) {
		AUTO_VECTOR struct buffer text = { 0 };
		XXH128_hash_t content = { 0 };
		struct error *err =
			hash_summary(cache, cache->history->nights.items[night].path, &content);
		if (err)
			return err;

		buffer_format(&text, "%s %d %" PRIx64 " %" PRIx64 "\n%.*s\n%.*s", STACKMILL_VERSION,
			      DIGEST_VERSION, content.high64, content.low64,
			      (int)cache->criteria->per.length, cache->criteria->per.bytes ?: "",
			      TEXT_ARGS(cache->criteria->gate));
		XXH128_hash_t key = XXH3_128bits(text.items, text.length);
		text.length = 0;
		buffer_format(&text, "%016" PRIx64 "%016" PRIx64, key.high64, key.low64);
		*id = interner_add(&cache->file_names, buffer_text(&text));
	}
	*ret = path_of(cache, interner_text(&cache->file_names, *id).bytes);
	return NULL;
}

static struct error *save(struct digest_cache *cache, const char *path,
			  const struct summary *summary)
{
	cache->bytes.length = 0;
	digest_pack(summary, cache->criteria, &cache->bytes);
	return history_write(path, buffer_text(&cache->bytes));
}

struct error *digest_cache_put(struct digest_cache *cache, size_t night,
			       const struct summary *summary)
{
	AUTO_FREE char *path = NULL;

	return find_path(cache, night, &path) ?: save(cache, path, summary);
}

static bool open_digest(struct digest_cache *cache)
{
	digest_deinit(&cache->digest);
	return digest_open(buffer_text(&cache->bytes), &cache->digest);
}

struct error *digest_cache_get(struct digest_cache *cache, size_t night, const struct digest **ret)
{
	AUTO_FREE char *path = NULL;
	AUTO_SUMMARY struct summary *summary = NULL;
	struct error *err = find_path(cache, night, &path);

	*ret = &cache->digest;
	if (err || (history_load(path, &cache->bytes) && open_digest(cache)))
		return err;

	err = history_read(&cache->history->nights.items[night], cache->workers, &summary)
		      ?: save(cache, path, summary);
	if (err)
		return err;
	cache->misses++;
	return open_digest(cache) ? NULL : error_format(ERROR_FATAL, "cannot make %s", path);
}

size_t digest_cache_misses(const struct digest_cache *cache)
{
	return cache->misses;
}

static void remove_if_unused(void *context, struct text name, const char *path)
{
	enum { NAME_LENGTH = 2 * sizeof(XXH128_hash_t) };
	const struct digest_cache *cache = context;

	if (name.length == NAME_LENGTH && text_is_all(name, is_hex_digit) &&
	    !interner_find(&cache->file_names, name))
		unlink(path);
}

struct error *digest_cache_tidy(struct digest_cache *cache)
{
	AUTO_FREE char *path = path_of(cache, STAMPS);
	struct text stamps = { (const char *)cache->stamps.items ?: "",
			       cache->stamps.length * sizeof(struct stamp) };

	return history_write(path, stamps)
		       ?: history_walk(cache->history, "cache", remove_if_unused, cache);
}
