/* The image formats of PRM 7.1.4. */
#include "hsail/image.h"

enum { MISSING = -1, FLOAT_ONE = 0x3f800000 };

/* Which channel types go with which orders. */
enum {
    BYTES = 1 << 0,
    REALS = 1 << 1,
    INTEGERS = 1 << 2,
    PACKED = 1 << 3,
    DEPTHS = 1 << 4,
    STENCILS = 1 << 5,
    SRGB = 1 << 6
};
enum { COMMON = REALS | INTEGERS };

struct order {
    uint8_t channels;  /* with any padding */
    int8_t sources[4]; /* the channel in memory that gives each of r, g, b and a */
    bool has_opaque_border;
    uint8_t types;
};

struct channel_type {
    uint8_t bits; /* of a channel, or of a whole packed texel */
    bool is_signed;
    uint8_t encoding, group;
    uint8_t widths[3]; /* of packed channels, which are listed from the top bits down */
};

/* clang-format off */
static const struct order orders[] = {
    [BRIG_CHANNEL_ORDER_A]             = {1, {MISSING, MISSING, MISSING, 0}, false, COMMON},
    [BRIG_CHANNEL_ORDER_R]             = {1, {0, MISSING, MISSING, MISSING}, true,  COMMON},
    [BRIG_CHANNEL_ORDER_RX]            = {1, {0, MISSING, MISSING, MISSING}, false, COMMON},
    [BRIG_CHANNEL_ORDER_RG]            = {2, {0, 1, MISSING, MISSING},       true,  COMMON},
    [BRIG_CHANNEL_ORDER_RGX]           = {2, {0, 1, MISSING, MISSING},       false, COMMON},
    [BRIG_CHANNEL_ORDER_RA]            = {2, {0, MISSING, MISSING, 1},       false, COMMON},
    [BRIG_CHANNEL_ORDER_RGB]           = {3, {0, 1, 2, MISSING},             true,  PACKED},
    [BRIG_CHANNEL_ORDER_RGBX]          = {3, {0, 1, 2, MISSING},             false, PACKED},
    [BRIG_CHANNEL_ORDER_RGBA]          = {4, {0, 1, 2, 3},                   false, COMMON},
    [BRIG_CHANNEL_ORDER_BGRA]          = {4, {2, 1, 0, 3},                   false, BYTES},
    [BRIG_CHANNEL_ORDER_ARGB]          = {4, {1, 2, 3, 0},                   false, BYTES},
    [BRIG_CHANNEL_ORDER_ABGR]          = {4, {3, 2, 1, 0},                   false, BYTES},
    [BRIG_CHANNEL_ORDER_SRGB]          = {4, {0, 1, 2, MISSING},             true,  SRGB},
    [BRIG_CHANNEL_ORDER_SRGBX]         = {4, {0, 1, 2, MISSING},             false, SRGB},
    [BRIG_CHANNEL_ORDER_SRGBA]         = {4, {0, 1, 2, 3},                   false, SRGB},
    [BRIG_CHANNEL_ORDER_SBGRA]         = {4, {2, 1, 0, 3},                   false, SRGB},
    [BRIG_CHANNEL_ORDER_INTENSITY]     = {1, {0, 0, 0, 0},                   false, REALS},
    [BRIG_CHANNEL_ORDER_LUMINANCE]     = {1, {0, 0, 0, MISSING},             true,  REALS},
    [BRIG_CHANNEL_ORDER_DEPTH]         = {1, {0, MISSING, MISSING, MISSING}, false, DEPTHS},
    [BRIG_CHANNEL_ORDER_DEPTH_STENCIL] = {2, {0, MISSING, MISSING, MISSING}, false, STENCILS},
};

static const struct channel_type types[] = {
    [BRIG_CHANNEL_TYPE_SNORM_INT8]       = {8,  true,  IMAGE_NORMALIZED, REALS | BYTES,             {0}},
    [BRIG_CHANNEL_TYPE_SNORM_INT16]      = {16, true,  IMAGE_NORMALIZED, REALS,                     {0}},
    [BRIG_CHANNEL_TYPE_UNORM_INT8]       = {8,  false, IMAGE_NORMALIZED, REALS | BYTES | SRGB,      {0}},
    [BRIG_CHANNEL_TYPE_UNORM_INT16]      = {16, false, IMAGE_NORMALIZED, REALS | DEPTHS,            {0}},
    [BRIG_CHANNEL_TYPE_UNORM_INT24]      = {32, false, IMAGE_NORMALIZED, DEPTHS | STENCILS,         {24}},
    [BRIG_CHANNEL_TYPE_UNORM_SHORT_555]  = {16, false, IMAGE_NORMALIZED, PACKED,                    {5, 5, 5}},
    [BRIG_CHANNEL_TYPE_UNORM_SHORT_565]  = {16, false, IMAGE_NORMALIZED, PACKED,                    {5, 6, 5}},
    [BRIG_CHANNEL_TYPE_UNORM_INT_101010] = {32, false, IMAGE_NORMALIZED, PACKED,                    {10, 10, 10}},
    [BRIG_CHANNEL_TYPE_SIGNED_INT8]      = {8,  true,  IMAGE_PLAIN,      INTEGERS | BYTES,          {0}},
    [BRIG_CHANNEL_TYPE_SIGNED_INT16]     = {16, true,  IMAGE_PLAIN,      INTEGERS,                  {0}},
    [BRIG_CHANNEL_TYPE_SIGNED_INT32]     = {32, true,  IMAGE_PLAIN,      INTEGERS,                  {0}},
    [BRIG_CHANNEL_TYPE_UNSIGNED_INT8]    = {8,  false, IMAGE_PLAIN,      INTEGERS | BYTES,          {0}},
    [BRIG_CHANNEL_TYPE_UNSIGNED_INT16]   = {16, false, IMAGE_PLAIN,      INTEGERS,                  {0}},
    [BRIG_CHANNEL_TYPE_UNSIGNED_INT32]   = {32, false, IMAGE_PLAIN,      INTEGERS,                  {0}},
    [BRIG_CHANNEL_TYPE_HALF_FLOAT]       = {16, false, IMAGE_HALF,       REALS,                     {0}},
    [BRIG_CHANNEL_TYPE_FLOAT]            = {32, false, IMAGE_PLAIN,      REALS | DEPTHS | STENCILS, {0}},
};
/* clang-format on */

static struct image_component describe_channel(const struct channel_type *type, unsigned channel)
{
    unsigned width = type->bits, start = channel * type->bits;
    if (type->widths[0]) {
        width = type->widths[channel];
        start = 0;
        for (unsigned below = channel + 1; below < 3; below++)
            start += type->widths[below];
    }
    uint32_t most = (uint32_t)low_bits(width - type->is_signed);
    float step = (float)(1.0 / most);
    return (struct image_component){.word = start / 32,
                                    .shift_up = 32 - start % 32 - width,
                                    .shift_down = 32 - width,
                                    .mask = type->is_signed ? UINT32_MAX : most,
                                    .position = start % 32,
                                    .store_mask = (uint32_t)low_bits(width),
                                    .least = type->is_signed ? ~most : 0,
                                    .most = most,
                                    .scale = (float)most,
                                    .step = step,
                                    .step_rest = (float)(1.0 / most - step)};
}

bool image_describe_format(struct image_descriptor *image, BrigImageChannelOrder8_t order,
                           BrigImageChannelType8_t type)
{
    if (order >= COUNT_OF(orders) || type >= COUNT_OF(types) || !(orders[order].types & types[type].group))
        return false;
    image->order = order;
    image->type = type;
    image->encoding = orders[order].types == SRGB ? IMAGE_SRGB : types[type].encoding;
    image->texel_size = (types[type].widths[0] ? 1 : orders[order].channels) * types[type].bits / 8U;

    const int8_t *sources = orders[order].sources;
    for (unsigned c = 0; c < 4; c++) {
        image->components[c] = sources[c] == MISSING ? (struct image_component){0}
                                                     : describe_channel(&types[type], (unsigned)sources[c]);
        /* Where one channel gives several components, red is the one that is stored. */
        if (c && sources[c] == sources[0])
            image->components[c].store_mask = 0;
    }
    uint32_t one = types[type].group & INTEGERS ? 1 : FLOAT_ONE;
    image->components[3].fill = sources[3] == MISSING ? one : 0;
    image->components[3].border = orders[order].has_opaque_border ? one : 0;
    return true;
}

unsigned image_element_size(const struct image_descriptor *image)
{
    bool has_24_bits =
        image->order == BRIG_CHANNEL_ORDER_SRGB || image->order == BRIG_CHANNEL_ORDER_SRGBX ||
        (image->order == BRIG_CHANNEL_ORDER_DEPTH && image->type == BRIG_CHANNEL_TYPE_UNORM_INT24);
    return has_24_bits ? 3 : image->texel_size;
}
