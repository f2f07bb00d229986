/* What a PTX module says about its kernels. */
#pragma once

#include "source/tune/signature.h"

/* Turns comments into spaces, keeping the lines. The driver refuses a module with anything but
 * ASCII in it, even in a comment. */
void ptx_blank_comments(char *ptx);
/* For a module without comments. */
Signatures ptx_signatures(const char *ptx);
