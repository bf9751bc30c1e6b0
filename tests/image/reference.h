/* Images on the host, by the formulas of the OpenCL standard. */
#pragma once

#include "fixture.h"

#ifndef CL_ABGR
#define CL_ABGR 0x10C3 /* of OpenCL 2.0 */
#endif

/* A color is four doubles, which hold any float, int or uint. */
enum kind { KIND_FLOAT, KIND_INT, KIND_UINT };

enum kind kind_of(cl_image_format format);
size_t texel_size(cl_image_format format);
void decode_texel(cl_image_format format, const void *texel, double color[4]);
void encode_texel(cl_image_format format, const double color[4], void *texel);

/* To and from a float4, int4 or uint4. */
void color_to_words(enum kind kind, const double color[4], uint32_t words[4]);
double word_value(enum kind kind, uint32_t word);

struct picture {
    cl_image_format format;
    cl_mem_object_type type;
    size_t size[3]; /* layers last; 1 along unused axes */
    unsigned char *texels;
    cl_mem image;
};

struct sampling {
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
};

void sample_picture(const struct picture *picture, struct sampling sampling, const float at[3],
                    double color[4]);

/* With random, finite texels. */
struct picture new_picture(cl_image_format format, cl_mem_object_type type, size_t x, size_t y, size_t z);
size_t picture_bytes(const struct picture *picture);
void expect_picture(const struct picture *picture); /* the image holds just these texels */
void free_picture(struct picture *picture);

uint32_t random_word(void);
void random_color(enum kind kind, double color[4]); /* often out of range */

cl_uint all_formats(cl_image_format formats[256]);
