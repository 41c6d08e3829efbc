// What a page shows, as the object of JSON from which its scripts draw.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"
#include "tools/emulator/predict/profile.hpp"
#include "tools/emulator/runner/program.hpp"
#include "tools/emulator/runner/results.hpp"

namespace pop_emulator {

class Contents {
 public:
  explicit Contents(const Program& program);

  void add_findings(const std::vector<Finding>& findings);
  void add_recording(const std::string& path);  // after the findings, whose steps it names
  void add_counts(const std::vector<KernelCounts>& kernels);
  void add_profile(const Profile& profile);
  void add_note(std::string sentence);

  std::string page(const std::string& summary) const;

  pop::Json data;

 private:
  void shorten_names(pop::Json& value) const;

  // A report is passed on, so its files go by names that do not tell of this machine's folders.
  std::map<std::string, std::string> short_names_;
};

}  // namespace pop_emulator
