// A run's pictures as files.
#pragma once

#include <string>
#include <vector>

#include "common/support/files.hpp"
#include "common/support/pictures/plots.hpp"

namespace pop {

// Throws InputError unless the path is free, or holds an earlier report that is no input.
void expect_room_for_report(const std::string& path, const Paths& inputs);

// One page that needs no other file, with the run's text under the pictures.
void write_report(const std::string& path, const std::string& title,
                  const std::vector<Figure>& figures, const std::string& text);

void write_figures(const std::string& folder, const std::vector<Figure>& figures,
                   const Paths& inputs);

}  // namespace pop
