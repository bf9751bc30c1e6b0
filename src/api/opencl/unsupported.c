/* Calls that would make an object of a kind that we do not offer. */
#include "api/opencl/object.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): the standard fixes the prototypes */

#define REFUSE(type, name, code, ...)          \
    type icd##name(__VA_ARGS__, cl_int *error) \
    {                                          \
        return refuse(error, code);            \
    }

/* clang-format off */
REFUSE(cl_mem, CreatePipe, CL_INVALID_OPERATION, cl_context context, cl_mem_flags flags, cl_uint packet_size,
       cl_uint packet_count, const cl_pipe_properties *properties)

REFUSE(cl_program, CreateProgramWithBuiltInKernels, CL_INVALID_VALUE, cl_context context, cl_uint device_count,
       const cl_device_id *devices, const char *names)
REFUSE(cl_program, CreateProgramWithIL, CL_INVALID_OPERATION, cl_context context, const void *il, size_t size)

REFUSE(cl_mem, CreateFromGLBuffer, CL_INVALID_CONTEXT, cl_context context, cl_mem_flags flags, cl_GLuint buffer)
REFUSE(cl_mem, CreateFromGLRenderbuffer, CL_INVALID_CONTEXT, cl_context context, cl_mem_flags flags,
       cl_GLuint buffer)
REFUSE(cl_mem, CreateFromGLTexture, CL_INVALID_CONTEXT, cl_context context, cl_mem_flags flags,
       cl_GLenum target, cl_GLint level, cl_GLuint texture)
REFUSE(cl_mem, CreateFromGLTexture2D, CL_INVALID_CONTEXT, cl_context context, cl_mem_flags flags,
       cl_GLenum target, cl_GLint level, cl_GLuint texture)
REFUSE(cl_mem, CreateFromGLTexture3D, CL_INVALID_CONTEXT, cl_context context, cl_mem_flags flags,
       cl_GLenum target, cl_GLint level, cl_GLuint texture)
REFUSE(cl_event, CreateEventFromGLsyncKHR, CL_INVALID_CONTEXT, cl_context context, cl_GLsync sync)
REFUSE(cl_mem, CreateFromEGLImageKHR, CL_INVALID_OPERATION, cl_context context, CLeglDisplayKHR display,
       CLeglImageKHR image, cl_mem_flags flags, const cl_egl_image_properties_khr *properties)
REFUSE(cl_event, CreateEventFromEGLSyncKHR, CL_INVALID_OPERATION, cl_context context, CLeglSyncKHR sync,
       CLeglDisplayKHR display)
/* clang-format on */

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
