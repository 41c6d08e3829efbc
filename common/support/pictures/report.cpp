#include "common/support/pictures/report.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "common/support/pictures/svg.hpp"
#include "common/support/strings.hpp"

namespace pop {
namespace {

constexpr const char* head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.15rem; margin: 2.5rem 0 0.25rem; }
p { margin: 0 0 0.75rem; }
svg { max-width: 100%; height: auto; border-radius: 6px; }
pre { font-size: 12px; overflow-x: auto; padding: 1rem; border-radius: 6px; background: #8881; }
</style>
)";

// Pictures and reports are passed on, so they do not tell of this machine's folders. A word that
// begins with some, as /home/ann/texts/a.txt does, becomes …/a.txt.
std::string without_folders(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const unsigned char before = at > 0 ? text[at - 1] : ' ';
    if (std::isalnum(before) || before >= 0x80 || before == '/' || before == '<') continue;
    if (text[at] != '/' && text.compare(at, 3, "../") != 0) continue;
    size_t end = at;
    std::error_code absent;
    for (size_t next; (next = text.find('/', end + 1)) != text.npos; end = next) {
      if (next == end + 1 || !std::filesystem::is_directory(text.substr(at, next - at), absent))
        break;
    }
    if (end > at) text.replace(at, end - at, "…");
  }
  return text;
}

// A picture's first tag without its sizes, which is the same whatever the run.
std::string opening_of(std::string_view svg) {
  std::string tag(svg.substr(0, svg.find('>')));
  const auto in_number = [](char c) { return c == '.' || (c >= '0' && c <= '9'); };
  tag.erase(std::remove_if(tag.begin(), tag.end(), in_number), tag.end());
  return tag;
}

}  // namespace

void expect_room_for_report(const std::string& path, const Paths& inputs) {
  const std::string_view page = head, opening = page.substr(0, page.find("body"));
  expect_replaceable(path, inputs, "a report",
                     [&](std::string_view start) { return starts_with(start, opening); });
}

void write_report(const std::string& path, const std::string& title,
                  const std::vector<Figure>& figures, const std::string& text) {
  using svg::escape;
  std::string page =
      concat(head, "<title>", escape(title), "</title>\n<h1>", escape(title), "</h1>\n");
  for (const Figure& figure : figures) {
    page += concat("<h2>", escape(without_folders(figure.title)), "</h2>\n<p>",
                   escape(without_folders(figure.caption)), "</p>\n", without_folders(figure.svg));
  }
  page += concat("<h2>What the run printed</h2>\n<pre>", escape(without_folders(text)), "</pre>\n");
  write_file(path, page);
}

void write_figures(const std::string& folder, const std::vector<Figure>& figures,
                   const Paths& inputs) {
  NewFolder out(folder);
  Paths names;
  for (const Figure& figure : figures) {
    const std::string& name = names.emplace_back(figure.id + ".svg");
    expect_replaceable(
        concat(folder, '/', name), inputs, "a picture of ours",
        [&](std::string_view start) { return opening_of(start) == opening_of(figure.svg); });
    write_file(concat(out.draft(), '/', name), without_folders(figure.svg));
  }
  out.will_replace(names, inputs);
  out.commit();
}

}  // namespace pop
