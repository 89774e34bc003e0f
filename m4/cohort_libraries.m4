# COHORT_LIBRARIES
#
# Finds every library but Slurm's. GoogleTest and Google Benchmark are optional.
AC_DEFUN([COHORT_LIBRARIES], [
  PKG_PROG_PKG_CONFIG
  PKG_CHECK_MODULES([YAML], [yaml-cpp >= 0.6])
  PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
  PKG_CHECK_MODULES([FMT], [fmt >= 8])
  PKG_CHECK_MODULES([ZLIB], [zlib])
  PKG_CHECK_MODULES([HEADER_ONLY], [nlohmann_json >= 3.9 CLI11 >= 2.1])
  AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
    [AC_MSG_ERROR([libcsv is missing: install libcsv-dev or libcsv-devel])])

  PKG_CHECK_MODULES([GTEST], [gmock gtest_main], [have_gtest=yes], [have_gtest=no])
  AM_CONDITIONAL([HAVE_GTEST], [test $have_gtest = yes])
  PKG_CHECK_MODULES([BENCHMARK], [benchmark], [have_benchmark=yes], [have_benchmark=no])
  AM_CONDITIONAL([HAVE_BENCHMARK], [test $have_benchmark = yes])
])
