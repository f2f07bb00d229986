/* Stand-ins for the host's headers that kernel files include out of habit. NVRTC cannot read the
 * real ones, and has their functions built in. */
#pragma once

typedef struct {
    int count;
    const char *const *names, *const *contents;
} HostHeaders;

HostHeaders host_headers(void);
