/* All of Halyard's host API. */
#pragma once

#include "device.h"
#include "layout.h"
#include "pointer.h"
#include "tensor.h"
