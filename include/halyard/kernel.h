/* Block and warp primitives for kernels. */
#pragma once
