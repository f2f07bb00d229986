/* The files of this folder, embedded at build time. */
#pragma once

typedef struct {
    const char *name;
    const char *opencl; /* NULL for a module written in PTX */
    const char *ptx;
} KernelModule;

/* Ends with an empty entry. */
extern const KernelModule kernel_modules[];
/* prelude.h, which precedes every OpenCL module. */
extern const char *const kernel_prelude;
