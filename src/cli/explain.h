#pragma once

#include "finalize/finalize.h"

/* Prints the widths, the spills, and each source line that has an access or a branch. */
void print_explanation(struct finalize_report *report);
