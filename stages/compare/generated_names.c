#include "stages/compare/generated_names.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

/* What matches is removed, from \K on. */
static const char parts[] =
	/* Clones by GCC and LLVM: f.isra.0, f.cold, f() [clone .part.1] */
	" \\[clone \\.[\\w.]++\\]"
	"|\\.(?:isra|constprop|part|lto_priv|llvm|__uniq|specialized|clone|cold)\\.\\d++"
	"|\\.(?:cold|localalias)(?=$|\\.(?:isra|constprop|part|lto_priv|llvm)\\.)"
	/* Rust: f::h0123456789abcdef, core[0123456789abcdef]::f */
	"|::h[[:xdigit:]]{16}\\b|\\[[[:xdigit:]]{12,16}\\](?=::)"
	/* C++, Rust and Go closures: {lambda()#2}, $_2, {closure#0}, main.f.func2.1 */
	"|#\\d++(?=\\})|\\$_\\K\\d++|\\.(?:func|gowrap|deferwrap)\\K\\d++(?:\\.\\d++)*+"
	/* JVM: A$$Lambda$12/0x00007f, lambda$f$3, access$100, GeneratedMethodAccessor7, $Proxy9 */
	"|\\$\\$Lambda\\K(?:\\$\\d++)?(?:[./+_](?:0x[[:xdigit:]]++|\\d++))*+"
	"|LambdaForm\\$\\w++\\K(?:[./+](?:0x[[:xdigit:]]++|\\d++))++"
	"|\\b(?:lambda\\$\\w++|access)\\$\\K\\d++|(?:Generated\\w{1,30}Accessor|\\$Proxy)\\K\\d++"
	"|CGLIB\\$\\$\\K[[:xdigit:]]++"
	/* .NET: <F>b__12_0, <F>d__5, <>c__DisplayClass3_0 */
	"|(?:>[bd]__|__DisplayClass)\\K[\\d_]++"
	/* Tiers: f_[j], JS:*f, f()[OptimizedTier1] */
	"|_\\[[ji01]\\]$|^(?:JS|LazyCompile|Function|InterpretedFunction):[*~^+]?'?|^[*~^](?=\\w++ )"
	"|\\[(?:QuickJitted|Optimized\\w*+|MinOptJitted|PreJIT|ReadyToRun|InstrumentedTier\\w*+)\\]$"
	/* The folder of a script, since two builds seldom lie in one: f /srv/new/a.js:12:3 */
	"| \\K(?:file://)?(?:/[^/]{0,255}+(?=/)){0,64}+/(?=[^/]{1,255}\\.[cm]?[jt]s:\\d++:\\d++$)"
	/* Places in source files: f (a.py:12), f a.js:12:3 */
	"|\\.\\w++\\K(?::\\d++){1,2}(?=\\)?$)";

static pcre2_code *pattern;

static void compile_pattern(void)
{
	int code;
	PCRE2_SIZE offset;

	pattern = memory_require(
		pcre2_compile((PCRE2_SPTR)parts, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL));
	pcre2_jit_compile(pattern, PCRE2_JIT_COMPLETE);
}

void strip_generated_parts(struct buffer *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct text whole = buffer_text(name);
	PCRE2_SIZE length = whole.length + 1;
	AUTO_FREE char *stripped = memory_resize(NULL, length, 1);

	pthread_once(&once, compile_pattern);
	int removed = pcre2_substitute(pattern, (PCRE2_SPTR)whole.bytes, whole.length, 0,
				       PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL, (PCRE2_SPTR) "", 0,
				       (PCRE2_UCHAR *)stripped, &length);
	/* Nothing in the pattern backtracks far, so PCRE2's other limits are out of reach. */
	if (removed == PCRE2_ERROR_NOMEMORY)
		memory_exhausted();
	if (removed > 0 && length) {
		memcpy(name->items, stripped, length);
		name->length = length;
	}
}
