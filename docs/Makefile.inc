## Pages go in dist_doc_DATA, man pages in dist_man_MANS.
dist_doc_DATA += docs/report.md
dist_doc_DATA += docs/simulate.md
dist_doc_DATA += docs/install.md
dist_doc_DATA += docs/upgrade.md
dist_doc_DATA += docs/admins.md
dist_doc_DATA += docs/policy.md
dist_doc_DATA += docs/teams.md
dist_doc_DATA += docs/users.md
dist_man_MANS += docs/cohort.yaml.5
dist_man_MANS += docs/scohort.1
dist_doc_DATA += README.md
dist_doc_DATA += docs/architecture.md
dist_doc_DATA += docs/topology.md
dist_doc_DATA += docs/reliability.md
dist_doc_DATA += docs/performance.md
dist_doc_DATA += docs/venus.svg
dist_doc_DATA += docs/testing.md
