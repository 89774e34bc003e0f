# COHORT_COMPILER
#
# Requires C++20, and sets COHORT_CXXFLAGS to the language and warning options.
AC_DEFUN([COHORT_COMPILER], [
  COHORT_CXXFLAGS="-std=c++20 -pthread -Wall -Wextra -Wno-missing-field-initializers"

  AC_MSG_CHECKING([whether $CXX supports C++20])
  cohort_saved_CXXFLAGS=$CXXFLAGS
  CXXFLAGS="$COHORT_CXXFLAGS $CXXFLAGS"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <span>]], [[std::span<int> none; return none.size();]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([a C++20 compiler is required, such as GCC 12; name it with CXX=])])
  CXXFLAGS=$cohort_saved_CXXFLAGS

  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
  AS_IF([test "x$enable_werror" = xyes], [COHORT_CXXFLAGS="$COHORT_CXXFLAGS -Werror"])
  AC_SUBST([COHORT_CXXFLAGS])
])
