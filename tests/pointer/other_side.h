/* Code that is checked if its caller is not, and the other way round. */
#pragma once

#include <halyard/pointer.h>

hy_owned_int other_new(int value);
int other_consume(hy_owned_int given);
void other_init(hy_unsafe(int) slot, int value);
