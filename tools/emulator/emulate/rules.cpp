#include "tools/emulator/emulate/rules.hpp"

#include <algorithm>
#include <cstdio>

namespace pop_emulator {
namespace {

constexpr double patience = 5;  // in seconds, once nothing but nvcc is left to wait for

}  // namespace

Rules::Rules(const EmulateOptions& options, const Program& program, const std::string& folder)
    : program_(program) {
  if (options.nvcc.empty()) return;
  const bool architecture_is_open = options.compiling.architecture == 0;
  nvcc_.emplace(Words{options.nvcc} + options.for_nvcc_alone, program, architecture_is_open,
                folder);
}

bool Rules::allow_start() {
  const double seconds = any_is_error(program_.breaches()) ? patience : 0;
  return tell(nvcc_ ? nvcc_->opinion(seconds) : Opinion());
}

bool Rules::allow_verdict(bool interrupted) {
  if (!nvcc_ || interrupted) return true;
  const Opinion opinion = nvcc_->opinion(patience);
  if (!opinion.given) {
    std::fprintf(stderr, "note: the emulator judged nvcc's rules alone. nvcc did not: %s\n",
                 opinion.excuse.c_str());
  }
  return tell(opinion);
}

// Where both speak of a line, the emulator's words come first: they name the remedy.
bool Rules::tell(const Opinion& opinion) {
  nvcc_judged_ = opinion.given;
  Breaches all, news;
  for (const Breach& breach : program_.breaches()) {
    if (!opinion.accepted || breach.weight != Breach::refused) all.push_back(breach);
  }
  const bool has_place = any_is_error(all);
  for (const Breach& breach : opinion.breaches) {
    if (breach.line > 0 || !has_place) all.push_back(breach);
  }
  for (const Breach& breach : all) {
    const bool told = std::any_of(told_.begin(), told_.end(), [&](const Breach& old) {
      return old.file == breach.file && old.line == breach.line && old.weight >= breach.weight;
    });
    if (!told) news.push_back(breach);
  }
  std::fputs(explain_breaches(news, program_.settings().root).c_str(), stderr);
  told_.insert(told_.end(), news.begin(), news.end());
  return !any_is_error(told_);
}

}  // namespace pop_emulator
