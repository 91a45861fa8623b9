/* xxHash chooses its instructions when it is compiled, so its AVX2 form needs a file. */
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx2")
#endif

#include "stages/base/hash_avx2.h"

FLATTEN XXH128_hash_t hash_avx2(struct text text)
{
	XXH128_hash_t hash = XXH3_128bits(text.bytes, text.length);

#ifdef __AVX2__
	/* GCC leaves this out here, and without it Intel's cores run the caller's SSE slowly. */
	_mm256_zeroupper();
#endif
	return hash;
}
