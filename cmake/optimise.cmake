# The module must stay small for browsers, so only code that runs for each byte, line or
# instruction is compiled for speed.
set(HOT
    "guest/lib/base/(blob|buf|heap|map|memory|sort|str|wasm_.*)"
    "guest/lib/(codec/(base64|crc)|text/(format|number|utf8))"
    "guest/lib/regex/(backtrack|chain|dfa|needles_find|regex|streams)"
    "guest/shell/(data/(table|text)|expand/arith|run/machine)"
    "guest/commands/awk/(array|convert|input|machine|operations|reader|record|split|value)"
    "guest/commands/jq/(compare|frames|machine|object|records|tokens|value|writer)"
    "guest/commands/search/lines"
    "guest/commands/sed/(edit|input|machine)"
    "guest/commands/text/(column/.*|comm|cut|(un)?expand|strings|line_store|sort/(compare|key|order|runs|tally)|tr/tr|uniq|wc)"
    "guest/(lib/regex/dictionary|commands/text/iconv/encoding)"
    "guest/lib/text/wasm_iconv"
    "zlib/(arch/generic/(adler32|compare256|crc32_braid|slide_hash)_c|insert_string)")
# In between: for size, but with small functions still inlined.
set(WARM
    "guest/kernel/(call|command|descriptors|exec|file|pipe|run|scheduler|task)"
    "guest/(main|commands/system/tool)"
    "guest/vfs/(lookup|node|query|walk)"
    "guest/commands/(archive/base64|bytes/(od|rows|xxd))"
    "guest/utilities/.*"
    "guest/commands/bc/(lexer|machine)"
    "guest/lib/(time/calendar|codec/digest|text/glob(_item)?|regex/(charset|pcre))"
    "guest/shell/(builtins/(basic|dispatch|read)|data/array|vars/(assign|scopes))"
    "guest/shell/expand/(arith_parse|edit|fields|now|param|pathname)"
    "guest/shell/run/(condition|frames|functions|redirect|shortcut|simple|subshell)"
    "guest/commands/awk/(builtins|order|patterns|printf|streams)"
    "guest/commands/jq/(builtin_(formats|order|strings|values)|inputs|numbers|operators|paths|reader)"
    "guest/commands/(diff/changes|numbers/decimal|search/print)"
    "guest/commands/text/(fold|join|paste|head_tail|rev|seq|sort/sort|tac|tsort)"
    "guest/(lib/text/version_order|commands/diff/compare)"
    "guest/commands/text/(fmt/breaks|nl|sorted_pair)"
    "guest/js/(console|natives/(bytes|collation)|values)"
    "quickjs/(dtoa|libregexp)"
    "zlib/(arch/generic/chunkset_c|deflate|deflate_medium|inflate|trees)"
    "pcre2/pcre2_match"
    "hashes/.*")

# select_sources(OUT PATTERN...): the guest's sources whose paths end with a pattern and ".c".
function(select_sources out)
  set(selected)
  foreach(pattern ${ARGN})
    set(matching ${ALL_SOURCES})
    list(FILTER matching INCLUDE REGEX "/${pattern}\\.c$")
    if(NOT matching)
      message(FATAL_ERROR "No source matches ${pattern}")
    endif()
    list(APPEND selected ${matching})
  endforeach()
  set(${out} ${selected} PARENT_SCOPE)
endfunction()

foreach(target guest_objects ${GUEST_LIBRARIES})
  get_target_property(sources ${target} SOURCES)
  list(APPEND ALL_SOURCES ${sources})
endforeach()
select_sources(HOT_SOURCES ${HOT})
select_sources(WARM_SOURCES ${WARM})
# zig turns a plain -Oz into -Os.
set_property(SOURCE ${ALL_SOURCES} PROPERTY COMPILE_OPTIONS -Xclang -Oz -fno-vectorize -fno-slp-vectorize -Xclang -fmerge-functions)
set_property(SOURCE ${WARM_SOURCES} PROPERTY COMPILE_OPTIONS -Xclang -Os)
set_property(SOURCE ${HOT_SOURCES} PROPERTY COMPILE_OPTIONS)

# QuickJS is one file. These functions are hot, what patches/quickjs/08-cold-code.patch marks is
# cold, and the rest is in between.
set(HOT_FUNCTIONS JS_CallInternal json_read_value json_write_value split_at_byte js_free_value_rt
    js_malloc_rt js_free_rt JS_NewObjectFromShape add_property JS_GetPropertyInternal)
list(TRANSFORM HOT_FUNCTIONS REPLACE ".+" "-mllvm;-force-remove-attribute=\\0:optsize")
set_property(SOURCE ${THIRD_PARTY}/quickjs/quickjs.c
             PROPERTY COMPILE_OPTIONS -mllvm -force-attribute=optsize ${HOT_FUNCTIONS})
