#include "source/tune/nvrtc_headers.h"

#include "base/alloc.h"

/* The 64-bit types are spelled as libcu++ spells them, so that both may be included. */
static const char integers[] = "#pragma once\n"
                               "typedef signed char int8_t; typedef unsigned char uint8_t;\n"
                               "typedef short int16_t; typedef unsigned short uint16_t;\n"
                               "typedef int int32_t; typedef unsigned uint32_t;\n"
                               "typedef long long int64_t; typedef unsigned long long uint64_t;\n"
                               "typedef int64_t intptr_t; typedef uint64_t uintptr_t;\n"
                               "#include <limits.h>\n"
                               "#define INT32_MAX INT_MAX\n"
                               "#define INT32_MIN INT_MIN\n"
                               "#define UINT32_MAX UINT_MAX\n";

static const char std_integers[] =
    "#include <stdint.h>\n"
    "namespace std { using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t;\n"
    "using ::int32_t; using ::uint32_t; using ::int64_t; using ::uint64_t; using ::uintptr_t; }\n";

static const char integer_limits[] = "#ifndef INT_MAX\n"
                                     "#define INT_MAX 0x7fffffff\n"
                                     "#define INT_MIN (-INT_MAX - 1)\n"
                                     "#define UINT_MAX 0xffffffffU\n"
                                     "#endif\n";

static const char float_limits[] = "#ifndef FLT_MAX\n"
                                   "#define FLT_MAX 0x1.fffffep127f\n"
                                   "#define FLT_MIN 0x1p-126f\n"
                                   "#define FLT_EPSILON 0x1p-23f\n"
                                   "#define DBL_MAX 0x1.fffffffffffffp1023\n"
                                   "#define DBL_MIN 0x1p-1022\n"
                                   "#define DBL_EPSILON 0x1p-52\n"
                                   "#endif\n";

static const char mathematics[] = "#ifndef INFINITY\n"
                                  "#define INFINITY __int_as_float(0x7f800000)\n"
                                  "#define NAN __int_as_float(0x7fffffff)\n"
                                  "#endif\n"
                                  "#define M_PI 3.14159265358979323846\n";

static const struct {
    const char *name, *content;
} headers[] = {
    {"stdint.h", integers},
    {"cstdint", std_integers},
    {"limits.h", integer_limits},
    {"climits", integer_limits},
    {"float.h", float_limits},
    {"cfloat", float_limits},
    {"math.h", mathematics},
    {"cmath", mathematics},
    {"assert.h", ""},
    {"cassert", ""},
    {"stddef.h", ""},
    {"cstddef", ""},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"stdlib.h", ""},
    {"cstdlib", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
};

HostHeaders host_headers(void)
{
    static const char *names[COUNT_OF(headers)], *contents[COUNT_OF(headers)];
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        names[i] = headers[i].name;
        contents[i] = headers[i].content;
    }
    return (HostHeaders){COUNT_OF(headers), names, contents};
}
