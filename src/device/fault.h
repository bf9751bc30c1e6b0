#pragma once

#include "runtime/device.h"
