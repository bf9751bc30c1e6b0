/* Runs a test in an empty folder of its own. */
#pragma once

#include "base/file.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int enter_scratch(void **state)
{
    char name[] = P_tmpdir "/halyard-test-XXXXXX";
    *state = mkdtemp(name) ? strdup(name) : NULL;
    return *state ? chdir(name) : -1;
}

static inline int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    int result = chdir("/") || nftw(*state, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static inline void put_file(const char *path, const char *contents)
{
    assert_int_equal(file_replace(path, contents, strlen(contents)), 0);
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
