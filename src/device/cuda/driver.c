#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <string.h>

struct cuda_api cu;

const char *cuda_error_text(cu_result result)
{
    const char *text = NULL;
    return cu.error_text(result, &text) == CU_OK && text ? text : "an unknown error";
}

/* The library stays loaded whatever happens, since it may have started threads. */
bool cuda_load_driver(struct text *why)
{
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {
#define X(field, symbol, ...) {#symbol, offsetof(struct cuda_api, field)},
        CUDA_FUNCTIONS(X)
#undef X
    };
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        text_puts(why, dlerror());
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function) {
            text_printf(why, "libcuda.so.1 is too old: it lacks %s", symbols[i].name);
            return false;
        }
        memcpy((char *)&cu + symbols[i].offset, (const void *)&function, sizeof function);
    }
    cu_result result = cu.init(0);
    if (result)
        text_printf(why, "the driver does not start: %s", cuda_error_text(result));
    return !result;
}
