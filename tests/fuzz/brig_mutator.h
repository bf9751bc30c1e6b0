#pragma once

#include "fuzz.h"

/* Changes a field or an entry of a valid module in place, so that its sizes stay right and it often stays
 * valid. False if it is not valid now. */
bool mutate_brig(uint8_t *bytes, size_t size, struct dice *dice);
