#include "common/support/cli/lesson.hpp"

#include <cmath>

#include "common/support/cli/table.hpp"
#include "common/support/pictures/svg.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

TEST_CASE("a lesson fails when a path disagrees with the reference") {
  for (const float tuned_result : {1.0f, 1.001f, NAN}) {
    Lesson lesson("test", {}, {}, nullptr);
    lesson.check("one number", 1, [&](Context& context) {
      return std::vector<float>{context.fast() ? tuned_result : 1};
    });
    CHECK(lesson.failed() == (tuned_result != 1));
  }
}

TEST_CASE("the table of versions falls back when a tuned one declines") {
  using Code = int(Context&, int);
  const Versions<Code> versions{"test",
                                {{"plain", Path::cpu_plain, [](Context&, int) { return 1; }},
                                 {"even only", Path::cpu_fast, [](Context&, int) { return 2; },
                                  [](const Context&, int n) { return n % 2 == 0; }},
                                 {"not built", Path::cpu_fast, nullptr}}};
  Context plain, fast({Device::cpu, Kernels::fast});
  CHECK(versions.pick(plain, 4).code(plain, 4) == 1);
  CHECK(versions.pick(fast, 4).code(fast, 4) == 2);
  CHECK(versions.pick(fast, 5).code(fast, 5) == 1);
}

TEST_CASE("a table aligns numbers right and words left, by characters") {
  const auto lines = lay_out_table({{"word", "n", "unused"}, {"été", "100"}, {"a", "2"}});
  CHECK(lines == std::vector<std::string>{"  word    n", "  été   100", "  a       2"});
}

TEST_CASE("text stays text in every picture") {
  const std::string hostile = "<script>&\"\x01\xff";
  CHECK(svg::escape(hostile + "é") == "&#60;script&#62;&#38;&#34;\uFFFD\uFFFDé");
  const Axis axis{hostile, false, {hostile}};
  for (const std::string& picture :
       {plot(axis, axis, {{hostile, {1}, {2}, Line::dots, {hostile}}}),
        bar_chart(axis, {hostile}, {1}), heat_maps(axis, axis, hostile, {{hostile, 1, 1, {1}}})}) {
    CHECK(picture.find("&#60;script") != std::string::npos);
    CHECK(picture.find("<script") == std::string::npos);
  }
}

TEST_CASE("a plot leaves out what its axes cannot show") {
  const std::string picture = plot({"x", true}, {"y"}, {{"", {0, 1, 10, 100}, {1, NAN, 3, 3}}});
  CHECK(picture.find("nan") == std::string::npos);
  CHECK(picture.find("inf") == std::string::npos);
}

TEST_CASE("an --n that the host has no memory for is refused, with the most that fits") {
  Lesson lesson("test", {}, {}, nullptr);
  const int64_t two_fifths = lesson.reference().free_bytes() * 2 / 5;
  CHECK_NOTHROW(lesson.expect_room(2, two_fifths));
  CHECK_THROWS_WITH_AS(lesson.expect_room(3, two_fifths), doctest::Contains("Take at most 2"),
                       InputError);
}

TEST_CASE("a job that beats every measurement of its limit gets no share of it") {
  Context context({Device::cpu, Kernels::fast});
  const Work work{1e6};
  const double at_the_limit = 1e3 * work.bytes / bytes_per_second_limit(context, work.bytes);
  CHECK(share_of_limit(context, work, {2 * at_the_limit}) == doctest::Approx(0.5));
  CHECK(share_of_limit(context, work, {at_the_limit / 100}) == 0);
}
