/* The CUDA driver API, declared here so that no toolkit is needed to build. */
#pragma once

#include "device/cuda_functions.h"
#include "device/trouble.h"

typedef unsigned CUresult, CUdevice_attribute, CUfunction_attribute, CUjit_option,
    CUstreamCaptureMode;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct {
    char bytes[16];
} CUuuid;
typedef struct {
    char reserved[64];
} CUipcMemHandle;

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define DECLARE(member, symbol, older, required, parameters) CUresult(*member) parameters;
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
} CudaApi;

/* Valid after cuda_start. Members that are not required may be NULL. */
extern CudaApi cuda;

/* Loads and initialises the driver, once. */
bool cuda_start(Trouble *trouble);
/* Whether cuda_start failed because the driver shows this process no GPU. */
bool cuda_sees_no_gpu(void);
/* True for success; otherwise says in words what went wrong while `doing` ("copy to the GPU"). */
bool cuda_check(Trouble *trouble, CUresult result, const char *doing);
