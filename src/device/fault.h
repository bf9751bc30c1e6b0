#pragma once

#include "runtime/device.h"

/* Once a launch is over: if a work-item has failed, so does the dispatch, with a message that names the line.
 */
void check_for_fault(struct dispatch *dispatch);
