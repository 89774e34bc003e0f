# COHORT_PLUGINDIR
#
# Sets plugindir to the installed Slurm's plugin folder. An explicit --prefix that does not contain
# that folder gets LIBDIR/slurm instead, so that nothing is written outside the prefix.
AC_DEFUN([COHORT_PLUGINDIR], [
  AC_REQUIRE([COHORT_SLURM])
  AC_ARG_WITH([plugindir],
    [AS_HELP_STRING([--with-plugindir=DIR], [where to install the plugins @<:@Slurm's plugin folder@:>@])],
    [plugindir=$withval],
    [plugindir='${libdir}/slurm'
     for cohort_dir in "$SLURM_PREFIX"/lib*/slurm* "$SLURM_PREFIX"/lib/*/slurm*; do
       AS_IF([test -f "$cohort_dir/select_cons_tres.so"],
         [AS_CASE([$prefix:$cohort_dir], [NONE:* | *:"$prefix"/*], [plugindir=$cohort_dir])])
     done])
  AC_SUBST([plugindir])
])
