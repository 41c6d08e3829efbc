#include "tools/emulator/emulate/verdict.hpp"

#include "common/support/cli/table.hpp"

namespace pop_emulator {
namespace {

using pop::concat;
using pop::with_commas;

std::vector<std::string> cells(const std::string& name, const Counts& c) {
  return {name,
          with_commas(c.sectors),
          with_commas(c.fewest_sectors),
          with_commas(c.bank_conflicts),
          with_commas(c.atomics),
          with_commas(c.barriers)};
}

void record(pop::Output& output, const std::string& path, const Counts& counts) {
  output.record(path + "sectors", counts.sectors);
  output.record(path + "fewest_sectors", counts.fewest_sectors);
  output.record(path + "bank_conflicts", counts.bank_conflicts);
  output.record(path + "atomics", counts.atomics);
  output.record(path + "barriers", counts.barriers);
}

void record(pop::Output& output, const std::string& path, const SourceLine& at) {
  output.record(path + "file", at.file);
  output.record(path + "line", at.line);
}

void record(pop::Output& output, const std::string& path, const Finding& finding) {
  output.record(path + "kind", finding.kind);
  output.record(path + "kernel", finding.kernel);
  record(output, path, finding.evidence[0]);
  output.record(path + "text", finding.text);
}

}  // namespace

void show_counts(pop::Output& output, const std::vector<KernelCounts>& kernels) {
  std::vector<std::vector<std::string>> table = {
      {"kernel and line", "sectors", "fewest", "bank conflicts", "atomics", "barriers"}};
  output.record_empty_list("counts");
  for (size_t k = 0; k < kernels.size(); ++k) {
    const KernelCounts& kernel = kernels[k];
    const std::string path = concat("counts/", k, "/");
    output.record(path + "kernel", kernel.kernel);
    output.record(path + "launches", kernel.launches);
    record(output, path, kernel);
    const std::string times = kernel.launches > 1 ? concat(", ", kernel.launches, " launches") : "";
    table.push_back(cells(kernel.kernel + times, kernel));

    for (size_t i = 0; i < kernel.lines.size(); ++i) {
      const LineCounts& line = kernel.lines[i];
      record(output, concat(path, "lines/", i, "/"), static_cast<const SourceLine&>(line));
      record(output, concat(path, "lines/", i, "/"), static_cast<const Counts&>(line));
      const std::string file = line.file.substr(line.file.rfind('/') + 1);
      table.push_back(cells(concat("  ", file, ":", line.line), line));
    }
    if (kernel.picture.empty()) continue;
    output.show({concat("accesses-", k + 1), "Who touches what in " + kernel.kernel,
                 "Recorded by the emulator, in the kernel's first block.", kernel.picture});
  }
  output.note("");
  for (const std::string& line : pop::lay_out_table(table)) output.note(line);
}

void show_verdict(pop::Output& output, const Results& results) {
  const size_t findings = results.findings.size();
  output.record("device", "emulated");
  output.record("status", results.exit.status);
  output.record("output", results.exit.out);
  output.record("complete", results.complete());
  output.record_empty_list("unchecked");
  for (size_t i = 0; i < results.unchecked.size(); ++i) {
    output.record(concat("unchecked/", i), results.unchecked[i]);
  }
  output.record_empty_list("warnings");
  for (size_t i = 0; i < results.warnings.size(); ++i) {
    record(output, concat("warnings/", i, "/"), results.warnings[i]);
    output.record(concat("warnings/", i, "/text"), results.warnings[i].what);
  }
  output.record_empty_list("findings");
  for (size_t i = 0; i < findings; ++i) {
    record(output, concat("findings/", i, "/"), results.findings[i]);
  }

  for (const std::string& sentence : results.verdict()) output.note(sentence);
}

}  // namespace pop_emulator
