#include "stages/base/scan.h"

#include "stages/base/hash_avx2.h"

/* The last piece may lack its separator. */
static void end_split(struct text text, id_vector *starts)
{
	if (*vector_last(starts) < text.length)
		vector_push(starts, (uint32_t)text.length + 1);
}

static void split_plain(struct text text, char separator, id_vector *starts)
{
	starts->length = 0;
	vector_push(starts, 0);
	for (size_t i = 0; i < text.length; i++)
		if (text.bytes[i] == separator)
			vector_push(starts, (uint32_t)i + 1);
	end_split(text, starts);
}

static size_t common_prefix_plain(const char *a, const char *b, size_t limit)
{
	size_t common = 0;

	while (common < limit && a[common] == b[common])
		common++;
	return common;
}

static XXH128_hash_t hash_plain(struct text text)
{
	return XXH3_128bits(text.bytes, text.length);
}

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,popcnt")))

enum { STEP = 64, STEPS_AT_ONCE = 4, STRIDE = STEP * STEPS_AT_ONCE };

/* A bit for each of the STEP bytes that is the separator. */
typedef uint64_t step_finder(const char *bytes, char separator);

/* Appends, for each bit, its number plus `first`. May write beyond them, up to STEP in all. */
typedef uint32_t *step_writer(uint32_t *out, uint32_t first, uint64_t bits);

/* Several steps are loaded before any is written, so that they overlap. */
static ALWAYS_INLINE uint32_t *split_stride(const char *bytes, char separator, size_t at,
					    uint32_t *out, step_finder *find, step_writer *write)
{
	uint64_t bits[STEPS_AT_ONCE];

#pragma GCC unroll STEPS_AT_ONCE
	for (size_t i = 0; i < STEPS_AT_ONCE; i++)
		bits[i] = find(bytes + i * STEP, separator);
#pragma GCC unroll STEPS_AT_ONCE
	for (size_t i = 0; i < STEPS_AT_ONCE; i++)
		out = write(out, (uint32_t)(at + i * STEP + 1), bits[i]);
	return out;
}

static ALWAYS_INLINE void split_wide(struct text text, char separator, id_vector *starts,
				     step_finder *find, step_writer *write)
{
	enum { RESERVED_AT_ONCE = 16 * STRIDE };
	char last[STRIDE];

	starts->length = 0;
	vector_push(starts, 0);
	for (size_t at = 0; at < text.length;) {
		size_t end = MIN(text.length, at + RESERVED_AT_ONCE);

		vector_reserve(starts, starts->length + (end - at) + STRIDE);
		uint32_t *out = starts->items + starts->length;
		for (; at + STRIDE <= end; at += STRIDE)
			out = split_stride(text.bytes + at, separator, at, out, find, write);
		if (at < end) {
			memcpy(memset(last, ~separator, STRIDE), text.bytes + at, end - at);
			out = split_stride(last, separator, at, out, find, write);
			at = end;
		}
		starts->length = (size_t)(out - starts->items);
	}
	end_split(text, starts);
}

AVX2 static inline uint32_t equal_bits(const char *bytes, __m256i wanted)
{
	__m256i loaded = _mm256_loadu_si256((const __m256i *)bytes);

	return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(loaded, wanted));
}

AVX2 static inline uint64_t find_avx2(const char *bytes, char separator)
{
	__m256i wanted = _mm256_set1_epi8(separator);

	return pair_key(equal_bits(bytes + 32, wanted), equal_bits(bytes, wanted));
}

/* How many there are cannot be predicted, so three are always written. Only more take a branch. */
AVX2 static inline uint32_t *write_avx2(uint32_t *out, uint32_t first, uint64_t bits)
{
	enum { ALWAYS_WRITTEN = 3 };
	size_t count = (size_t)_mm_popcnt_u64(bits), i = 0;

#pragma GCC unroll ALWAYS_WRITTEN
	for (; i < ALWAYS_WRITTEN; i++, bits = _blsr_u64(bits))
		out[i] = first + (uint32_t)_tzcnt_u64(bits);
	for (; unlikely(bits); i++, bits = _blsr_u64(bits))
		out[i] = first + (uint32_t)_tzcnt_u64(bits);
	return out + count;
}

AVX2 static void split_avx2(struct text text, char separator, id_vector *starts)
{
	split_wide(text, separator, starts, find_avx2, write_avx2);
}

AVX512 static inline uint64_t find_avx512(const char *bytes, char separator)
{
	return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(separator));
}

AVX512 static inline uint32_t *write_avx512(uint32_t *out, uint32_t first, uint64_t bits)
{
	enum { AT_ONCE = 16 };
	__m512i all = _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
				       0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
				       0x0f0e0d0c0b0a0908, 0x0706050403020100);
	/* On AMD's cores, the form that fills up with zeros waits for the register's old value. */
	__m512i numbers = _mm512_mask_compress_epi8(all, bits, all);
	uint32_t *end = out + _mm_popcnt_u64(bits);

	do {
		__m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(numbers));

		_mm512_storeu_si512(out, _mm512_add_epi32(widened, _mm512_set1_epi32((int)first)));
		numbers = _mm512_alignr_epi32(numbers, numbers, AT_ONCE / sizeof(uint32_t));
	} while (unlikely((out += AT_ONCE) < end));
	return end;
}

AVX512 static void split_avx512(struct text text, char separator, id_vector *starts)
{
	split_wide(text, separator, starts, find_avx512, write_avx512);
}

AVX2 static size_t common_prefix_avx2(const char *a, const char *b, size_t limit)
{
	size_t common = 0;

	for (; common + 32 <= limit; common += 32) {
		uint32_t differing =
			~equal_bits(b + common, _mm256_loadu_si256((const __m256i *)(a + common)));

		if (differing)
			return common + _tzcnt_u32(differing);
	}
	return common + common_prefix_plain(a + common, b + common, limit - common);
}

#endif

const struct scanner scanners[] = {
	{ split_plain, common_prefix_plain, hash_plain },
#ifdef __x86_64__
	{ split_avx2, common_prefix_avx2, hash_avx2 },
	{ split_avx512, common_prefix_avx2, hash_avx2 },
#endif
};

const struct scanner *scanner_best(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bw"))
		return &scanners[2];
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
		return &scanners[1];
#endif
	return &scanners[0];
}
