/* The OpenCL C of an agent that lacks some features. */
#pragma once

#include "runtime/runtime.h"

/* Adds the build options that hide them to a word list. */
void dialect_add_options(const struct hyrt_agent *agent, struct text *options);
