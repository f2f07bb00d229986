#include "hardware/occupancy.h"
#include "support/unit.h"

static Facts *card(int major, int threads, int blocks, int shared_kib)
{
    return json_pack(
        "{sisisisisisisi}", fact_catalog[FACT_CC_MAJOR].name, major,
        fact_catalog[FACT_WARP_SIZE].name, 32, fact_catalog[FACT_MAX_BLOCK_THREADS].name, 1024,
        fact_catalog[FACT_MAX_SM_THREADS].name, threads, fact_catalog[FACT_MAX_SM_BLOCKS].name,
        blocks, fact_catalog[FACT_SM_REGISTERS].name, 65536,
        fact_catalog[FACT_SM_SHARED_BYTES].name, shared_kib * 1024);
}

static void expect(Occupancy found, int blocks, int warps, OccupancyLimit limit)
{
    assert_int_equal(found.blocks, blocks);
    assert_int_equal(found.warps, warps);
    assert_string_equal(occupancy_limit_name(found.limit), occupancy_limit_name(limit));
}

TEST(each_resource_can_be_the_limit)
{
    json_auto_t *hopper = card(9, 2048, 32, 228);
    expect(occupancy_of(hopper, 32, 16, 0), 32, 32, OCCUPANCY_BLOCKS);
    expect(occupancy_of(hopper, 64, 32, 0), 32, 64, OCCUPANCY_THREADS);
    expect(occupancy_of(hopper, 700, -1, -1), 2, 44, OCCUPANCY_THREADS);
    expect(occupancy_of(hopper, 256, 33, 0), 6, 48, OCCUPANCY_REGISTERS);
    expect(occupancy_of(hopper, 128, 32, 48 * 1024), 4, 16, OCCUPANCY_SHARED_MEMORY);
    assert_near(occupancy_of(hopper, 32, 16, 0).share, 0.5, 0);
}

TEST(shared_memory_is_reserved_from_ampere_on)
{
    json_auto_t *volta = card(7, 2048, 32, 96), *ampere = card(8, 2048, 32, 96);
    assert_int_equal(occupancy_of(volta, 128, 32, 32 * 1024).blocks, 3);
    assert_int_equal(occupancy_of(ampere, 128, 32, 32 * 1024).blocks, 2);
}

TEST(a_block_that_does_not_fit_has_no_residents)
{
    json_auto_t *hopper = card(9, 2048, 32, 228);
    expect(occupancy_of(hopper, 1024, 128, 0), 0, 0, OCCUPANCY_REGISTERS);
    expect(occupancy_of(hopper, 2048, 16, 0), 0, 0, OCCUPANCY_THREADS);
}

TEST(without_facts_nothing_is_claimed)
{
    expect(occupancy_of(NULL, 128, 32, 0), 0, 0, OCCUPANCY_UNKNOWN);
    assert_false(known(occupancy_of(NULL, 128, 32, 0).share));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_resource_can_be_the_limit),
        cmocka_unit_test(shared_memory_is_reserved_from_ampere_on),
        cmocka_unit_test(a_block_that_does_not_fit_has_no_residents),
        cmocka_unit_test(without_facts_nothing_is_claimed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
