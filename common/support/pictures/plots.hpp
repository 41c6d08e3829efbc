// Plots as SVG, for a run's report and for the book.
#pragma once

#include <string>
#include <vector>

namespace pop {

struct Figure {
  std::string id;  // its file's name in the book: "loss"
  std::string title;
  std::string caption;  // what to look for
  std::string svg;
};

struct Axis {
  std::string label;  // with its unit: "time (ms)"
  bool log = false;
  std::vector<std::string> names = {};  // of a heat map's rows or columns; else they are numbered
};

enum class Line { solid, dashed, dots };

struct Series {
  std::string name;  // for the legend
  std::vector<double> x, y;
  Line line = Line::solid;
  std::vector<std::string> labels = {};  // one beside each point; they keep clear of each other
};

struct Panel {
  std::string title;
  int rows = 0, columns = 0;
  std::vector<float> values;  // row by row
};

std::string plot(const Axis& x, const Axis& y, const std::vector<Series>& series);

// The limits are per second, and 0 leaves the tensor cores' roof out. Each job is a series of
// labelled points: operations per byte, and GFLOP/s.
std::string roofline(double bytes_limit, double flops_limit, double tensor_core_limit,
                     const std::vector<Series>& jobs);

std::string bar_chart(const Axis& length, const std::vector<std::string>& names,
                      const std::vector<double>& values);

// Panels side by side, on one scale of colours. If any value is negative, zero is its middle.
std::string heat_maps(const Axis& x, const Axis& y, const std::string& colour,
                      const std::vector<Panel>& panels);

}  // namespace pop
