#include "common/support/pictures/plots.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/error.hpp"
#include "common/support/pictures/svg.hpp"

namespace pop {
namespace {

using svg::Scale;
using svg::Sheet;

struct Box {
  double left, top, right, bottom;
  bool overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

struct Label {
  double x, y;
  std::string text;
};

void draw_x_axis(Sheet& sheet, const Box& frame, const Scale& scale, const Axis& axis) {
  for (const double tick : scale.ticks()) {
    sheet.line(scale(tick), frame.top, scale(tick), frame.bottom, svg::faint);
    sheet.text(scale(tick), frame.bottom + 14, svg::tick_label(tick), "middle");
  }
  sheet.line(frame.left, frame.bottom, frame.right, frame.bottom, svg::ink);
  sheet.text((frame.left + frame.right) / 2, frame.bottom + 36, axis.label, "middle");
}

void draw_y_axis(Sheet& sheet, const Box& frame, const Scale& scale, const Axis& axis) {
  for (const double tick : scale.ticks()) {
    sheet.line(frame.left, scale(tick), frame.right, scale(tick), svg::faint);
    sheet.text(frame.left - 6, scale(tick), svg::tick_label(tick), "end");
  }
  sheet.line(frame.left, frame.top, frame.left, frame.bottom, svg::ink);
  sheet.text(14, (frame.top + frame.bottom) / 2, axis.label, "middle", -90);
}

// Returns where the legend ends.
double draw_legend(Sheet& sheet, double left, const std::vector<Series>& series) {
  double x = left, y = 16;
  for (size_t i = 0; i < series.size(); ++i) {
    if (series[i].name.empty()) continue;
    const double width = 42 + svg::text_width(series[i].name);
    if (x > left && x + width > svg::width) x = left, y += 20;
    if (series[i].line == Line::dots) {
      sheet.dot(x + 18, y, svg::colour(i));
    } else {
      sheet.path(concat(x, ",", y, " ", x + 24, ",", y), svg::colour(i),
                 series[i].line == Line::dashed);
    }
    sheet.text(x + 30, y, series[i].name);
    x += width;
  }
  return x > left ? y + 18 : y;
}

// Gives each label the nearest free place on a spiral around its point.
void draw_labels(Sheet& sheet, const Box& frame, const std::vector<Label>& labels) {
  std::vector<Box> taken;
  taken.reserve(2 * labels.size());
  for (const Label& at : labels) taken.push_back({at.x - 4, at.y - 4, at.x + 4, at.y + 4});
  for (const Label& label : labels) {
    const double half = svg::text_width(label.text) / 2;
    for (int attempt = 0; attempt < 400 && !label.text.empty(); ++attempt) {
      const int ring = attempt / 16;
      const double angle = attempt * 2.4, reach = 6 + 6.0 * ring;
      const double x = label.x + (half + reach) * std::cos(angle);
      const double y = label.y + (7 + reach) * std::sin(angle);
      const Box box{x - half, y - 7, x + half, y + 7};
      const bool inside = box.left > frame.left && box.right < svg::width && box.top > frame.top &&
                          box.bottom < frame.bottom;
      const auto in_the_way = [&](const Box& other) { return box.overlaps(other); };
      if (!inside || std::any_of(taken.begin(), taken.end(), in_the_way)) continue;
      if (ring > 0) {
        sheet.line(label.x, label.y, std::clamp(label.x, box.left, box.right),
                   std::clamp(label.y, box.top, box.bottom), "#cbd5e1");
      }
      sheet.text(x, y, label.text, "middle");
      taken.push_back(box);
      break;
    }
  }
}

// A ladder's points stand too close for labels, so a list names them in the order of their heights.
// Returns where it ends.
double draw_key(Sheet& sheet, double left, double y, const std::vector<Series>& jobs) {
  sheet.text(left, y, "Each colour, from the top down:");
  for (size_t i = 0; i < jobs.size(); ++i) {
    std::multimap<double, std::string, std::greater<>> by_height;
    for (size_t n = 0; n < jobs[i].y.size(); ++n)
      by_height.emplace(jobs[i].y[n], jobs[i].labels[n]);
    sheet.dot(left + 4, y += 24, svg::colour(i));
    sheet.text(left + 14, y, jobs[i].name);
    for (const auto& [height, label] : by_height) sheet.text(left + 28, y += 16, label);
  }
  return y;
}

}  // namespace

std::string roofline(double bytes_limit, double flops_limit, double tensor_core_limit,
                     const std::vector<Series>& jobs) {
  const double slope = bytes_limit / 1e9, highest = std::max(flops_limit, tensor_core_limit) / 1e9;
  std::vector<double> xs = {flops_limit / bytes_limit, highest / slope}, ys = {highest};
  double key_width = 220;
  for (const Series& job : jobs) {
    xs.insert(xs.end(), job.x.begin(), job.x.end());
    ys.insert(ys.end(), job.y.begin(), job.y.end());
    key_width = std::max(key_width, 0.9 * svg::text_width(job.name) + 14);
  }
  const double left = *std::min_element(xs.begin(), xs.end()) / 2;
  const double right = *std::max_element(xs.begin(), xs.end()) * 3;
  ys.push_back(left * slope);

  Sheet sheet;
  const double key_left = svg::width - std::min(key_width, 330.0);
  const Box frame{64, 36, key_left - 20, std::max(360.0, draw_key(sheet, key_left, 42, jobs) - 36)};
  const Scale across({left, right}, true, frame.left, frame.right);
  const Scale up(ys, true, frame.bottom, frame.top);
  draw_x_axis(sheet, frame, across, {"operations per byte"});
  draw_y_axis(sheet, frame, up, {"GFLOP/s"});
  for (const bool tensor_cores : {false, true}) {
    const double peak = (tensor_cores ? tensor_core_limit : flops_limit) / 1e9;
    if (peak == 0) continue;
    const auto at = [&](double x, double y) {
      return concat(fixed(across(x), 1), ",", fixed(up(y), 1), " ");
    };
    sheet.path(at(left, left * slope) + at(peak / slope, peak) + at(right, peak), svg::ink,
               tensor_cores);
    const double x = frame.left + (tensor_cores ? 140 : 0);
    sheet.path(concat(x, ",16 ", x + 24, ",16"), svg::ink, tensor_cores);
    sheet.text(x + 30, 16, tensor_cores ? "limit of the tensor cores" : "limit in fp32");
  }
  for (size_t i = 0; i < jobs.size(); ++i) {
    for (size_t n = 0; n < jobs[i].x.size(); ++n) {
      sheet.dot(across(jobs[i].x[n]), up(jobs[i].y[n]), svg::colour(i));
    }
  }
  return sheet.finish(frame.bottom + 52);
}

std::string plot(const Axis& x, const Axis& y, const std::vector<Series>& series) {
  std::vector<double> xs, ys;
  size_t labelled = 0;
  for (const Series& one : series) {
    expect(one.x.size() == one.y.size(), "the series '", one.name, "' needs a y for every x");
    xs.insert(xs.end(), one.x.begin(), one.x.end());
    ys.insert(ys.end(), one.y.begin(), one.y.end());
    labelled += one.labels.size();
  }
  Sheet sheet;
  const double left = 76, top = draw_legend(sheet, left, series);
  const Box frame{left, top, svg::width - 24, top + (labelled > 30 ? 560 : 320)};
  const Scale across(xs, x.log, frame.left, frame.right), up(ys, y.log, frame.bottom, frame.top);
  draw_x_axis(sheet, frame, across, x);
  draw_y_axis(sheet, frame, up, y);

  std::vector<Label> labels;
  for (size_t i = 0; i < series.size(); ++i) {
    const Series& one = series[i];
    const bool dots = one.line == Line::dots || one.x.size() == 1;
    std::string points;
    for (size_t n = 0; n < one.x.size(); ++n) {
      if (!across.shows(one.x[n]) || !up.shows(one.y[n])) continue;
      const double px = across(one.x[n]), py = up(one.y[n]);
      points += concat(fixed(px, 1), ",", fixed(py, 1), " ");
      if (dots) sheet.dot(px, py, svg::colour(i));
      if (n < one.labels.size()) labels.push_back({px, py, one.labels[n]});
    }
    if (!dots) sheet.path(points, svg::colour(i), one.line == Line::dashed);
  }
  draw_labels(sheet, frame, labels);
  return sheet.finish(frame.bottom + 52);
}

std::string bar_chart(const Axis& length, const std::vector<std::string>& names,
                      const std::vector<double>& values) {
  expect(names.size() == values.size() && !names.empty(), "every bar needs a name");
  constexpr double row = 26;
  double left = 0;
  for (const std::string& name : names) left = std::max(left, svg::text_width(name) + 16);
  const Box frame{std::min(left, 400.0), 12, svg::width - 64, 12 + row * names.size()};

  std::vector<double> covered = values;
  covered.push_back(length.log ? *std::min_element(values.begin(), values.end()) / 2 : 0);
  const Scale scale(covered, length.log, frame.left, frame.right);
  Sheet sheet;
  draw_x_axis(sheet, frame, scale, {length.label + (length.log ? ", on a logarithmic scale" : "")});
  for (size_t i = 0; i < names.size(); ++i) {
    const double y = frame.top + row * (i + 0.5);
    const double end = scale.shows(values[i]) ? scale(values[i]) : frame.left;
    sheet.text(frame.left - 8, y, names[i], "end");
    sheet.box(frame.left, y - 8, end - frame.left, 16, svg::colour(0));
    sheet.text(end + 6, y, significant(values[i]));
  }
  return sheet.finish(frame.bottom + 52);
}

}  // namespace pop
