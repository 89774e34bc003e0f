AC_PREREQ([2.69])
AC_INIT([slurm-cohort], [0.1.0])
AC_CONFIG_SRCDIR([core/Makefile.inc])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])
AC_LANG([C++])

COHORT_COMPILER
COHORT_LIBRARIES
COHORT_SLURM
COHORT_PLUGINDIR

AC_ARG_ENABLE([unity], [AS_HELP_STRING([--disable-unity], [compile file by file, not a folder at a time])])
dnl A GNUmakefile that is no link is somebody's own.
AS_IF([test -h GNUmakefile], [rm GNUmakefile])
AS_IF([test "x$enable_unity" != xno && test ! -e GNUmakefile], [AC_CONFIG_LINKS([GNUmakefile:contrib/unity.mk])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<EOF

  $PACKAGE_STRING

  Slurm          $SLURM_VERSION
  Slurm source   $SLURM_SOURCE
  Slurm prefix   $SLURM_PREFIX
  plugin folder  $plugindir
  prefix         $prefix
  unit tests     $have_gtest
  benchmarks     $have_benchmark

EOF
