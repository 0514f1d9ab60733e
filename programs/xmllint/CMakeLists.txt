# libxml2's own xmllint, without the network, threads or modules.
set(VERSION 2.9.12)
set(LIBXML_VERSION_NUMBER 20912)
foreach(feature C14N HTML ICONV ISO8859X OUTPUT PATTERN PUSH READER REGEXPS SAX1 SCHEMAS TREE VALID
        XINCLUDE XPATH XPTR)
  set(WITH_${feature} 1)
endforeach()
foreach(feature CATALOG DEBUG DOCB FTP HTTP ICU LEGACY LZMA MEM_DEBUG MODULES RUN_DEBUG SCHEMATRON
        THREADS THREAD_ALLOC TRIO WRITER ZLIB)
  set(WITH_${feature} 0)
endforeach()
configure_file(${THIRD_PARTY}/libxml2/include/libxml/xmlversion.h.in libxml/xmlversion.h @ONLY)
set(HAS CTYPE_H ERRNO_H FCNTL_H FLOAT_H INTTYPES_H LIMITS_H MATH_H STDARG_H STDINT_H STDLIB_H STRING_H
    SYS_STAT_H SYS_TIME_H SYS_TYPES_H TIME_H UNISTD_H GETTIMEOFDAY ISINF ISNAN STAT VA_COPY)
list(TRANSFORM HAS REPLACE ".+" "#define HAVE_\\0 1\n")
list(JOIN HAS "" HAS)
file(CONFIGURE OUTPUT config.h CONTENT "${HAS}#define ICONV_CONST\n#define ATTRIBUTE_DESTRUCTOR\n")

set(sources HTMLparser HTMLtree SAX2 buf c14n chvalid dict encoding entities error globals hash list
    parser parserInternals pattern relaxng threads tree uri valid xinclude xmlIO xmllint xmlmemory
    xmlreader xmlregexp xmlsave xmlschemas xmlschemastypes xmlstring xmlunicode xpath xpointer)
list(TRANSFORM sources APPEND .c)
shared_library(xmllint_objects libxml2 ${sources})
target_include_directories(xmllint_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                           ${THIRD_PARTY}/libxml2/include)
target_compile_options(xmllint_objects PRIVATE "SHELL:-Xclang -Os" -fno-vectorize -fno-slp-vectorize)
add_program(xmllint LIBRARIES xmllint_objects BARRIERS barriers.txt STACK 4194304)
