// A sheet of SVG to draw on, and the scales that turn numbers into positions.
#pragma once

#include <string>
#include <vector>

namespace pop::svg {

constexpr double width = 720, font_size = 13;
constexpr const char *ink = "#1e293b", *faint = "#e2e8f0";

const char* colour(size_t series);

// Any bytes as text within SVG or HTML.
std::string escape(const std::string& text);
double text_width(const std::string& text);  // an estimate, on the wide side

class Sheet {
 public:
  void line(double x1, double y1, double x2, double y2, const std::string& stroke);
  void box(double x, double y, double w, double h, const std::string& fill);
  void dot(double x, double y, const std::string& fill);
  void path(const std::string& points, const std::string& stroke, bool dashed);
  // `y` is the middle of the letters; the anchor is "start", "middle" or "end".
  void text(double x, double y, const std::string& text, const char* anchor = "start",
            int degrees = 0);
  std::string finish(double height) const;

 private:
  std::string body_;
};

class Scale {
 public:
  // Covers the values, and maps them between two positions on the sheet.
  Scale(const std::vector<double>& values, bool log, double from, double to);
  bool shows(double value) const;
  double operator()(double value) const;
  const std::vector<double>& ticks() const { return ticks_; }

 private:
  bool log_;
  double low_ = 0, high_ = 1, from_, to_;
  std::vector<double> ticks_;
};

double round_step(double at_least);  // 1, 2 or 5 times a power of ten
std::string tick_label(double value);

}  // namespace pop::svg
