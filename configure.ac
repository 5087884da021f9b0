AC_PREREQ([2.69])
AC_INIT([perfsym], [0.1.0])
AC_CONFIG_SRCDIR([src/cmd/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing (Debian and Ubuntu: pkg-config)])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AS_IF([test -z "$PKG_CONFIG"], [PERFSYM_MISSING([pkg-config (Debian and Ubuntu: pkg-config)])])

# make static uses this.
AC_ARG_ENABLE([static-executable],
  [AS_HELP_STRING([--enable-static-executable], [link perfsym statically, without downloads])])
AS_IF([test "$enable_static_executable" = yes],
  [PKG_CONFIG="$PKG_CONFIG --static" with_debuginfod=no perfsym_saved_LDFLAGS=$LDFLAGS LDFLAGS="$LDFLAGS -static"
   AC_DEFINE([STATIC_EXECUTABLE], [1], [Define if no library can be loaded at run time.])])
AM_CONDITIONAL([STATIC_EXECUTABLE], [test "$enable_static_executable" = yes])

PERFSYM_NEED_MODULE([LIBELF], [libelf >= 0.188], [libelf-dev], [elfutils-libelf-devel])
PERFSYM_NEED_MODULE([LIBDW], [libdw >= 0.188], [libdw-dev], [elfutils-devel])
PERFSYM_NEED_MODULE([LIBZSTD], [libzstd >= 1.4.0], [libzstd-dev], [libzstd-devel])
PERFSYM_NEED_MODULE([ZLIB], [zlib >= 1.2.9], [zlib1g-dev], [zlib-devel])
PERFSYM_NEED_MODULE([LIBLZMA], [liblzma >= 5.2.0], [liblzma-dev], [xz-devel])
PERFSYM_NEED_MODULE([LIBXXHASH], [libxxhash >= 0.8.0], [libxxhash-dev], [xxhash-devel])
# It is loaded at run time, so it is not linked.
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive >= 3.3.3], [AS_VAR_APPEND([DEPENDENCY_CFLAGS], [" $LIBARCHIVE_CFLAGS"])],
  [PERFSYM_MISSING([libarchive >= 3.3.3 (Debian and Ubuntu: libarchive-dev; Fedora: libarchive-devel)])])
AS_IF([test "$enable_static_executable" = yes],
  [AS_VAR_APPEND([DEPENDENCY_LIBS], [" -larchive -llz4 -lbz2 -llzma"])], [AC_SEARCH_LIBS([dlopen], [dl])])
PERFSYM_NEED_MODULE([NETTLE], [nettle >= 3.4], [nettle-dev], [nettle-devel])
AC_CHECK_HEADER([libiberty/demangle.h],
  [perfsym_demangle_h=libiberty/demangle.h], [perfsym_demangle_h=demangle.h])
AC_DEFINE_UNQUOTED([DEMANGLE_HEADER], [<$perfsym_demangle_h>], [Where libiberty's header is.])
PERFSYM_NEED_LIBRARY([iberty], [rust_demangle_callback], [$perfsym_demangle_h],
  [libiberty-dev], [binutils-devel])

# Debian's multiarch build adds the other architectures to the plain one's. It is not static.
AC_CHECK_LIB([bfd-multiarch], [bfd_init], [perfsym_binutils=-multiarch], [perfsym_binutils=])
AS_IF([test "$enable_static_executable" = yes],
  [AC_CHECK_LIB([sframe], [main], [perfsym_bfd_needs=-lsframe])
   LIBS="-lbfd $perfsym_bfd_needs -liberty -lz -lzstd $LIBS"])
PERFSYM_NEED_LIBRARY([opcodes$perfsym_binutils], [disassembler], [dis-asm.h],
  [binutils-multiarch-dev or binutils-dev], [binutils-devel])
PERFSYM_NEED_LIBRARY([bfd$perfsym_binutils], [bfd_init], [bfd.h],
  [binutils-multiarch-dev or binutils-dev], [binutils-devel])
AC_CHECK_TYPE([enum disassembler_style], [],
  [PERFSYM_MISSING([binutils >= 2.39, and 2.40 to read PDBs])], [[#include <dis-asm.h>]])
AC_CHECK_LIB([bfd$perfsym_binutils], [bfd_read],
  [AC_DEFINE([HAVE_BFD_READ], [1], [Define if bfd_bread has its newer name.])])

# Optional: it unpacks debug sections three times as fast as zlib.
AC_ARG_WITH([libdeflate], [AS_HELP_STRING([--without-libdeflate], [unpack with zlib only])])
AS_IF([test "$with_libdeflate" != no],
  [AC_CHECK_HEADERS([libdeflate.h], [AS_VAR_APPEND([DEPENDENCY_LIBS], [" -ldeflate"])])])

# libcurl is loaded at run time, so only its header is needed here.
AC_ARG_WITH([debuginfod], [AS_HELP_STRING([--without-debuginfod], [never download debug files])])
AS_IF([test "$with_debuginfod" != no],
  [AC_CHECK_HEADERS([curl/curl.h], [],
    [AS_IF([test "$with_debuginfod" = yes],
      [PERFSYM_MISSING([libcurl (Debian and Ubuntu: libcurl4-openssl-dev; Fedora: libcurl-devel)])])])])
PERFSYM_OPTIONAL_LIBRARY([libipt], [ipt], [intel-pt.h], [libipt-dev], [do not decode Intel PT])
PERFSYM_OPTIONAL_LIBRARY([libtraceevent], [traceevent], [traceevent/event-parse.h],
  [libtraceevent-dev], [do not show the fields of tracepoints])
PERFSYM_OPTIONAL_LIBRARY([libmspack], [mspack], [mspack.h], [libmspack-dev],
  [do not unpack the compressed files of symbol stores])
AC_ARG_WITH([ncurses], [AS_HELP_STRING([--without-ncurses], [leave out perfsym browse])])
AS_IF([test "$with_ncurses" != no],
  [PKG_CHECK_MODULES([NCURSES], [ncursesw >= 6.0],
    [],
    [AS_IF([test "$with_ncurses" = yes], [PERFSYM_MISSING([ncursesw (Debian and Ubuntu: libncurses-dev)])])])])
AM_CONDITIONAL([BROWSER], [test -n "$NCURSES_LIBS"])
PERFSYM_REPORT_MISSING
AS_IF([test "$enable_static_executable" = yes], [LDFLAGS=$perfsym_saved_LDFLAGS])
AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
  [AC_MSG_WARN([make check needs cmocka (Debian and Ubuntu: libcmocka-dev; Fedora: libcmocka-devel)])])

PERFSYM_ADD_WARNINGS([
  -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual
  -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wimplicit-fallthrough -Wdouble-promotion
  -Wpointer-arith -Wlogical-op -Wduplicated-cond])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AS_VAR_APPEND([WARNING_CFLAGS], [" -Werror"])])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile lib/api/perfsym.pc])
AC_OUTPUT
