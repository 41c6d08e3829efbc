// Which branches of a file's #if lines may be compiled for a GPU, as far as its tokens tell.
#pragma once

#include <set>

#include "tools/emulator/runner/source_files.hpp"

namespace pop_emulator {

class Conditions {
 public:
  explicit Conditions(const SourceFiles& files);

  // For each token: false if the preprocessor surely leaves it out for this architecture.
  std::vector<bool> present(const SourceFile& file, int architecture) const;

 private:
  std::set<std::string_view> defined_;  // anywhere, in any branch
};

}  // namespace pop_emulator
