/* With an argument, it loads that build of itself as a plug-in, and works there. */
#include <dlfcn.h>

void driver_start(void);
void driver_call(void);
void work(void);

static volatile int calls;

static inline __attribute__((always_inline)) void fetch(void)
{
    driver_call(); /* the call */
    calls++;
}

__attribute__((noinline)) void work(void)
{
    fetch(); /* the inlining */
    calls++;
}

int main(int count, char **words)
{
    driver_start();
    void (*chosen)(void) = work;
    if (count > 1)
        chosen = (void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "work");
    chosen(); /* the work */
    return 0;
}
