// Races in which a copy, a library's call or the host takes part. Kernels leave stamps, and the
// others leave spans, so each side looks at what the other has left.
#include <algorithm>
#include <deque>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

struct RunningLaunch {
  uint64_t serial;
  Time start;
};

std::vector<std::deque<RunningLaunch>>& running_launches() {  // by stream
  static auto& all = *new std::vector<std::deque<RunningLaunch>>;
  return all;
}

const char* first_common_byte(const Span& span, const char* begin, size_t bytes) {
  const char* const start = span.row(0);
  if (begin >= start + span.extent() || begin + bytes <= start) return nullptr;
  if (begin <= start) return start;
  const size_t row = (begin - start) / span.pitch;
  if (begin < span.row(row) + span.row_bytes) return begin;
  return begin + bytes > span.row(row + 1) ? span.row(row + 1) : nullptr;
}

void drop_finished_spans(Shadow& shadow) {
  const auto over = [](const PendingSpan& old) { return host_progress().covers(old.mark); };
  shadow.pending.erase(std::remove_if(shadow.pending.begin(), shadow.pending.end(), over),
                       shadow.pending.end());
}

// We do not know which of its buffers' bytes a replayed launch stands for.
bool passes_over(const PendingSpan& old) {
  if (old.replayed) {
    leave_unchecked(
        words("A repeated launch of ", old.name,
              " was not checked against work that did not wait for it. --check all does that."));
  }
  return old.replayed;
}

struct Rival {  // earlier work that may still be under way
  const char* address;
  Clue clue;
  bool writes, is_kernel;
  Mark mark;
};

Rival rival_from(const PendingSpan& old, const char* address) {
  return {address,
          {old.where, words(old.name, old.writes ? " writes it" : " reads it")},
          old.writes,
          false,
          old.mark};
}

std::optional<Rival> rival_among_spans(const Region& region, const Span& span, bool writes,
                                       const Progress& done) {
  for (const PendingSpan& old : region.shadow.pending) {
    if ((!writes && !old.writes) || done.covers(old.mark) || passes_over(old)) continue;
    for (size_t row = 0; row < span.rows; ++row) {
      const char* const common = first_common_byte(old.span, span.row(row), span.row_bytes);
      if (common) return rival_from(old, common);
    }
  }
  return {};
}

std::optional<Rival> rival_among_kernels(const Region& region, const Span& span, bool writes,
                                         const Progress& done) {
  const Stamp horizon = horizon_for(done);
  if (!region.shadow.lines() || region.shadow.gang < horizon) return {};
  Stamp harmless_from = 0, harmless_to = 0;  // the last launch that was found to be over
  const auto conflicts = [&](Stamp stamp) {
    if (stamp < horizon || (stamp >= harmless_from && stamp <= harmless_to)) return false;
    const Site& site = watch->history.site_of(stamp);
    const Touch touch = site.touch;
    if (site.system_scope) return false;  // it is meant to meet the host's own atomics
    if (touch == Touch::read && !writes) return false;
    if (touch == Touch::volatile_read && region.host_may_touch()) return false;  // it polls a flag
    const PastLaunch& launch = watch->history.launch_at(time_of(stamp));
    if (!done.covers(launch.mark)) return true;
    harmless_from = first_stamp_at(launch.start);
    harmless_to = stamp;
    return false;
  };

  for (size_t row = 0; row < span.rows; ++row) {
    const size_t begin = span.row(row) - region.begin;
    for (size_t at = begin; at < begin + span.row_bytes;) {
      const Line& line = region.shadow.lines()[at / line_bytes];
      const size_t byte = at % line_bytes;
      Cell cell{line.last_write(byte), {}};
      size_t next = at + 1;
      if (line.cells) {
        cell = line.cells[byte >> line.cell_shift];
        next = (at | ((1 << line.cell_shift) - 1)) + 1;
      } else if (!conflicts(line.first_write) && !conflicts(line.first_read)) {
        next = (at | (line_bytes - 1)) + 1;
      } else if (line.reads.overlaps(byte, 1)) {
        cell.others[0] = line.reads.at(line.first_read, byte);
      }
      for (const Stamp stamp : {cell.write, cell.others[0], cell.others[1]}) {
        if (!conflicts(stamp)) continue;
        const Access old = watch->history.unpack(stamp);
        const std::string what =
            words(thread_name(old), " of ", old.launch->kernel, " ", verb(old.touch), " it");
        return Rival{
            region.begin + at, {{old.pc}, what}, !is_read(old.touch), true, old.launch->mark};
      }
      at = next;
    }
  }
  return {};
}

std::optional<Rival> rival_of(const Region& region, const Span& span, bool writes,
                              const Progress& done) {
  std::optional<Rival> rival = rival_among_spans(region, span, writes, done);
  return rival ? rival : rival_among_kernels(region, span, writes, done);
}

void report_stream_race(const std::string& what, const Rival& rival) {
  Clue other = rival.clue;
  other.what += ", in another stream";
  report({Fault::stream_race,
          "race between streams",
          {{call_stack(), what}, other},
          streams_advice,
          2});
}

}  // namespace

void note_launch(Mark mark, Time start) {
  if (running_launches().size() <= mark.stream) running_launches().resize(mark.stream + 1);
  running_launches()[mark.stream].push_back({mark.serial, start});
}

void note_replay(Region& region, bool writes, Mark mark) {
  std::vector<PendingSpan>& pending = region.shadow.pending;
  const auto superseded = [&](const PendingSpan& old) {
    return old.replayed && old.mark.stream == mark.stream && old.writes <= writes;
  };
  pending.erase(std::remove_if(pending.begin(), pending.end(), superseded), pending.end());
  pending.push_back(
      {{region.begin, region.bytes}, writes, watch->launch().shape.name, mark, {}, true});
  region.shadow.idle = false;
}

Stamp horizon_for(const Progress& done) {
  Time horizon = watch->ordering.now() + 1;
  for (size_t stream = 0; stream < running_launches().size(); ++stream) {
    std::deque<RunningLaunch>& launches = running_launches()[stream];
    while (!launches.empty() && host_progress().covers({stream, launches[0].serial})) {
      launches.pop_front();
    }
    const auto over = [&](const RunningLaunch& old) { return done.covers({stream, old.serial}); };
    const auto first = std::partition_point(launches.begin(), launches.end(), over);
    if (first != launches.end()) horizon = std::min(horizon, first->start);
  }
  return first_stamp_at(horizon);
}

// Returns the bytes around the access that no such span comes near.
Shadow::Window check_against_copies(Region& region, const Attempt& attempt) {
  const char *low = region.begin, *high = low + region.bytes;
  const bool writes = !is_read(attempt.site.touch);
  drop_finished_spans(region.shadow);
  for (const PendingSpan& old : region.shadow.pending) {
    if ((!writes && !old.writes) || watch->ordering.streams_done().covers(old.mark) ||
        passes_over(old))
      continue;
    const char *begin = old.span.row(0), *end = begin + old.span.extent();
    if (begin > attempt.address) {
      high = std::min(high, begin);
    } else {
      low = std::max(low, end);
    }
    if (first_common_byte(old.span, attempt.address, attempt.size) &&
        first_time(Fault::stream_race, attempt.site.pc)) {
      report_stream_race(words(current_thread_name(), " ", verb(attempt.site.touch), " ",
                               element_name(region, attempt.address, attempt.size)),
                         rival_from(old, attempt.address));
    }
    if (was_seen(Fault::stream_race, attempt.site.pc)) return {0, region.bytes};
  }
  return {static_cast<size_t>(low - region.begin), static_cast<size_t>(high - region.begin)};
}

void check_host_against_streams(Region& region, const Attempt& attempt) {
  Shadow& shadow = region.shadow;
  drop_finished_spans(shadow);
  shadow.idle = shadow.pending.empty() && shadow.gang < horizon_for(host_progress());
  if (shadow.idle || was_seen(Fault::missing_synchronize, attempt.site.pc)) return;

  const Touch touch = attempt.site.touch;
  const std::optional<Rival> rival =
      rival_of(region, {attempt.address, attempt.size}, !is_read(touch), host_progress());
  if (!rival) return;
  if (touch == Touch::volatile_read) return host_progress().add(rival->mark);  // it polls a flag
  first_time(Fault::missing_synchronize, attempt.site.pc);
  const char* const deed = rival->writes ? "uses the results." : "changes the input.";
  report({Fault::missing_synchronize,
          rival->is_kernel ? "the host does not wait for the kernel"
                           : "the host does not wait for the stream",
          {{call_stack(), words("the host ", verb(touch), " ",
                                element_name(region, attempt.address, attempt.size))},
           rival->clue},
          rival->is_kernel ? words("A launch returns at once, and the kernel runs later. Call "
                                   "cudaDeviceSynchronize() before the host ",
                                   deed)
                           : words("That call returns at once, and its work is done later. Call "
                                   "cudaStreamSynchronize() on its stream before the host ",
                                   deed),
          2});
}

void checker::work_touches(const Span& span, bool writes, const char* name, Mark mark,
                           const Progress& after) {
  Region* const region = present ? region_near(span.begin) : nullptr;
  if (!region || span.rows == 0 || span.row_bytes == 0) return;
  std::vector<PendingSpan>& pending = region->shadow.pending;
  drop_finished_spans(region->shadow);
  if (const std::optional<Rival> rival = rival_of(*region, span, writes, after)) {
    report_stream_race(
        words(name, writes ? " writes " : " reads ", element_name(*region, rival->address, 1)),
        *rival);
  }

  // Whatever races with an earlier span of the same bytes in this stream races with this one too.
  const auto superseded = [&](const PendingSpan& old) {
    return old.mark.stream == mark.stream && old.writes <= writes && old.span.begin == span.begin &&
           old.span.row_bytes == span.row_bytes && old.span.rows == span.rows &&
           old.span.pitch == span.pitch;
  };
  pending.erase(std::remove_if(pending.begin(), pending.end(), superseded), pending.end());
  constexpr size_t most_spans = 1024;
  if (pending.size() == most_spans) pending.erase(pending.begin());
  pending.push_back({span, writes, name, mark, call_stack()});
  region->shadow.idle = false;
}

}  // namespace pop_emulator
