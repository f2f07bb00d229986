#include "render/text/draw.h"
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
    AUTO_CHART Chart chart = {.y_unit = "ns", .x_unit = "B", .log_x = true, .rows = 3};
    chart_add_series(&chart, NULL, SERIES_JOINED, points, COUNT_OF(points));
    chart_add_mark(&chart, 1 << 15, NULL);
    chart_add_mark(&chart, 1e12, NULL);
    AUTO_FREE char *text = drawn(&chart);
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
    AUTO_CHART Chart chart = {.y_unit = "GB/s", .x_unit = "threads"};
    chart_add_series(&chart, "low", SERIES_JOINED, low, 2);
    chart_add_series(&chart, "empty", SERIES_JOINED, NULL, 0);
    chart_add_series(&chart, "high", SERIES_JOINED, high, 2);
    AUTO_FREE char *text = drawn(&chart);
    assert_mentions(text, "* low   o high");
    assert_mentions(text, "threads\n");
}

static char *drawn_alone(const Point *points, size_t count, bool logarithmic)
{
    AUTO_CHART Chart chart = {.log_x = logarithmic, .log_y = logarithmic};
    chart_add_series(&chart, NULL, SERIES_JOINED, points, count);
    return drawn(&chart);
}

TEST(odd_points_are_drawn_or_left_out)
{
    static const Point one[] = {{3, 5}}, unusable[] = {{NAN, 1}, {1, -1}, {1e300, 1}, {0, 1}};
    static const Point far_apart[] = {{1e-29, 1e29}, {1e29, 1e-29}};
    for (int logarithmic = 0; logarithmic < 2; logarithmic++) {
        AUTO_FREE char *single = drawn_alone(one, 1, logarithmic);
        assert_mentions(single, "*");
        AUTO_FREE char *wide = drawn_alone(far_apart, 2, logarithmic);
        assert_mentions(wide, "*");
    }
    AUTO_FREE char *none = drawn_alone(unusable, 4, true);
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
