#include "tools/emulator/checker/picture.hpp"

#include <algorithm>

#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

constexpr size_t most_samples = 8, most_footprints = 4, most_elements = 4096;
constexpr int left = 72, width = 640, slot = width / warpSize;
constexpr int map_columns = 64, map_rows = 32, map_cell = width / map_columns;
constexpr const char *blue = "#2563eb", *orange = "#ea580c", *grey = "#64748b", *pale = "#e2e8f0";
constexpr const char* warp_colours[] = {blue, orange, "#059669", "#9333ea"};

class Canvas {
 public:
  int y = 8;

  void text(int x, int baseline, const std::string& content, const char* style = "") {
    body_ += words("<text x='", x, "' y='", baseline, "' ", style, ">");
    for (const char c : content) {
      body_ += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
    }
    body_ += "</text>\n";
  }
  void heading(const std::string& content) { text(8, y += 22, content, "font-weight='bold'"); }
  void note(const std::string& content) { text(8, y += 18, content, "fill='#475569'"); }

  void box(double x, int top, double w, int h, const char* colour, double opacity = 1) {
    char element[160];
    snprintf(element, sizeof element,
             "<path d='M%d %dh%dv%dh-%dz' transform='scale(.1 1)' fill='%s' opacity='%d%%'/>\n",
             int(10 * x), top, int(10 * w), h, int(10 * w), colour, int(100 * opacity));
    body_ += element;
  }
  void line(int x1, int y1, int x2, int y2, const char* colour) {
    body_ += words("<path d='M", x1, " ", y1, "L", x2, " ", y2, "' stroke='", colour,
                   "' opacity='.6'/>\n");
  }

  std::string svg() const {
    return words("<svg xmlns='http://www.w3.org/2000/svg' width='720' viewBox='0 0 720 ", y + 12,
                 "' font-family='sans-serif' font-size='13'>\n<rect width='720' height='", y + 12,
                 "' fill='white'/>\n", body_, "</svg>\n");
  }

 private:
  std::string body_;
};

void draw_lanes(Canvas& canvas, const Request& request, const char* target) {
  canvas.y += 8;
  canvas.text(8, canvas.y + 11, "lanes");
  canvas.text(8, canvas.y + 57, target);
  for (int n = 0; n < warpSize; ++n) {
    canvas.box(left + n * slot + 1, canvas.y, slot - 2, 12, request.lanes >> n & 1 ? grey : pale);
  }
  canvas.y += 12;
}

// The sectors in order of address. The coloured part of each is what the warp asked for.
void draw_sectors(Canvas& canvas, const Request& request) {
  std::map<uintptr_t, int> places;
  for_each_lane(request.lanes, [&](int n) { places[request.addresses[n] / sector_bytes]; });
  const int pitch = std::min(160, width / static_cast<int>(places.size()));
  const char* colour = request.sectors() > request.fewest_sectors() ? orange : blue;
  draw_lanes(canvas, request, "sectors");

  int x = left;
  for (auto& [sector, place] : places) {
    canvas.box((place = x) + 2, canvas.y + 32, pitch - 4, 16, pale);
    x += pitch;
  }
  const double scale = (pitch - 4.0) / sector_bytes;
  for_each_lane(request.lanes, [&](int n) {
    const uintptr_t address = request.addresses[n];
    const double start = places[address / sector_bytes] + 2 + address % sector_bytes * scale;
    canvas.box(start, canvas.y + 32, std::max(request.size * scale - 0.6, 0.6), 16, colour);
    canvas.line(left + n * slot + slot / 2, canvas.y, int(start + request.size * scale / 2),
                canvas.y + 32, colour);
  });
  canvas.y += 52;
}

// Under each bank, how many different words it is asked for.
void draw_banks(Canvas& canvas, const Request& request) {
  std::map<uintptr_t, bool> asked;
  int queue[banks] = {};
  const char* colour = request.bank_conflicts() ? orange : blue;
  draw_lanes(canvas, request, "banks");
  for_each_lane(request.lanes, [&](int n) {
    const uintptr_t first = request.addresses[n] / bank_bytes;
    for (uintptr_t word = first; word * bank_bytes < request.addresses[n] + request.size; ++word) {
      queue[word % banks] += !std::exchange(asked[word], true);
    }
    canvas.line(left + n * slot + slot / 2, canvas.y, left + first % banks * slot + slot / 2,
                canvas.y + 32, colour);
  });
  for (int bank = 0; bank < banks; ++bank) {
    canvas.box(left + bank * slot + 1, canvas.y + 32, slot - 2, 16, queue[bank] ? colour : pale);
    if (!queue[bank]) continue;
    canvas.text(left + bank * slot + slot / 2, canvas.y + 45, words(queue[bank]),
                "fill='white' text-anchor='middle'");
  }
  canvas.y += 52;
}

void draw_sample(Canvas& canvas, const Sketch::Sample& sample) {
  const Request& request = sample.request;
  const int number = source_line({lengthen(request.pc)}).line;
  const std::string line = number ? words("Line ", number, ": ") : "";
  const std::string cost = request.shared ? words("Bank conflicts: ", request.bank_conflicts(), ".")
                                          : words("Sectors: ", request.sectors(), " (fewest ",
                                                  request.fewest_sectors(), ").");
  canvas.y += 6;
  canvas.note(words(line, "warp ", sample.warp, " ", verb(request.touch), " ", sample.elements,
                    ". ", cost));
  request.shared ? draw_banks(canvas, request) : draw_sectors(canvas, request);
}

// A row for each run of neighbouring addresses, so that a tile of a matrix looks like one.
void draw_footprint(Canvas& canvas, const Sketch::Footprint& footprint) {
  canvas.y += 6;
  canvas.note(words(footprint.name,
                    footprint.read ? ", as the block reads it" : ", as the block writes it"));
  canvas.y += 8;
  const auto index = [&](uintptr_t address) {
    return static_cast<intptr_t>(address - reinterpret_cast<uintptr_t>(footprint.array)) /
           footprint.size;
  };
  int row = -1, column = 0;
  uintptr_t expected = 0;
  for (const auto& [address, thread] : footprint.first_thread) {
    if (address != expected || column == map_columns) {
      if (++row == map_rows) break;
      column = 0;
      if (row % 4 == 0)
        canvas.text(left - 6, canvas.y + row * map_cell + 10, words(index(address)),
                    "text-anchor='end'");
    }
    canvas.box(left + column++ * map_cell, canvas.y + row * map_cell, map_cell - 1, map_cell - 1,
               warp_colours[thread / warpSize % 4], 1 - thread % warpSize / 45.0);
    expected = address + footprint.size;
  }
  canvas.y += std::min(row + 1, map_rows) * map_cell;
  if (row == map_rows || footprint.first_thread.size() >= most_elements) canvas.note("and more");
}

}  // namespace

void Sketch::add(const Request& request, int warp) {
  const auto address = [&](int lane) {
    return reinterpret_cast<const void*>(request.addresses[lane]);
  };
  const void* first = address(__builtin_ctz(request.lanes));
  const void* last = address(warpSize - 1 - __builtin_clz(request.lanes));
  const Region& region = *region_near(first);
  const auto same_instruction = [&](const Sample& sample) {
    return sample.request.pc == request.pc && sample.request.touch == request.touch;
  };
  if (samples.size() < most_samples &&
      std::none_of(samples.begin(), samples.end(), same_instruction)) {
    std::string elements = element_name(region, first, request.size);
    if (last != first) elements += " to " + element_name(*region_near(last), last, request.size);
    samples.push_back({request, warp, elements});
  }
  if (request.shared) return;

  const ArrayView array = array_at(region, first, request.size);
  const bool read = is_read(request.touch);
  auto footprint = std::find_if(footprints.begin(), footprints.end(), [&](const Footprint& f) {
    return f.array == array.begin && f.read == read && f.size == request.size;
  });
  if (footprint == footprints.end()) {
    if (footprints.size() == most_footprints) return;
    const std::string name = array.name.empty() ? "a buffer" : array.name + "[]";
    footprint = footprints.insert(footprint, {array.begin, read, request.size, name, {}});
  }
  if (footprint->first_thread.size() >= most_elements) return;
  for_each_lane(request.lanes, [&](int n) {
    footprint->first_thread.emplace(request.addresses[n], warp * warpSize + n);
  });
}

std::string draw(const std::string& kernel, const Sketch& sketch) {
  if (sketch.samples.empty()) return "";
  Canvas canvas;
  canvas.heading(kernel + ": one warp at a time");
  canvas.note(
      "A sector is 32 bytes and moves whole; its grey part is wasted. A bank serves one word at a "
      "time.");
  for (const Sketch::Sample& sample : sketch.samples) draw_sample(canvas, sample);
  if (sketch.footprints.empty()) return canvas.svg();

  canvas.y += 10;
  canvas.heading("The whole first block");
  canvas.note(
      "A square is an element, and a row is a run of neighbours, with its first index on the "
      "left.");
  canvas.note("The colour tells the warp that first touched it, and fades from lane 0 to lane 31.");
  for (const Sketch::Footprint& footprint : sketch.footprints) draw_footprint(canvas, footprint);
  return canvas.svg();
}

}  // namespace pop_emulator
