/* What a Vulkan 1.2 device has beyond bufferDeviceAddress. All zeros are right for any; the device must be
 * created with each feature that is claimed here. */
#pragma once

#include "base/util.h"

/* Of one size of float. Where the device cannot set the sizes' modes apart, claim a mode for both or none. */
struct spirv_floats {
    bool fuses;             /* its Fma rounds once, which only running one can show */
    bool keeps_subnormals;  /* shaderDenormPreserveFloatN */
    bool keeps_specials;    /* shaderSignedZeroInfNanPreserveFloatN */
    bool rounds_to_nearest; /* shaderRoundingModeRTEFloatN */
};

/* It has no padding. */
struct spirv_features {
    bool has_int64;               /* shaderInt64 */
    bool has_doubles;             /* shaderFloat64 */
    bool has_int64_atomics;       /* shaderBufferInt64Atomics, with shaderInt64 */
    bool has_group_int64_atomics; /* shaderSharedInt64Atomics, likewise */
    bool has_8bit_storage;        /* storageBuffer8BitAccess */
    bool has_16bit_storage;       /* storageBuffer16BitAccess */
    bool has_memory_model;        /* vulkanMemoryModel */
    bool has_clock;               /* shaderDeviceClock, of VK_KHR_shader_clock */
    /* Up to 64, if compute shaders have ballots and shuffles, and their sub-groups always hold this many
     * consecutive invocations. Otherwise 0. */
    uint8_t sub_group_size;
    struct spirv_floats f32, f64;
};
