/* The data that the studies work on. data_word in source/probe/studies/common.c gives the same. */
kernel void k_data(global uint *words, uint count, uint salt)
{
    uint index = get_global_id(0);
    uint mixed = (index + salt * 0x9e3779b9U) * 0x2c1b3c6dU;
    mixed = (mixed ^ mixed >> 15) * 0x297a2d39U;
    if (index < count)
        words[index] = 0x3f000000U | mixed >> 9;
}
