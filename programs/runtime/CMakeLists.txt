# The C library of every program: musl, from the sources that zig ships, over our own files.
set(MUSL ${ZIG_FOLDER}/lib/libc/musl)
set(MUSL_FOLDERS conf ctype dirent env errno exit fcntl fenv internal legacy linux locale malloc math
    misc mman multibyte network passwd prng process regex sched search select signal stat stdio
    stdlib string temp termios thread time unistd)
# Left out: what our files replace, and what no program has needed, which would only slow the build.
set(MUSL_LEFT_OUT
    "env/__(init_tls|libc_start_main|reset_tls|stack_chk_fail)"
    "internal/(defsysinfo|emulate_wait4|vdso|version)"
    "exit/abort" "signal/(raise|siglongjmp|sigsetjmp.*)" "time/(__tz|__map_file|mktime|strftime|wcsftime|timer_.*|getdate)"
    "process/(_Fork|fork|vfork|execve|posix_spawn)" "string/(memchr|memcmp|memset)"
    "thread/(__lock|__set_thread_area|__syscall_cp|__tls_get_addr|__unmapself|clone|synccall)"
    "thread/(call_once|(cnd|mtx|thrd|tss)_.*|sem_(open|unlink))"
    "thread/pthread_(create|join|detach|cancel|barrier.*|spin.*|.*(sched|prio|name|concurrency).*)"
    "unistd/set(e|re|res)?[ugx]id" "locale/(cat.*|.*textdomain.*|dcngettext|strfmon)"
    "misc/(forkpty|fmtmsg|mntent|syslog|wordexp|setrlimit|initgroups)" "passwd/(.*sp.*|put.*|lckpwdf)"
    "math/(.*[^i]l|.*[^dr]f|[aefm][^r].*[dr]f|.*f_data|[jy].*|__polevll|lgamma[fl]_r|sqrt|rint|ceil|trunc)"
    "(legacy|linux|malloc|network)/.*")
set(MUSL_KEPT
    "math/(__fpclassify[fl]|__signbit[fl]|copysignl|frexpl|scalbn[fl]|ldexp[fl]|ilogbf|remquof|modf|erf|fmodl)"
    "legacy/(err|euidaccess|futimes|getdtablesize|getpagesize|lutimes)"
    "linux/(flock|getdents|getrandom|gettid|prlimit|statx|sysinfo|utimes|wait[34])"
    "malloc/(memalign|posix_memalign|reallocarray)"
    "network/((hton|ntoh)[ls]|inet_(addr|aton|nto[ap]|pton)|socket(pair)?|connect|sendmsg)")

list(TRANSFORM MUSL_FOLDERS REPLACE ".+" "${MUSL}/src/\\0/*.c")
file(GLOB sources ${MUSL_FOLDERS})
set(kept ${sources})
list(JOIN MUSL_KEPT "|" MUSL_KEPT)
list(FILTER kept INCLUDE REGEX "/src/(${MUSL_KEPT})\\.c$")
foreach(pattern ${MUSL_LEFT_OUT})
  list(FILTER sources EXCLUDE REGEX "/src/${pattern}\\.c$")
endforeach()

set(MUSL_FLAGS -fno-builtin -I${RUNTIME}/arch "SHELL:-isystem ${MUSL}/arch/generic"
    "SHELL:-isystem ${MUSL}/src/include" "SHELL:-isystem ${MUSL}/src/internal")
program_library(musl ${sources} ${kept})
target_compile_options(musl BEFORE PRIVATE ${MUSL_FLAGS})
target_compile_options(musl PRIVATE -w -std=c99 -U_GNU_SOURCE -D_XOPEN_SOURCE=700)
list(FILTER sources INCLUDE REGEX /passwd/)
set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS fopen=open_accounts)

file(GLOB sources CONFIGURE_DEPENDS *.c)
set(shared ${PROJECT_SOURCE_DIR}/guest/lib/base)
program_library(program_runtime ${sources} ${shared}/wasm_malloc.c ${shared}/wasm_string.c)
target_compile_options(program_runtime BEFORE PRIVATE ${MUSL_FLAGS})
target_compile_options(program_runtime PRIVATE ${WARNINGS})
target_include_directories(program_runtime PRIVATE ${PROJECT_SOURCE_DIR}/guest)
