#include "tools/emulator/report/recorder/archive.hpp"

#include <algorithm>

#include "tools/emulator/checker/session.hpp"

namespace pop_emulator::recorder {
namespace {

constexpr size_t most_recent_bytes = 192 << 20;
constexpr int most_for_findings = 12;

size_t bytes_of(const Tape& tape) {
  return tape.deeds.capacity() * sizeof(Deed) + tape.tracks.size() * sizeof(Tape::Track) + 1024;
}

}  // namespace

std::shared_ptr<Tape> excerpt_of(const Tape& tape, Deed deed) {
  const std::vector<Tape::Track> tracks(tape.tracks.size());
  return std::make_shared<Tape>(
      Tape{tape.launch, tape.past, tape.gang, tape.start, tracks, {deed}, tape.arrays, true});
}

void Archive::gang_begins(const std::shared_ptr<Tape>& tape) {
  if (!recent_.empty()) recent_bytes_ += bytes_of(*recent_.back());
  for (; recent_bytes_ > most_recent_bytes; recent_.pop_front()) {
    recent_bytes_ -= bytes_of(*recent_.front());
  }
  recent_.push_back(tape);

  // A launch that learns of its clusters begins again, as another entry of the history.
  if (!chosen_.tape || chosen_.tape->past != tape->past) chosen_ = {tape, 0};
  if (const std::optional<int> slot = choice_.slot_in(*tape)) chosen_ = {tape, *slot};
}

void Archive::launch_ends() {
  const Block block = std::exchange(chosen_, {});
  if (block.tape && choice_.takes(*block.tape)) {
    write(words("{\"chosen\":", id_of(block, Script(*block.tape, block.slot)), "}"));
  }
}

std::shared_ptr<Tape> Archive::tape_begun_at(Time start) const {
  if (chosen_.tape && chosen_.tape->start == start) return chosen_.tape;
  const auto found = std::find_if(recent_.rbegin(), recent_.rend(),
                                  [&](const auto& tape) { return tape->start == start; });
  return found == recent_.rend() ? nullptr : *found;
}

int Archive::id_of(const Block& block, const Script& script) {
  if (!block.tape->is_excerpt) {
    const auto [known, is_new] = ids_.try_emplace({block.tape->start, block.slot}, written_);
    if (!is_new) return known->second;
  }
  write("{\"block\":" + as_json(script, *block.tape, block.slot, written_) + "}");
  return written_++;
}

std::string Archive::spell(const Sighting& sighting) {
  const Tape& tape = *sighting.tape;
  const Deed& deed = tape.deeds[sighting.deed];
  const int per_block = numbers_per_block(tape.past->shape), slot = deed.thread / per_block;
  const Script script(tape, slot);
  const int step = script.step_of_deed[sighting.deed];
  if (!tape.is_excerpt) {
    const bool is_new = ids_.count({tape.start, slot}) == 0;
    if (step < 0 || (is_new && ++written_for_findings_ > most_for_findings)) {
      return spell({sighting.what, excerpt_of(tape, deed), 0});
    }
  }
  std::string json = words("{\"what\":", in_quotes(sighting.what),
                           ",\"block\":", id_of({sighting.tape, slot}, script),
                           ",\"thread\":", deed.thread % per_block, ",\"step\":", step);
  if (deed.is_access()) {
    const auto begin = reinterpret_cast<uintptr_t>(tape.arrays[deed.array].begin);
    json += words(",\"offset\":", static_cast<intptr_t>(deed.value - begin));
  }
  return json + "}";
}

void Archive::write_finding(const std::vector<Sighting>& sightings) {
  std::string marks;
  for (const Sighting& sighting : sightings) marks += (marks.empty() ? "" : ",") + spell(sighting);
  write("{\"marks\":[" + marks + "]}");
}

void Archive::write(const std::string& line) {
  fprintf(file_, "%s\n", line.c_str());
  fflush(file_);
}

}  // namespace pop_emulator::recorder
