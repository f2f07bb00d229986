/* Stands in for a GPU's driver: each call prints its stack, in the way that name_stacks reads. */
#include <execinfo.h>
#include <stdio.h>

void driver_start(void);
void driver_call(void);

static void end_line(const char *text)
{
    puts(text);
    fflush(stdout);
    getchar();
}

void driver_start(void)
{
    end_line("ready");
}

void driver_call(void)
{
    void *addresses[64];
    int count = backtrace(addresses, 64);
    for (int i = 0; i < count; i++)
        printf("%p ", addresses[i]);
    end_line("");
}
