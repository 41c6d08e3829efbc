// Which variables device code may use, and how.
#pragma once

#include <set>

#include "tools/emulator/runner/survey.hpp"

namespace pop_emulator {

class VariableRules {
 public:
  explicit VariableRules(Survey& survey);

  bool is_of_host(const ObjectSymbol& symbol);
  void check_use(const ObjectSymbol& function, const ObjectSymbol::Use& use, Breach::Weight weight);
  void check_constant_bytes();

 private:
  void check_constant_use(const ObjectSymbol& function, const ObjectSymbol::Use& use);

  Survey& survey_;
  std::set<std::string> on_gpu_, names_on_gpu_;       // with their namespaces, and without
  std::map<std::string, std::vector<Place>> writes_;  // to each __constant__ name
};

}  // namespace pop_emulator
