# rpmbuild -tb slurm-cohort-VERSION.tar.gz --define 'slurm_source DIR' [--define 'slurm_build DIR']
#
# slurm_source is the configured source tree of the installed Slurm.
%{!?slurm_source: %{error:define slurm_source as the configured source tree of the installed Slurm}}
%{!?slurm_build: %global slurm_build %{slurm_source}}
%{!?slurm_version: %global slurm_version %(rpm -q --queryformat '%%{VERSION}' slurm-devel)}
%global _configure ../configure
%global plugindir %{_libdir}/slurm

# Some of the symbols that the plugins use exist only in slurmctld, so binding must stay lazy.
%undefine _hardened_build
%undefine _strict_symbol_defs_build
%undefine _ld_bind_now
%global __provides_exclude_from ^%{plugindir}/

Name:           slurm-cohort
Version:        0.1.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Quota borrowing and fair sharing for Slurm
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc-c++ make pkgconfig libcsv-devel
BuildRequires:  pkgconfig(yaml-cpp) pkgconfig(hwloc) pkgconfig(fmt) pkgconfig(nlohmann_json) pkgconfig(CLI11)
BuildRequires:  pkgconfig(zlib) pkgconfig(gmock) pkgconfig(gtest_main)
BuildRequires:  slurm-devel = %{slurm_version}
Requires:       slurm = %{slurm_version}

%description
slurm-cohort gives each team on a shared cluster a guaranteed quota, lends what
is idle, and takes it back when the owner returns. This package has the small
plugins that slurmd and Slurm's commands load. Install it on every node.

%package client
Summary:        The scohort command and the manual of slurm-cohort
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description client
scohort shows who holds what and why a job waits.

%package controller
Summary:        The scheduling engine of slurm-cohort
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       slurm-slurmctld = %{slurm_version}

%description controller
The engine that runs inside slurmctld. Install it on the controller and its
backups.

%prep
%setup -q

%build
mkdir build && cd build
%configure --with-slurm=%{_prefix} --with-slurm-source=%{slurm_source} --with-slurm-build=%{slurm_build} \
  --with-plugindir=%{plugindir} --docdir=%{_docdir}/%{name}
%make_build

%check
%make_build -C build check

%install
%make_install -C build

%files
%license COPYING
%{plugindir}/*_cohort.so

%files client
%{_bindir}/scohort
%{_mandir}/man*/*
%{_docdir}/%{name}
%{_datadir}/bash-completion/completions/scohort

%files controller
%{plugindir}/cohort_engine.so
