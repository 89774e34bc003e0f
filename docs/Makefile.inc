## Pages go in dist_doc_DATA, man pages in dist_man_MANS.
dist_doc_DATA += docs/simulate.md
