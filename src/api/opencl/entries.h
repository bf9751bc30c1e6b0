/* The entries of the ICD dispatch table. Our function for clName is icdName, with the standard's prototype.
 * The names differ so that the loader's own clName can never stand in for ours. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

/* clang-format off */
#define ICD_ENTRIES(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetExtensionFunctionAddress) \
    X(GetExtensionFunctionAddressForPlatform) X(UnloadCompiler) X(UnloadPlatformCompiler) \
    X(GetDeviceIDs) X(GetDeviceInfo) X(RetainDevice) X(ReleaseDevice) X(GetDeviceAndHostTimer) \
    X(GetHostTimer) X(SetContextDestructorCallback) \
    X(CreateContext) X(CreateContextFromType) X(RetainContext) X(ReleaseContext) X(GetContextInfo) \
    X(CreateCommandQueue) X(CreateCommandQueueWithProperties) X(RetainCommandQueue) \
    X(ReleaseCommandQueue) X(GetCommandQueueInfo) X(Flush) X(Finish) \
    X(EnqueueMarker) X(EnqueueBarrier) X(EnqueueWaitForEvents) X(EnqueueMarkerWithWaitList) \
    X(EnqueueBarrierWithWaitList) \
    X(CreateUserEvent) X(SetUserEventStatus) X(SetEventCallback) X(WaitForEvents) X(RetainEvent) \
    X(ReleaseEvent) X(GetEventInfo) X(GetEventProfilingInfo) \
    X(CreateBuffer) X(CreateSubBuffer) X(RetainMemObject) X(ReleaseMemObject) X(GetMemObjectInfo) \
    X(SetMemObjectDestructorCallback) X(GetSupportedImageFormats) \
    X(CreateBufferWithProperties) X(SVMAlloc) X(SVMFree) X(EnqueueSVMFree) X(EnqueueSVMMemcpy) \
    X(EnqueueSVMMemFill) X(EnqueueSVMMap) X(EnqueueSVMUnmap) X(EnqueueSVMMigrateMem) \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) X(EnqueueReadBufferRect) \
    X(EnqueueWriteBufferRect) X(EnqueueCopyBufferRect) X(EnqueueFillBuffer) X(EnqueueMapBuffer) \
    X(EnqueueUnmapMemObject) X(EnqueueMigrateMemObjects) \
    X(CreateImage) X(CreateImage2D) X(CreateImage3D) X(CreateImageWithProperties) X(GetImageInfo) \
    X(EnqueueReadImage) X(EnqueueWriteImage) X(EnqueueCopyImage) X(EnqueueFillImage) X(EnqueueMapImage) \
    X(EnqueueCopyImageToBuffer) X(EnqueueCopyBufferToImage) \
    X(CreateSampler) X(CreateSamplerWithProperties) X(RetainSampler) X(ReleaseSampler) X(GetSamplerInfo) \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(RetainProgram) \
    X(ReleaseProgram) X(CompileProgram) X(LinkProgram) X(GetProgramInfo) X(GetProgramBuildInfo) \
    X(CreateKernel) X(CreateKernelsInProgram) X(RetainKernel) X(ReleaseKernel) X(SetKernelArg) \
    X(SetKernelArgSVMPointer) X(SetKernelExecInfo) X(CloneKernel) X(GetKernelSubGroupInfo) \
    X(EnqueueNativeKernel) \
    X(GetKernelInfo) X(GetKernelArgInfo) X(GetKernelWorkGroupInfo) X(EnqueueNDRangeKernel) X(EnqueueTask)

/* What we do not offer, among the calls that return an object: unsupported.c has one function for each. */
#define ICD_REFUSED_OBJECTS(X) \
    X(CreatePipe) \
    X(CreateProgramWithBuiltInKernels) X(CreateProgramWithIL) \
    X(CreateFromGLBuffer) X(CreateFromGLTexture) X(CreateFromGLTexture2D) X(CreateFromGLTexture3D) \
    X(CreateFromGLRenderbuffer) X(CreateEventFromGLsyncKHR) X(CreateFromEGLImageKHR) \
    X(CreateEventFromEGLSyncKHR)

/* And among those that return an error code, by that code. */
#define ICD_INVALID_OPERATIONS(X) \
    X(SetCommandQueueProperty) \
    X(SetDefaultDeviceCommandQueue) X(SetProgramReleaseCallback) X(SetProgramSpecializationConstant) \
    X(CreateSubDevicesEXT) X(RetainDeviceEXT) X(ReleaseDeviceEXT) \
    X(GetGLObjectInfo) X(GetGLTextureInfo) X(GetGLContextInfoKHR) X(EnqueueAcquireGLObjects) \
    X(EnqueueReleaseGLObjects) X(EnqueueAcquireEGLObjectsKHR) X(EnqueueReleaseEGLObjectsKHR)
#define ICD_INVALID_VALUES(X) X(CreateSubDevices)
#define ICD_INVALID_MEM_OBJECTS(X) X(GetPipeInfo)

/* Direct3D sharing, whose entries have no prototype outside Windows. */
#define ICD_WINDOWS_ONLY(X) \
    X(GetDeviceIDsFromD3D10KHR) X(CreateFromD3D10BufferKHR) X(CreateFromD3D10Texture2DKHR) \
    X(CreateFromD3D10Texture3DKHR) X(EnqueueAcquireD3D10ObjectsKHR) X(EnqueueReleaseD3D10ObjectsKHR) \
    X(GetDeviceIDsFromD3D11KHR) X(CreateFromD3D11BufferKHR) X(CreateFromD3D11Texture2DKHR) \
    X(CreateFromD3D11Texture3DKHR) X(EnqueueAcquireD3D11ObjectsKHR) X(EnqueueReleaseD3D11ObjectsKHR) \
    X(GetDeviceIDsFromDX9MediaAdapterKHR) X(CreateFromDX9MediaSurfaceKHR) \
    X(EnqueueAcquireDX9MediaSurfacesKHR) X(EnqueueReleaseDX9MediaSurfacesKHR)
/* clang-format on */

extern const cl_icd_dispatch icd_dispatch;

#define X(name) __typeof__(*icd_dispatch.cl##name) icd##name;
ICD_ENTRIES(X)
ICD_REFUSED_OBJECTS(X)
#undef X
