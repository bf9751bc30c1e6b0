#include "hsail/keywords.h"

/* The names follow the order of the enumerations in Brig.h. */
#define KEYWORDS(id, what, ...)                            \
    static const char *const id##_names[] = {__VA_ARGS__}; \
    const struct keywords id##_keywords = {what, id##_names, COUNT_OF(id##_names)}

KEYWORDS(segment, "segment", NULL, NULL, "global", "readonly", "kernarg", "group", "private", "spill", "arg");
KEYWORDS(round, "rounding mode", NULL, NULL, "near", "zero", "up", "down", "neari", "zeroi", "upi", "downi",
         "neari_sat", "zeroi_sat", "upi_sat", "downi_sat", "sneari", "szeroi", "supi", "sdowni", "sneari_sat",
         "szeroi_sat", "supi_sat", "sdowni_sat");
KEYWORDS(pack, "packing control", NULL, "pp", "ps", "sp", "ss", "s", "p", "pp_sat", "ps_sat", "sp_sat",
         "ss_sat", "s_sat", "p_sat");
KEYWORDS(compare, "comparison", "eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu",
         "num", "nan", "seq", "sne", "slt", "sle", "sgt", "sge", "sgeu", "sequ", "sneu", "sltu", "sleu",
         "snum", "snan", "sgtu");
KEYWORDS(atomic, "atomic operation", "add", "and", "cas", "exch", "ld", "max", "min", "or", "st", "sub",
         "wrapdec", "wrapinc", "xor", "wait_eq", "wait_ne", "wait_lt", "wait_gte", "waittimeout_eq",
         "waittimeout_ne", "waittimeout_lt", "waittimeout_gte");
KEYWORDS(order, "memory order", NULL, "rlx", "scacq", "screl", "scar");
KEYWORDS(scope, "memory scope", NULL, "wi", "wave", "wg", "agent", "system");
KEYWORDS(geometry, "geometry", "1d", "2d", "3d", "1da", "2da", "1db", "2ddepth", "2dadepth");
KEYWORDS(image_query, "image property", "width", "height", "depth", "array", "channelorder", "channeltype");
KEYWORDS(sampler_query, "sampler property", "addressing", "coord", "filter");
KEYWORDS(channel_order, "channel order", "a", "r", "rx", "rg", "rgx", "ra", "rgb", "rgbx", "rgba", "bgra",
         "argb", "abgr", "srgb", "srgbx", "srgba", "sbgra", "intensity", "luminance", "depth",
         "depth_stencil");
KEYWORDS(channel_type, "channel type", "snorm_int8", "snorm_int16", "unorm_int8", "unorm_int16",
         "unorm_int24", "unorm_short_555", "unorm_short_565", "unorm_int_101010", "signed_int8",
         "signed_int16", "signed_int32", "unsigned_int8", "unsigned_int16", "unsigned_int32", "half_float",
         "float");
KEYWORDS(coord, "coordinate mode", "unnormalized", "normalized");
KEYWORDS(filter, "filter", "nearest", "linear");
KEYWORDS(addressing, "addressing mode", "undefined", "clamp_to_edge", "clamp_to_border", "repeat",
         "mirrored_repeat");
KEYWORDS(control, "control directive", NULL, "enablebreakexceptions", "enabledetectexceptions",
         "maxdynamicgroupsize", "maxflatgridsize", "maxflatworkgroupsize", "requireddim", "requiredgridsize",
         "requiredworkgroupsize", "requirenopartialworkgroups");
KEYWORDS(profile, "profile", "$base", "$full");
KEYWORDS(model, "machine model", "$small", "$large");
KEYWORDS(default_round, "default rounding mode", NULL, "$default", "$near", "$zero");

int keyword_value(const struct keywords *keywords, struct brig_bytes word)
{
    for (unsigned value = 0; word.length && value < keywords->count; value++) {
        const char *name = keywords->names[value];
        if (name && name[0] == word.chars[0] && brig_bytes_are(word, name))
            return (int)value;
    }
    return -1;
}

const char *hsail_segment_name(BrigSegment8_t segment)
{
    const char *name = keyword_name(&segment_keywords, segment);
    if (name)
        return name;
    return segment == BRIG_SEGMENT_FLAT ? "flat" : "none";
}

const struct property image_properties[] = {
    {"geometry", &geometry_keywords, offsetof(BrigOperandConstantImage, geometry)},
    {"width", NULL, offsetof(BrigOperandConstantImage, width)},
    {"height", NULL, offsetof(BrigOperandConstantImage, height)},
    {"depth", NULL, offsetof(BrigOperandConstantImage, depth)},
    {"array", NULL, offsetof(BrigOperandConstantImage, array)},
    {"channel_type", &channel_type_keywords, offsetof(BrigOperandConstantImage, channelType)},
    {"channel_order", &channel_order_keywords, offsetof(BrigOperandConstantImage, channelOrder)},
    {0},
};

const struct property sampler_properties[] = {
    {"coord", &coord_keywords, offsetof(BrigOperandConstantSampler, coord)},
    {"filter", &filter_keywords, offsetof(BrigOperandConstantSampler, filter)},
    {"addressing", &addressing_keywords, offsetof(BrigOperandConstantSampler, addressing)},
    {0},
};

uint64_t property_value(const struct property *property, const void *constant)
{
    const uint8_t *member = (const uint8_t *)constant + property->offset;
    return property->keywords ? *member : brig_u64(*(const BrigUInt64 *)member);
}
