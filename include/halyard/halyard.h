/* All of Halyard's host API. */
#pragma once

#include "device.h"
#include "pointer.h"
