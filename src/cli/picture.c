#include "cli/array.h"

#include <png.h>
#include <stdlib.h>

bool array_is_picture(const struct array *array)
{
    const uint64_t *shape = array->shape;
    return array->dtype == dtype_of('u', 1) &&
           (array->rank == 2 || (array->rank == 3 && (shape[2] == 3 || shape[2] == 4))) && shape[0] &&
           shape[1];
}

const char *picture_write(const struct array *array, const void *pixels, struct text *out)
{
    size_t pixel_bytes;
    if (array->shape[0] > PNG_USER_HEIGHT_MAX || array->shape[1] > PNG_USER_WIDTH_MAX ||
        !array_size(array, &pixel_bytes) || pixel_bytes > INT32_MAX)
        return "it is too large for a PNG file";
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .height = (uint32_t)array->shape[0],
        .width = (uint32_t)array->shape[1],
        .format = array->rank == 2       ? PNG_FORMAT_GRAY
                  : array->shape[2] == 3 ? PNG_FORMAT_RGB
                                         : PNG_FORMAT_RGBA,
        .flags = PNG_IMAGE_FLAG_FAST,
    };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *file = malloc(size);
    bool is_written = file && png_image_write_to_memory(&image, file, &size, 0, pixels, 0, NULL);
    if (is_written)
        text_append(out, file, size);
    free(file);
    return is_written ? NULL : "out of memory";
}
