#pragma once

#include "source/tune/signature.h"

/* The kernels of a cl_program that was built with -cl-kernel-arg-info. For workers only. */
bool opencl_signatures(void *program, Signatures *signatures, Error *error);
