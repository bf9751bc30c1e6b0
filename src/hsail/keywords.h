/* How the text spells the values of BRIG's enumerations. */
#pragma once

#include "hsail/brig.h"

struct keywords {
    const char *what;         /* for messages: "segment" */
    const char *const *names; /* by value; NULL where a value has no spelling */
    unsigned count;
};

extern const struct keywords type_keywords, segment_keywords, round_keywords, pack_keywords, compare_keywords,
    atomic_keywords, order_keywords, scope_keywords, geometry_keywords, image_query_keywords,
    sampler_query_keywords, channel_order_keywords, channel_type_keywords, coord_keywords, filter_keywords,
    addressing_keywords, control_keywords, profile_keywords, model_keywords, default_round_keywords;

/* The value that the word spells, or -1. */
int keyword_value(const struct keywords *keywords, struct brig_bytes word);

static inline const char *keyword_name(const struct keywords *keywords, unsigned value)
{
    return value < keywords->count ? keywords->names[value] : NULL;
}

/* A member of an image or sampler constant. */
struct property {
    const char *name;                /* NULL ends a table */
    const struct keywords *keywords; /* of a one-byte member; NULL for a 64-bit size */
    size_t offset;
};

extern const struct property image_properties[], sampler_properties[];

uint64_t property_value(const struct property *property, const void *constant);
