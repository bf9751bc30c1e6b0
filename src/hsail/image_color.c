/* Colors as texels, for the host to fill an image with (PRM 7.1.4.2). */
#include "hsail/image.h"

#include <math.h>

/* To nearest, ties to even. */
static uint32_t half_of(float real)
{
    enum { INFINITE = 0x7c00, QUIET = 0x200, FRACTION_BITS = 10, LEAST_EXPONENT = -14 };
    uint32_t sign = signbit(real) ? 0x8000 : 0;
    float size = fabsf(real);
    if (!(size < 0x1p16F))
        return sign | INFINITE | (isnan(real) ? QUIET : 0);
    int exponent = size < 0x1p-14F ? LEAST_EXPONENT : ilogbf(size);
    /* The leading 1, and any carry out of the fraction, go into the exponent's field. */
    uint32_t significand = (uint32_t)roundevenf(ldexpf(size, FRACTION_BITS - exponent));
    return sign | (((uint32_t)(exponent - LEAST_EXPONENT) << FRACTION_BITS) + significand);
}

static float srgb_of(float linear)
{
    return linear < 0.0031308F ? 12.92F * linear : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
}

static uint32_t encode_component(const struct image_descriptor *image, unsigned c, uint32_t bits)
{
    const struct image_component *component = &image->components[c];
    int32_t least = (int32_t)component->least;
    float real;

    if (image->encoding == IMAGE_PLAIN)
        return least ? (uint32_t)MIN(MAX((int32_t)bits, least), (int32_t)component->most)
                     : MIN(bits, component->most);
    memcpy(&real, &bits, sizeof real);
    if (image->encoding == IMAGE_HALF)
        return half_of(real);
    if (image->encoding == IMAGE_SRGB && c < 3)
        real = srgb_of(real);
    float scaled = real * component->scale;
    return isnan(scaled) ? 0
                         : (uint32_t)(int32_t)roundevenf(MIN(MAX(scaled, (float)least), component->scale));
}

void image_encode_color(const struct image_descriptor *image, const void *color,
                        uint32_t texel[MAX_TEXEL_SIZE / 4])
{
    uint32_t given[4] = {0};
    memcpy(given, color, image->order >= BRIG_CHANNEL_ORDER_DEPTH ? sizeof *given : sizeof given);
    memset(texel, 0, MAX_TEXEL_SIZE);
    for (unsigned c = 0; c < 4; c++) {
        const struct image_component *component = &image->components[c];
        texel[component->word] |= (encode_component(image, c, given[c]) & component->store_mask)
                                  << component->position;
    }
}
