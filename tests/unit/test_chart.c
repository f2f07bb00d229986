#include "render/text/chart.h"
#include "support/unit.h"

#include <string.h>

static char *drawn(const Chart *chart)
{
    Page page = {0};
    page_chart(&page, chart);
    AUTO_STRINGS Strings lines = strings_split(text_view(&page.text), "\n");
    FOR_EACH(line, lines)
        assert_in_range(strlen(line), 0, PAGE_WIDTH);
    return text_take(&page.text);
}

TEST(points_marks_and_labels_are_where_they_belong)
{
    static const Point points[] = {{1024, 0}, {1 << 20, 100}, {1 << 15, 50}};
    static const double marks[] = {1 << 15, 1e12};
    AUTO_FREE char *text = drawn(&(Chart){"ns", "B", .log_x = true, .rows = 3,
                                          .series = {{NULL, points, COUNT_OF(points)}},
                                          .marks = marks, .mark_count = COUNT_OF(marks)});
    AUTO_STRINGS Strings lines = strings_split(text, "\n");
    const char *top = lines.items[1], *middle = lines.items[2], *bottom = lines.items[3];
    const char *axis = lines.items[4];
    assert_mentions(top, "100 |");
    assert_mentions(bottom, "0 |*");
    assert_int_equal(strchr(top, '*') - top, strlen(axis) - 1);
    assert_int_equal(strchr(middle, '*') - middle, strchr(axis, '^') - axis);
    assert_ptr_equal(strchr(axis, '^'), strrchr(axis, '^'));
    assert_mentions(lines.items[5], "1 KiB");
    assert_mentions(lines.items[5], "1 MiB");
}

TEST(several_series_get_a_legend)
{
    static const Point low[] = {{32, 1}, {64, 2}}, high[] = {{32, 8}, {64, 9}};
    AUTO_FREE char *text =
        drawn(&(Chart){"GB/s", "threads", .series = {{"low", low, 2}, {0}, {"high", high, 2}}});
    assert_mentions(text, "* low   + high");
    assert_mentions(text, "threads\n");
}

TEST(odd_points_are_drawn_or_left_out)
{
    static const Point one[] = {{3, 5}}, unusable[] = {{NAN, 1}, {1, -1}, {1e300, 1}, {0, 1}};
    static const Point far_apart[] = {{1e-29, 1e29}, {1e29, 1e-29}};
    for (int logarithmic = 0; logarithmic < 2; logarithmic++) {
        Chart chart = {.log_x = logarithmic, .log_y = logarithmic, .series = {{NULL, one, 1}}};
        AUTO_FREE char *single = drawn(&chart);
        assert_mentions(single, "*");
        chart.series[0] = (Series){NULL, far_apart, 2};
        AUTO_FREE char *wide = drawn(&chart);
        assert_mentions(wide, "*");
    }
    AUTO_FREE char *none = drawn(&(Chart){.log_x = true, .series = {{NULL, unusable, 4}}});
    assert_string_equal(none, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_marks_and_labels_are_where_they_belong),
        cmocka_unit_test(several_series_get_a_legend),
        cmocka_unit_test(odd_points_are_drawn_or_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
