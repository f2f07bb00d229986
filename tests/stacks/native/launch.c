/* Has the functions that nvcc puts between a launch and CUDA's runtime. */

void driver_start(void);
void cudaLaunchKernel(void);
void stub(void) __asm__("__device_stub__Z5scalev");
void scale(void);
void step(void);

static volatile int calls;

/* When optimized, it jumps to the stub and leaves no frame. */
__attribute__((noinline)) void scale(void)
{
    stub();
}

__attribute__((noinline)) void step(void)
{
    scale(); /* the launch */
    calls++;
}

int main(void)
{
    driver_start();
    step();
    return 0;
}

#line 1 "/tmp/tmpxft_0-6_launch.cudafe1.stub.c"
__attribute__((noinline)) void stub(void)
{
    cudaLaunchKernel();
    calls++;
}
