dnl Checks for libraries. Each notes what is missing, so that one run of configure names it all.

AC_DEFUN([PERFSYM_MISSING], [perfsym_missing="$perfsym_missing
  $1"])

dnl PERFSYM_NEED_MODULE(PREFIX, PKG-CONFIG MODULE, DEBIAN PACKAGE, FEDORA PACKAGE)
AC_DEFUN([PERFSYM_NEED_MODULE],
  [PKG_CHECK_MODULES([$1], [$2],
    [AS_VAR_APPEND([DEPENDENCY_CFLAGS], [" $$1_CFLAGS"])
     AS_VAR_APPEND([DEPENDENCY_LIBS], [" $$1_LIBS"])],
    [PERFSYM_MISSING([$2 (Debian and Ubuntu: $3; Fedora: $4)])])])

dnl PERFSYM_NEED_LIBRARY(NAME, FUNCTION, HEADER, DEBIAN PACKAGE, FEDORA PACKAGE)
dnl For those that have no pkg-config file.
AC_DEFUN([PERFSYM_NEED_LIBRARY],
  [perfsym_found=no
   AC_CHECK_HEADER([$3], [AC_CHECK_LIB([$1], [$2], [perfsym_found=yes])])
   AS_IF([test $perfsym_found = yes],
     [AS_VAR_APPEND([DEPENDENCY_LIBS], [" -l$1"])],
     [PERFSYM_MISSING([lib$1 (Debian and Ubuntu: $4; Fedora: $5)])])])

AC_DEFUN([PERFSYM_REPORT_MISSING],
  [AS_IF([test -n "$perfsym_missing"],
    [AC_MSG_ERROR([these are missing (./bootstrap packages installs them):$perfsym_missing])])])

dnl PERFSYM_ADD_WARNINGS(FLAGS): adds to WARNING_CFLAGS those that the compiler knows.
AC_DEFUN([PERFSYM_ADD_WARNINGS],
  [perfsym_saved_CFLAGS=$CFLAGS
   for perfsym_flag in m4_normalize([$1]); do
     CFLAGS="$perfsym_saved_CFLAGS -Werror $perfsym_flag"
     AC_COMPILE_IFELSE([AC_LANG_SOURCE([extern int x;])],
       [AS_VAR_APPEND([WARNING_CFLAGS], [" $perfsym_flag"])])
   done
   CFLAGS=$perfsym_saved_CFLAGS])

# PERFSYM_OPTIONAL_LIBRARY(NAME, LIBRARY, HEADER, DEBIAN-PACKAGE, WHAT-IS-LOST)
AC_DEFUN([PERFSYM_OPTIONAL_LIBRARY],
  [AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [$5])])
   AS_IF([test "$with_$1" = ""], [AC_CHECK_LIB([$2], [main], [:], [with_$1=no])])
   AS_IF([test "$with_$1" != no],
     [AC_CHECK_HEADERS([$3], [AS_VAR_APPEND([DEPENDENCY_LIBS], [" -l$2"])],
       [AS_IF([test "$with_$1" = yes], [PERFSYM_MISSING([$1 (Debian and Ubuntu: $4)])])])])])
