/* For scan.c, which knows whether the CPU can run it. */
#pragma once

#include "stages/base/hash.h"
#include "stages/base/text.h"

XXH128_hash_t hash_avx2(struct text text);
