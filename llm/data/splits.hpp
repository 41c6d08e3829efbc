// Which files a data set consists of, and which of them are for training, validation and test.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "common/support/cli/output.hpp"

namespace pop {

enum class Split { train, val, test };
constexpr Split all_splits[] = {Split::train, Split::val, Split::test};
std::string to_string(Split split);

template <class Part>
struct BySplit {
  Part& operator[](Split split) { return parts[static_cast<int>(split)]; }
  const Part& operator[](Split split) const { return parts[static_cast<int>(split)]; }
  std::array<Part, 3> parts;
};

// The split that a word of this name spells: "valid" in wiki.valid.raw.
std::optional<Split> split_in(const std::string& name);

struct DataFiles : BySplit<Paths> {
  Paths left_out;  // found in a folder, and no data: a README, a picture

  Paths all() const;
  void report(Output& output) const;  // tells it of the inputs, and says what names have decided
};

// The files that were named, and those in the folders that were named, at any depth, in order of
// name. "-" is standard input. If all belong to one split, their names say nothing, and all are for
// training.
DataFiles find_data_files(const std::vector<std::string>& names);

// Those of a folder, which may have none.
Paths documents_in(const std::string& folder);

// How many tokens at its end are held out of data that has no validation split.
int64_t tokens_to_hold_out(int64_t tokens);

}  // namespace pop
