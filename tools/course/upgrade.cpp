#include "tools/course/upgrade.hpp"

#include <cctype>
#include <filesystem>
#include <set>

#include "tools/course/places.hpp"
#include "tools/course/progress.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/rewriter/tokens.hpp"

namespace pop::course {
namespace {

struct Rename {
  std::string_view from, to;
  std::string_view owner = {};  // of a field: the row holds only for a file that uses this type
};

const Rename renames[] = {
    {"\"02_lstm_cell/column_sums.hpp\"", "\"02_lstm_cell/matmul.hpp\""},
    {"\"02_lstm_cell/matrix.hpp\"", "\"02_lstm_cell/matmul.hpp\""},
    {"\"02_lstm_cell/sigmoid.hpp\"", "\"02_lstm_cell/gates.hpp\""},
    {"\"03_training_loop/gpu/race.cuh\"", "\"03_training_loop/gpu/gumbel_max.cuh\""},
    {"\"03_training_loop/operations/cross_entropy.hpp\"", "\"03_training_loop/loss.hpp\""},
    {"\"03_training_loop/operations/draw_token.hpp\"",
     "\"03_training_loop/sampler/draw_token.hpp\""},
    {"\"03_training_loop/operations/sum.hpp\"", "\"03_training_loop/optimizer.hpp\""},
    {"\"03_training_loop/operations/update.hpp\"", "\"03_training_loop/optimizer.hpp\""},
    {"\"04_attention/gpu/lanes.cuh\"", "\"common/gpu/warp.cuh\""},
    {"\"05_gpt_mini/gpu/warp_sum.cuh\"", "\"common/gpu/warp.cuh\""},
    {".card().multiprocessors", ".properties().sm_count"},
    {".card()", ".properties()"},
    {"refresh_copy(context, ", "copy("},
    {"log_waiting_time", "gumbel_cost"},
    {"Runner", "Candidate"},
    {".time", ".cost", "Runner"},
    {"Sooner", "Cheaper"},
    {"pop::gpu::max_of_lanes", "pop::warp_max"},
    {"pop::gpu::sum_of_lanes", "pop::warp_sum"},
    {"gpu::max_of_lanes", "pop::warp_max"},
    {"gpu::sum_of_lanes", "pop::warp_sum"},
    {"max_of_lanes", "pop::warp_max"},  // in full, since a learner's own helper may have that name
    {"sum_of_lanes", "pop::warp_sum"},
};

// The file's tokens, less the names of the types and functions that it defines itself.
std::set<std::string_view> borrowed_names(const pop_emulator::Source& tokens) {
  std::set<std::string_view> names;
  for (int i = 0; i < tokens.size(); ++i) names.insert(tokens[i].text);
  for (int i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_one_of("struct class void float")) names.erase(tokens[i + 1].text);
  }
  return names;
}

// It goes by tokens, and so passes over comments, strings and parts of longer names.
std::string renamed(std::string_view source) {
  const pop_emulator::Source tokens(source);
  const std::set<std::string_view> borrowed = borrowed_names(tokens);
  const auto continues_a_name = [&](size_t at) {
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    return at < source.size() && is_letter(source[at - 1]) && is_letter(source[at]);
  };
  std::string result;
  size_t copied = 0;
  for (int i = 0; i < tokens.size(); ++i) {
    const size_t at = tokens[i].text.data() - source.data();
    for (const auto& [from, to, owner] : renames) {
      if (at < copied || !starts_with(source.substr(at), from)) continue;
      if (continues_a_name(at + from.size())) continue;
      if (borrowed.count(owner.empty() ? tokens[i].text : owner) == 0) continue;
      result.append(source.substr(copied, at - copied)).append(to);
      copied = at + from.size();
    }
  }
  return result.append(source.substr(copied));
}

}  // namespace

std::string upgraded(const Exercise& exercise, const std::string& source) {
  const bool untouched = fingerprint(without_spaces(source)) == exercise.released_starter;
  const bool outdated = without_spaces(source) != without_spaces(exercise.starter);
  return untouched && outdated ? exercise.starter : renamed(source);
}

// It takes the bytes as they are, so that the encoding and the line ends stay.
void upgrade_files(Output& out, const Exercises& all) {
  for (const Exercise& exercise : all) {
    const std::string path = in_workspace(exercise.file());
    if (!std::filesystem::is_regular_file(path)) continue;
    const std::string before = pop_emulator::read_file(path), after = upgraded(exercise, before);
    if (after == before) continue;
    const std::string kept = keep_copy(exercise, before);
    save(path, after);
    out.note(exercise.file(), " has the course's new headers and names. Your version is kept as ",
             kept);
  }
}

}  // namespace pop::course
