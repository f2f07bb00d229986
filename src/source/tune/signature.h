/* The kernels of a file as their compiler declared them, and whether a call fits one. */
#pragma once

#include "source/tune/spec.h"

typedef enum {
    PARAMETER_VALUE,
    PARAMETER_POINTER,
    PARAMETER_EITHER, /* plain PTX gives pointers and 64-bit integers one type */
    PARAMETER_LOCAL,  /* an OpenCL pointer to local memory */
    PARAMETER_OPAQUE, /* an image or a sampler */
} ParameterKind;

typedef struct {
    char *spelling; /* "float const*" */
    ParameterKind kind;
    const ValueType *type; /* of the value, or of what it points to; NULL if not known */
    unsigned size;         /* of a value; 0 if not known */
    bool read_only;
} Parameter;

typedef struct {
    char *symbol; /* as the driver knows it */
    char *name;   /* as the source has it: "math::scale<float>" */
    LIST(Parameter) parameters;
    bool shared_is_parameter; /* OpenCL passes it as one, CUDA with the launch */
    bool needs_shared;        /* it uses `extern __shared__` */
} Signature;
typedef LIST(Signature) Signatures;

/* Refines a parameter by its type in C++ or OpenCL C. */
void parameter_spell(Parameter *parameter, const char *spelling);
/* Takes the parameters' types from a demangled C++ declaration, which has them in its last pair
 * of parentheses, if there are as many. */
void signature_spell(Signature *signature, const char *declaration);
/* Sets the name from the symbol, and the types too if the symbol is C++'s. */
void signature_demangle(Signature *signature);
/* "scale(float*, int)" */
char *signature_describe(const Signature *signature);

/* By symbol, by name with or without its namespaces, or by name and parameters. The error lists
 * the kernels that there are. */
const Signature *signatures_find(const Signatures *signatures, const char *wanted, Error *error);
/* `texts` are the specs as the user wrote them. */
bool signature_accepts(const Signature *signature, const Specs *specs, const Strings *texts,
                       Error *error);
void signature_clear(Signature *signature);
void signatures_clear(Signatures *signatures);

/* The kernels of a cl_program that was built with -cl-kernel-arg-info. For workers only. */
bool opencl_signatures(void *program, Signatures *signatures, Error *error);
