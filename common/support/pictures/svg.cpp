#include "common/support/pictures/svg.hpp"

#include <algorithm>
#include <cmath>

#include "common/support/strings.hpp"
#include "common/support/utf8.hpp"

namespace pop::svg {
namespace {

std::string attribute(const char* name, const std::string& value) {
  return concat(" ", name, "=\"", value, "\"");
}
std::string attribute(const char* name, double value) { return attribute(name, fixed(value, 1)); }

// The length of the first character, or 0 if the bytes are not UTF-8 that XML allows.
size_t character_length(std::string_view text) {
  const auto [status, bytes, code] = utf8::first(text);
  const bool control = code < ' ' && code != '\n' && code != '\t';
  const bool excluded = control || code == 0xfffe || code == 0xffff;
  return status == utf8::Character::valid && !excluded ? bytes : 0;
}

}  // namespace

const char* colour(size_t series) {
  const char* colours[] = {"#2563eb", "#ea580c", "#059669", "#9333ea",
                           "#64748b", "#db2777", "#ca8a04", "#0891b2"};
  return colours[series % std::size(colours)];
}

std::string escape(const std::string& text) {
  std::string safe;
  for (size_t at = 0; at < text.size();) {
    const size_t length = character_length(std::string_view(text).substr(at));
    const char c = text[at];
    if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      safe += concat("&#", int{c}, ";");
    } else {
      safe += length > 0 ? text.substr(at, length) : "\uFFFD";
    }
    at += std::max<size_t>(length, 1);
  }
  return safe;
}

double text_width(const std::string& text) { return 0.58 * font_size * characters_in(text); }

void Sheet::line(double x1, double y1, double x2, double y2, const std::string& stroke) {
  body_ += concat("<line", attribute("x1", x1), attribute("y1", y1), attribute("x2", x2),
                  attribute("y2", y2), attribute("stroke", stroke), "/>\n");
}

void Sheet::box(double x, double y, double w, double h, const std::string& fill) {
  body_ += concat("<rect", attribute("x", x), attribute("y", y), attribute("width", w),
                  attribute("height", h), attribute("fill", fill), "/>\n");
}

void Sheet::dot(double x, double y, const std::string& fill) {
  body_ += concat("<circle r=\"3.5\"", attribute("cx", x), attribute("cy", y),
                  attribute("fill", fill), "/>\n");
}

void Sheet::path(const std::string& points, const std::string& stroke, bool dashed) {
  body_ += concat(R"(<polyline fill="none" stroke-width="2" stroke-linejoin="round")",
                  attribute("points", points), attribute("stroke", stroke),
                  dashed ? attribute("stroke-dasharray", "6 4") : "", "/>\n");
}

void Sheet::text(double x, double y, const std::string& text, const char* anchor, int degrees) {
  const std::string place = concat("translate(", fixed(x, 1), " ", fixed(y, 1), ")",
                                   degrees != 0 ? concat(" rotate(", degrees, ")") : "");
  body_ += concat("<text y=\"4.5\"", attribute("transform", place),
                  attribute("text-anchor", anchor), ">", escape(text), "</text>\n");
}

std::string Sheet::finish(double height) const {
  return concat("<svg xmlns=\"http://www.w3.org/2000/svg\"", attribute("width", width),
                attribute("height", height),
                attribute("viewBox", concat("0 0 ", width, " ", fixed(height, 1))),
                attribute("font-family", "Helvetica, Arial, sans-serif"),
                attribute("font-size", font_size), attribute("fill", ink), ">\n",
                "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", body_, "</svg>\n");
}

double round_step(double at_least) {
  const double power = std::pow(10, std::floor(std::log10(at_least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= at_least) return factor * power;
  }
  return 10 * power;
}

std::string tick_label(double value) {
  if (std::abs(value) >= 1e12) return significant(value);
  if (std::abs(value) >= 1e9) return significant(value / 1e9) + "G";
  if (std::abs(value) >= 1e6) return significant(value / 1e6) + "M";
  if (std::abs(value) >= 1e4) return significant(value / 1e3) + "k";
  return significant(value, 5);
}

Scale::Scale(const std::vector<double>& values, bool log, double from, double to)
    : log_(log), from_(from), to_(to) {
  std::vector<double> shown;
  for (const double value : values) {
    if (shows(value)) shown.push_back(log ? std::log10(value) : value);
  }
  if (!shown.empty()) {
    low_ = *std::min_element(shown.begin(), shown.end());
    high_ = *std::max_element(shown.begin(), shown.end());
  }
  const bool flat = high_ - low_ <= 1e-9 * std::abs(high_);
  const double margin = flat ? 0.5 * std::max(1.0, std::abs(high_)) : 0.04 * (high_ - low_);
  if (low_ != 0 || log) low_ -= margin;
  high_ += margin;

  const double span = high_ - low_;
  if (log && span >= 0.7) {
    const int stride = static_cast<int>(span / 8) + 1;
    for (int power = static_cast<int>(std::floor(low_)); power <= high_; power += stride) {
      for (const double factor : {1, 2, 5}) {
        const double at = power + std::log10(factor);
        if (at < low_ || at > high_ || (factor > 1 && span > 2.5)) continue;
        ticks_.push_back(factor * std::pow(10, power));
      }
    }
    return;
  }
  const double least = log ? std::pow(10, low_) : low_, most = log ? std::pow(10, high_) : high_;
  const double step = round_step((most - least) / 8);
  for (auto n = static_cast<int64_t>(std::ceil(least / step)); n * step <= most; ++n) {
    ticks_.push_back(n * step);
  }
}

bool Scale::shows(double value) const { return std::isfinite(value) && (!log_ || value > 0); }

double Scale::operator()(double value) const {
  return from_ + (to_ - from_) * ((log_ ? std::log10(value) : value) - low_) / (high_ - low_);
}

}  // namespace pop::svg
