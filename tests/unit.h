/* cmocka, with the headers that it wants first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* tests/arm64/with-tools sets the variable. */
#define UNDER_QEMU (getenv("QEMU_LD_PREFIX") != NULL)
