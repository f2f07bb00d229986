/* The driver API functions that gpuwhy calls: F(member, symbol, older symbol, required,
 * parameters). The symbols are the versioned names that cuda.h's macros stand for. */
#pragma once

/* clang-format off */
#define CUDA_FUNCTIONS(F) \
    F(init, cuInit, NULL, true, (unsigned)) \
    F(driver_version, cuDriverGetVersion, NULL, true, (int *)) \
    F(error_string, cuGetErrorString, NULL, true, (CUresult, const char **)) \
    F(device_count, cuDeviceGetCount, NULL, true, (int *)) \
    F(device_get, cuDeviceGet, NULL, true, (CUdevice *, int)) \
    F(device_name, cuDeviceGetName, NULL, true, (char *, int, CUdevice)) \
    F(device_uuid, cuDeviceGetUuid_v2, "cuDeviceGetUuid", false, (CUuuid *, CUdevice)) \
    F(device_bus_id, cuDeviceGetPCIBusId, NULL, true, (char *, int, CUdevice)) \
    F(device_memory, cuDeviceTotalMem_v2, NULL, true, (size_t *, CUdevice)) \
    F(device_attribute, cuDeviceGetAttribute, NULL, true, (int *, CUdevice_attribute, CUdevice)) \
    F(context_retain, cuDevicePrimaryCtxRetain, NULL, true, (CUcontext *, CUdevice)) \
    F(context_release, cuDevicePrimaryCtxRelease_v2, "cuDevicePrimaryCtxRelease", true, (CUdevice)) \
    F(context_set, cuCtxSetCurrent, NULL, true, (CUcontext)) \
    F(memory_info, cuMemGetInfo_v2, NULL, true, (size_t *, size_t *)) \
    F(allocate, cuMemAlloc_v2, NULL, true, (CUdeviceptr *, size_t)) \
    F(release, cuMemFree_v2, NULL, true, (CUdeviceptr)) \
    F(host_allocate, cuMemHostAlloc, NULL, true, (void **, size_t, unsigned)) \
    F(host_release, cuMemFreeHost, NULL, true, (void *)) \
    F(host_register, cuMemHostRegister_v2, NULL, false, (void *, size_t, unsigned)) \
    F(host_unregister, cuMemHostUnregister, NULL, false, (void *)) \
    F(host_pointer, cuMemHostGetDevicePointer_v2, NULL, true, (CUdeviceptr *, void *, unsigned)) \
    F(upload, cuMemcpyHtoDAsync_v2, NULL, true, (CUdeviceptr, const void *, size_t, CUstream)) \
    F(download, cuMemcpyDtoHAsync_v2, NULL, true, (void *, CUdeviceptr, size_t, CUstream)) \
    F(module_load, cuModuleLoadDataEx, NULL, true, \
      (CUmodule *, const void *, unsigned, CUjit_option *, void **)) \
    F(module_function, cuModuleGetFunction, NULL, true, (CUfunction *, CUmodule, const char *)) \
    F(function_attribute, cuFuncGetAttribute, NULL, true, \
      (int *, CUfunction_attribute, CUfunction)) \
    F(function_set_attribute, cuFuncSetAttribute, NULL, false, \
      (CUfunction, CUfunction_attribute, int)) \
    F(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, NULL, true, \
      (int *, CUfunction, int, size_t)) \
    F(launch, cuLaunchKernel, NULL, true, \
      (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
       void **, void **)) \
    F(stream_create, cuStreamCreate, NULL, true, (CUstream *, unsigned)) \
    F(stream_wait, cuStreamSynchronize, NULL, true, (CUstream)) \
    F(event_create, cuEventCreate, NULL, true, (CUevent *, unsigned)) \
    F(event_record, cuEventRecord, NULL, true, (CUevent, CUstream)) \
    F(event_wait, cuEventSynchronize, NULL, true, (CUevent)) \
    F(event_elapsed, cuEventElapsedTime_v2, "cuEventElapsedTime", true, \
      (float *, CUevent, CUevent)) \
    F(capture_begin, cuStreamBeginCapture_v2, NULL, false, (CUstream, CUstreamCaptureMode)) \
    F(capture_end, cuStreamEndCapture, NULL, false, (CUstream, CUgraph *)) \
    F(graph_instantiate, cuGraphInstantiateWithFlags, NULL, false, \
      (CUgraphExec *, CUgraph, unsigned long long)) \
    F(graph_launch, cuGraphLaunch, NULL, false, (CUgraphExec, CUstream)) \
    F(graph_destroy, cuGraphDestroy, NULL, false, (CUgraph)) \
    F(graph_exec_destroy, cuGraphExecDestroy, NULL, false, (CUgraphExec)) \
    F(device_copy, cuMemcpyDtoDAsync_v2, NULL, false, \
      (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    F(can_access_peer, cuDeviceCanAccessPeer, NULL, false, (int *, CUdevice, CUdevice)) \
    F(ipc_export, cuIpcGetMemHandle, NULL, false, (CUipcMemHandle *, CUdeviceptr)) \
    F(ipc_open, cuIpcOpenMemHandle_v2, "cuIpcOpenMemHandle", false, \
      (CUdeviceptr *, CUipcMemHandle, unsigned)) \
    F(ipc_close, cuIpcCloseMemHandle, NULL, false, (CUdeviceptr))
/* clang-format on */
