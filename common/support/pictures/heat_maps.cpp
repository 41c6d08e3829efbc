#include <algorithm>
#include <cmath>
#include <cstdio>

#include "common/error.hpp"
#include "common/support/pictures/plots.hpp"
#include "common/support/pictures/svg.hpp"

namespace pop {
namespace {

using svg::Sheet;

// White at 0, blue towards 1, orange towards -1.
std::string shade(double level) {
  if (std::isnan(level)) return "#64748b";
  const double blue[] = {23, 58, 168}, orange[] = {194, 65, 12};
  const double amount = std::round(32 * std::min(std::abs(level), 1.0)) / 32;
  const auto part = [&](int i) {
    return static_cast<unsigned char>(255 + amount * ((level < 0 ? orange : blue)[i] - 255));
  };
  char text[8];
  std::snprintf(text, sizeof text, "#%02x%02x%02x", part(0), part(1), part(2));
  return text;
}

std::string name_at(const Axis& axis, int index) {
  return index < static_cast<int>(axis.names.size()) ? axis.names[index] : concat(index);
}

double widest_name(const Axis& axis) {
  double widest = axis.names.empty() ? 24 : 0;
  for (const std::string& name : axis.names) widest = std::max(widest, svg::text_width(name));
  return std::min(widest, 160.0);
}

// How many cells apart the names stand, if each needs this much room.
int stride(const Axis& axis, double cell, double room) {
  if (cell >= room) return 1;
  return static_cast<int>(axis.names.empty() ? svg::round_step(room / cell)
                                             : std::ceil(room / cell));
}

void draw_cells(Sheet& sheet, const Panel& panel, double scale, double left, double top,
                double cell_width, double cell_height) {
  for (int row = 0; row < panel.rows; ++row) {
    const auto fill = [&](int column) {
      return shade(panel.values[static_cast<size_t>(row) * panel.columns + column] / scale);
    };
    for (int first = 0, last = 0; first < panel.columns; first = last) {  // one box for each run
      const std::string colour = fill(first);
      while (last < panel.columns && fill(last) == colour) ++last;
      if (colour == "#ffffff") continue;
      sheet.box(left + first * cell_width, top + row * cell_height,
                (last - first) * cell_width + 0.4, cell_height + 0.4, colour);
    }
  }
}

void draw_key(Sheet& sheet, double y, const std::string& label, double scale, bool negative) {
  constexpr int steps = 32;
  const double left = svg::width - 260, step = 6;
  for (int i = 0; i <= steps; ++i) {
    const double share = static_cast<double>(i) / steps;
    sheet.box(left + i * step, y - 6, step + 0.4, 12, shade(negative ? 2 * share - 1 : share));
  }
  sheet.text(left - 6, y, concat(label, ":  ", significant(negative ? -scale : 0, 2)), "end");
  sheet.text(left + (steps + 2) * step, y, significant(scale, 2));
}

}  // namespace

std::string heat_maps(const Axis& x, const Axis& y, const std::string& colour,
                      const std::vector<Panel>& panels) {
  expect(!panels.empty(), "a heat map needs a panel");
  double scale = 1e-30;
  bool negative = false;
  for (const Panel& panel : panels) {
    expect(!panel.values.empty() &&
               panel.values.size() == static_cast<size_t>(panel.rows) * panel.columns,
           "the panel '", panel.title, "' needs a value for every cell");
    for (const float value : panel.values) {
      if (std::isfinite(value)) scale = std::max<double>(scale, std::abs(value));
      negative = negative || value < 0;
    }
  }

  // As many panels in a row as leave room for the names of their columns.
  const int count = static_cast<int>(panels.size());
  const double left = 38 + widest_name(y), gap = 18, room = svg::width - left;
  const double wanted = x.names.empty() ? 190 : std::max(140.0, 12.0 * panels[0].columns);
  const int most = std::clamp(static_cast<int>(room / (wanted + gap)), 1, count);
  const int lines = (count + most - 1) / most, across = (count + lines - 1) / lines;
  const double width = room / across - gap;
  const bool turned = !x.names.empty() && widest_name(x) > width / panels[0].columns;

  Sheet sheet;
  double top = 28;
  for (int i = 0; i < count; ++i) {
    const Panel& panel = panels[i];
    const double cell_width = std::min(width / panel.columns, 48.0);
    const double square = std::min(cell_width * panel.rows, lines > 1 ? 220.0 : 420.0);
    const double height = std::max(square, y.names.empty() ? 60 : 12.0 * std::min(panel.rows, 50));
    const double cell_height = height / panel.rows, x0 = left + i % across * (width + gap);
    const double x1 = x0 + cell_width * panel.columns, bottom = top + height;

    sheet.text((x0 + x1) / 2, top - 12, panel.title, "middle");
    draw_cells(sheet, panel, scale, x0, top, cell_width, cell_height);
    for (const double edge : {x0, x1}) sheet.line(edge, top, edge, bottom, "#94a3b8");
    for (const double edge : {top, bottom}) sheet.line(x0, edge, x1, edge, "#94a3b8");

    const int row_stride = stride(y, cell_height, y.names.empty() ? 24 : 12);
    for (int row = 0; i % across == 0 && row < panel.rows; row += row_stride) {
      sheet.text(x0 - 6, top + (row + 0.5) * cell_height, name_at(y, row), "end");
    }
    const int column_stride = stride(x, cell_width, turned ? 12 : x.names.empty() ? 36 : 0);
    for (int column = 0; column < panel.columns; column += column_stride) {
      sheet.text(x0 + (column + 0.5) * cell_width, bottom + (turned ? 6 : 12), name_at(x, column),
                 turned ? "end" : "middle", turned ? -90 : 0);
    }
    if ((i + 1) % across == 0 || i + 1 == count) top = bottom + (turned ? widest_name(x) : 14) + 42;
  }
  sheet.text(14, (top - 28) / 2, y.label, "middle", -90);
  sheet.text(left + (room - gap) / 2, top - 22, x.label, "middle");
  draw_key(sheet, top + 4, colour, scale, negative);
  return sheet.finish(top + 22);
}

}  // namespace pop
