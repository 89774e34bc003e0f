# COHORT_SLURM
#
# Finds Slurm's internal headers and the installed Slurm, and requires one version of both: Slurm loads
# no plugin that was built for another, even if only the micro version differs.
AC_DEFUN([COHORT_SLURM], [
  _COHORT_SLURM_HEADERS
  _COHORT_SLURM_RELEASE([22.05 23.02 23.11 24.05 24.11 25.05 25.11 26.05])
  _COHORT_SLURM_PREFIX
  AS_IF([test "$SLURM_PREFIX" != no], [_COHORT_SLURM_COMPARE])
  _COHORT_SLURM_LIBRARY
])

# Sets the shell variable $1 to MAJOR.MINOR.MICRO of the slurm_version.h named by $2.
AC_DEFUN([_COHORT_SLURM_HEADER_VERSION], [
  cohort_number=`awk '$[]2 == "SLURM_VERSION_NUMBER" { print $[]3; exit }' "$2"`
  $1=`printf %d.%02d.%d $((cohort_number >> 16)) $((cohort_number >> 8 & 255)) $((cohort_number & 255))`
])

AC_DEFUN([_COHORT_SLURM_HEADERS], [
  AC_ARG_WITH([slurm-source],
    [AS_HELP_STRING([--with-slurm-source=DIR], [source tree of the installed Slurm (required)])])
  AC_ARG_WITH([slurm-build],
    [AS_HELP_STRING([--with-slurm-build=DIR], [where that tree was configured @<:@the source tree@:>@])],
    [], [with_slurm_build=$with_slurm_source])

  AS_IF([test ! -f "$with_slurm_source/src/slurmctld/slurmctld.h"], [AC_MSG_ERROR(
[--with-slurm-source=DIR must name a Slurm source tree.
The plugins need internal headers that no development package has. Unpack the source of the installed
version and run its ./configure. On Debian, contrib/build.sh does all of this.])])
  AS_IF([test ! -f "$with_slurm_build/config.h" || test ! -f "$with_slurm_build/slurm/slurm_version.h"],
    [AC_MSG_ERROR(
[Slurm is not configured in $with_slurm_build.
Run Slurm's ./configure there (no make is needed), or name its build folder with --with-slurm-build=DIR.])])

  SLURM_SOURCE=`cd "$with_slurm_source" && pwd`
  SLURM_BUILD=`cd "$with_slurm_build" && pwd`
  AC_SUBST([SLURM_SOURCE])
  AC_SUBST([SLURM_BUILD])
  AC_SUBST([SLURM_CPPFLAGS], ["-isystem $SLURM_BUILD -isystem $SLURM_SOURCE"])
])

AC_DEFUN([_COHORT_SLURM_RELEASE], [
  AC_MSG_CHECKING([the version of Slurm's source])
  _COHORT_SLURM_HEADER_VERSION([SLURM_VERSION], [$SLURM_BUILD/slurm/slurm_version.h])
  AC_MSG_RESULT([$SLURM_VERSION])
  AC_SUBST([SLURM_VERSION])
  AS_CASE([" $1 "], [*" ${SLURM_VERSION%.*} "*], [],
    [AC_MSG_ERROR([Slurm $SLURM_VERSION is not supported. These releases are: $1.])])
])

AC_DEFUN([_COHORT_SLURM_PREFIX], [
  AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX],
      [where Slurm is installed @<:@that of the first scontrol in PATH, else /usr@:>@;
       --without-slurm skips the comparison of versions])])
  AS_CASE([$with_slurm],
    ["" | yes], [
      AC_PATH_PROG([cohort_scontrol], [scontrol], [/usr/bin/scontrol])
      SLURM_PREFIX=`readlink -m "$cohort_scontrol/../.."`],
    [SLURM_PREFIX=$with_slurm])
  AC_SUBST([SLURM_PREFIX])
])

# The controller is the authority; a build host may have only the development package.
AC_DEFUN([_COHORT_SLURM_COMPARE], [
  AC_MSG_CHECKING([the version of Slurm in $SLURM_PREFIX])
  AS_IF([test -x "$SLURM_PREFIX/sbin/slurmctld"],
    [cohort_installed=`"$SLURM_PREFIX/sbin/slurmctld" -V | sed 's/^.* //; s/-.*//'`],
    [test -f "$SLURM_PREFIX/include/slurm/slurm_version.h"],
    [_COHORT_SLURM_HEADER_VERSION([cohort_installed], [$SLURM_PREFIX/include/slurm/slurm_version.h])],
    [AC_MSG_RESULT([none])
     AC_MSG_ERROR([Slurm is not installed in $SLURM_PREFIX. Name its prefix with --with-slurm=PREFIX.])])
  AC_MSG_RESULT([$cohort_installed])
  AS_IF([test "$cohort_installed" != "$SLURM_VERSION"], [AC_MSG_ERROR(
[the source is Slurm $SLURM_VERSION, but $SLURM_PREFIX has Slurm $cohort_installed, which would refuse the plugins.
Either give --with-slurm-source the configured source of $cohort_installed (on Debian, contrib/build.sh gets it),
or name the prefix of Slurm $SLURM_VERSION with --with-slurm=PREFIX.])])
])

# Only programs link libslurm. A plugin uses the copy of that code in the daemon that loads it.
AC_DEFUN([_COHORT_SLURM_LIBRARY], [
  SLURM_LIBS=-lslurm
  AS_IF([test "$SLURM_PREFIX" != /usr], [
    for cohort_dir in "$SLURM_PREFIX/lib64" "$SLURM_PREFIX/lib"; do
      AS_IF([test -e "$cohort_dir/libslurm.so"], [SLURM_LIBS="-L$cohort_dir -Wl,-rpath,$cohort_dir -lslurm"])
    done])
  cohort_saved_LIBS=$LIBS
  LIBS="$SLURM_LIBS $LIBS"
  AC_CHECK_FUNC([slurm_hostlist_create], [],
    [AC_MSG_ERROR([libslurm is missing: install libslurm-dev, slurm-smd-dev or slurm-devel])])
  LIBS=$cohort_saved_LIBS
  AC_SUBST([SLURM_LIBS])
])
