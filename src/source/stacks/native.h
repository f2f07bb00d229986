/* Names the return addresses of a native stack, from the binaries that a process has mapped and
 * their local debug information. For one thread at a time. */
#pragma once

#include "source/timeline/names.h"

#include <sys/types.h>

typedef struct NativeStacks NativeStacks;

NativeStacks *native_stacks_new(Names *names);
void native_stacks_free(NativeStacks *stacks);
/* Notes what the process has mapped, so that its addresses can be named after it has exited. Call
 * it when a process starts CUDA; what it maps later is noted when an address first falls there. */
void native_stacks_meet(NativeStacks *stacks, pid_t pid);
/* `addresses` are return addresses, the innermost first. An inlined call gets a frame of its own.
 * NULL if none of them lies in a known binary. */
const Stack *native_stack(NativeStacks *stacks, pid_t pid, const uint64_t *addresses, size_t count);
/* Call it once no more of the process's stacks will come. */
void native_stacks_forget(NativeStacks *stacks, pid_t pid);
