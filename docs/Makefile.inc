## Pages go in dist_doc_DATA, man pages in dist_man_MANS.
dist_doc_DATA += docs/simulate.md
dist_doc_DATA += docs/install.md
dist_doc_DATA += docs/upgrade.md
