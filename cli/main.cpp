#include <cstdio>

int main() { std::puts("scohort " COHORT_VERSION); }
