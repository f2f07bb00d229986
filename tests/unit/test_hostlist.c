#include "base/hostlist.h"
#include "support/unit.h"

static void expect(const char *names, const char *expected)
{
    AUTO_STRINGS Strings hosts = strings_split(names, " ");
    AUTO_FREE char *list = hostlist_compress(&hosts);
    assert_string_equal(list, expected);
}

TEST(numbers_become_ranges)
{
    expect("node03 node01 node02 node09 gpu7", "gpu7,node[01-03,09]");
    expect("n1 n1 n2", "n[1-2]");
    expect("r1n1 r1n2 r2n1", "r1n[1-2],r2n1");
}

TEST(a_range_keeps_its_padding)
{
    expect("n9 n10 n11", "n[9-11]");
    expect("n09 n10", "n[09-10]");
    expect("n9 n010", "n[9,010]");
    expect("n1 n02", "n[1,02]");
}

TEST(other_names_stay_whole)
{
    expect("b a1.example.org a2.example.org", "a1.example.org,a2.example.org,b");
    expect("node node1", "node,node1");
    expect("n12345678901234567890123 n12345678901234567890124",
           "n12345[678901234567890123-678901234567890124]");
}

TEST(a_long_list_is_cut_and_counted)
{
    AUTO_STRINGS Strings hosts = {0};
    for (int i = 0; i < 1000; i++)
        LIST_ADD(hosts, text_format("n%04d", 2 * i));
    AUTO_FREE char *list = hostlist_abridge(&hosts, 31);
    assert_string_equal(list, "n[0000,0002,0004] and 997 more");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_become_ranges),
        cmocka_unit_test(a_range_keeps_its_padding),
        cmocka_unit_test(other_names_stay_whole),
        cmocka_unit_test(a_long_list_is_cut_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
