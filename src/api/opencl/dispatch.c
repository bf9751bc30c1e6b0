/* The dispatch table, and the three symbols through which an ICD loader finds it. */
#include "api/opencl/entries.h"
#include "base/util.h"

#include <string.h>

/* A refusal reads no argument, and callers clean up their own, so one function serves every prototype. */
#define REFUSAL(function, code)  \
    static cl_int function(void) \
    {                            \
        return code;             \
    }
REFUSAL(invalid_operation, CL_INVALID_OPERATION)
REFUSAL(invalid_value, CL_INVALID_VALUE)
REFUSAL(invalid_mem_object, CL_INVALID_MEM_OBJECT)

#define OURS(name) .cl##name = icd##name,
#define INVALID_OPERATION(name) .cl##name = (void *)invalid_operation,
#define INVALID_VALUE(name) .cl##name = (void *)invalid_value,
#define INVALID_MEM_OBJECT(name) .cl##name = (void *)invalid_mem_object,

/* clang-format off */
const cl_icd_dispatch icd_dispatch = {
    ICD_ENTRIES(OURS)
    .clGetKernelSubGroupInfoKHR = icdGetKernelSubGroupInfo,
    ICD_REFUSED_OBJECTS(OURS)
    ICD_INVALID_OPERATIONS(INVALID_OPERATION)
    ICD_INVALID_VALUES(INVALID_VALUE)
    ICD_INVALID_MEM_OBJECTS(INVALID_MEM_OBJECT)
    ICD_WINDOWS_ONLY(INVALID_OPERATION)
};
/* clang-format on */

void *icdGetExtensionFunctionAddress(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", (void *)icdGetPlatformIDs},
        {"clGetKernelSubGroupInfoKHR", (void *)icdGetKernelSubGroupInfo},
    };
    for (size_t i = 0; name && i < COUNT_OF(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}

void *icdGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform ? icdGetExtensionFunctionAddress(name) : NULL;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return icdGetExtensionFunctionAddress(func_name);
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    return icdGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret)
{
    return icdGetPlatformInfo(platform, param_name, param_value_size, param_value, param_value_size_ret);
}
