#include "tools/emulator/runner/architecture.hpp"

#include <map>
#include <optional>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/inline_ptx.hpp"
#include "tools/emulator/runner/conditions.hpp"

namespace pop_emulator {
namespace {

struct NewerName {
  std::string_view prefix;
  int architecture;
  bool strict;
};

constexpr NewerName newer_names[] = {
    {"__reduce_add_sync", 80, true},
    {"__reduce_min_sync", 80, true},
    {"__reduce_max_sync", 80, true},
    {"__reduce_and_sync", 80, true},
    {"__reduce_or_sync", 80, true},
    {"__reduce_xor_sync", 80, true},
    {"__float_to_tf32", 80, true},
    {"__hfma_relu", 80, false},
    {"__hfma2_relu", 80, false},
    {"__nv_bfloat16", 80, false},
    {"nv_bfloat16", 80, false},
    {"__mbarrier_", 80, false},
    {"__cluster_dims__", 90, true},
    {"__clusterDim", 90, true},
    {"__clusterIdx", 90, true},
    {"__clusterRelative", 90, true},
    {"__clusterSize", 90, true},
    {"__cluster_barrier_", 90, true},
    {"__cluster_map_shared_", 90, true},
    {"this_cluster", 90, true},
    {"cudaLaunchAttributeClusterDimension", 90, false},
    {"cudaGridDependencySynchronize", 90, false},
    {"cudaTriggerProgrammaticLaunchCompletion", 90, false},
    {"CUtensorMap", 90, false},
    {"cp_async_bulk", 90, false},
    {"barrier_arrive_tx", 90, false},
    {"memcpy_async_tx", 90, false},
    {"fence_proxy_async", 90, false},
    {"fence_mbarrier_init", 90, false},
    {"mbarrier_arrive_expect_tx", 90, false},
    {"mbarrier_try_wait", 90, false},
    {"mbarrier_init", 80, false},
};

// fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major>
std::optional<Need> need_of_fragment(const Source& tokens, int i) {
  if (!tokens[i + 2].is_one_of("matrix_a matrix_b accumulator wmma nvcuda")) return {};
  for (; tokens[i].kind != Token::end && !tokens[i].is_one_of("> ;"); ++i) {
    if (!tokens[i].is_one_of("__nv_bfloat16 nv_bfloat16 tf32 double")) continue;
    return Need{80, pop::concat("a wmma fragment of ", tokens[i].text), true};
  }
  return {};
}

std::optional<Need> need_of_word(const Source& tokens, int i) {
  const std::string_view word = tokens[i].text;
  if (word == "fragment" && tokens[i + 1].is("<")) return need_of_fragment(tokens, i);
  if (word == "barrier" && tokens[i - 2].is("cuda")) return Need{80, "cuda::barrier", false};
  if (const PtxNeed ptx = newest_instruction(tokens, i); ptx.architecture > 75) {
    return Need{ptx.architecture, ptx.instruction, ptx.certain};
  }
  if (word.size() < 11) return {};
  for (const NewerName& name : newer_names) {
    if (word[0] != name.prefix[0] || !pop::starts_with(word, name.prefix)) continue;
    const bool own = tokens[i - 1].is_one_of("int unsigned float");  // it defines a stand-in
    return Need{name.architecture, std::string(word), name.strict && !own};
  }
  return {};
}

class NeedFinder {
 public:
  NeedFinder(int architecture, const SourceFiles& files)
      : architecture_(architecture), files_(files), conditions_(files) {}

  std::vector<Need> find() {
    size_t macros;
    do {  // a macro needs what its text does, wherever it is used
      macros = macros_.size();
      needs_.clear();
      for (const SourceFile& file : files_) read(file);
    } while (macros != macros_.size());
    return needs_;
  }

 private:
  void read(const SourceFile& file) {
    const std::vector<bool> present = conditions_.present(file, architecture_);
    for (int i = 0; i < file.tokens.size(); ++i) {
      if (file.begins_directive(i, "if ifdef ifndef")) read_group(file, i, present);
      if (!present[i]) continue;
      if (file.begins_directive(i, "define")) {
        for (int j = i + 3; file.tokens[j].kind != Token::end; ++j) {
          if (auto need = need_at(file, j)) macros_.emplace(file.tokens[i + 2].text, *need);
        }
      } else if (file.tokens[i].in_directive) {
        continue;
      } else if (const std::optional<Need> need = need_at(file, i)) {
        add(*need, file, i);
      }
    }
  }

  std::optional<Need> need_at(const SourceFile& file, int i) const {
    if (file.tokens[i].kind != Token::word) return {};
    const auto macro = macros_.find(file.tokens[i].text);
    std::optional<Need> need =
        macro != macros_.end() ? macro->second : need_of_word(file.tokens, i);
    return need && need->architecture > architecture_ ? need : std::nullopt;
  }

  // Its lines are those of its statement. A declaration makes no code, so it gets those after it.
  void add(Need need, const SourceFile& file, int i) {
    const char* const stops = file.tokens[i].is("fragment") ? "} #" : "; {";
    int last = i;
    while (file.tokens[last].kind != Token::end && !file.tokens[last].is_one_of(stops)) ++last;
    need.file = &file;
    need.line = file.line_of(i);
    need.last_line = file.line_of(last);
    needs_.push_back(need);
  }

  // An #if that has work for a newer GPU, and for this one nothing, or only a complaint.
  void read_group(const SourceFile& file, int first, const std::vector<bool>& present) {
    bool about_gpu = false;
    for (int i = first; file.tokens[i].kind != Token::end; ++i) {
      about_gpu |= pop::starts_with(file.tokens[i].text, "__CUDA_ARCH_");
    }
    if (!about_gpu) return;
    const Work here = work_in_group(file, first, present);
    for (const int newer : {80, 90}) {
      if (newer <= architecture_) continue;
      if (work_in_group(file, first, conditions_.present(file, newer)) <= here) continue;
      const int line = file.line_of(first);
      return needs_.push_back({newer, "the #if on __CUDA_ARCH__", false, &file, line, line});
    }
  }

  enum class Work { complaint, nothing, words, some };  // words: it only prints

  static Work work_in_group(const SourceFile& file, int first, const std::vector<bool>& present) {
    const Source& tokens = file.tokens;
    Work work = Work::nothing;
    for (int i = first, depth = 0; i < tokens.size(); ++i) {
      depth += file.begins_directive(i, "if ifdef ifndef") - file.begins_directive(i, "endif");
      if (depth == 0) break;
      if (!present[i]) continue;
      if (file.begins_directive(i, "error")) return Work::complaint;
      if (file.begins_directive(i, "define include")) return Work::some;
      if (tokens[i].in_directive) continue;
      if (!tokens[i].is_one_of("printf assert static_assert __trap return")) return Work::some;
      if (tokens[i].is("return") && !tokens[i + 1].is(";")) return Work::some;
      if (tokens[i].is_one_of("assert static_assert __trap")) work = Work::complaint;
      if (tokens[i].is("printf") && work == Work::nothing) work = Work::words;
      while (!tokens[i].is(";") && tokens[i + 1].kind != Token::end) ++i;
    }
    return work;
  }

  const int architecture_;
  const SourceFiles& files_;
  const Conditions conditions_;
  std::map<std::string_view, Need> macros_;
  std::vector<Need> needs_;
};

}  // namespace

std::vector<Need> needs_beyond(int architecture, const SourceFiles& files) {
  if (architecture >= 90) return {};
  return NeedFinder(architecture, files).find();
}

}  // namespace pop_emulator
