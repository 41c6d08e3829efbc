#include "tools/emulator/runner/device_rules.hpp"

#include <algorithm>
#include <set>

#include "common/support/strings.hpp"
#include "tools/emulator/runner/host_library.hpp"
#include "tools/emulator/runner/object_file.hpp"
#include "tools/emulator/runner/outline.hpp"

namespace pop_emulator {
namespace {

using pop::concat;
using Use = ObjectSymbol::Use;

constexpr uint64_t most_constant_bytes = 64 << 10;
constexpr const char* needs_relaxing = " in device code, unless it gets --expt-relaxed-constexpr";

bool is_within(const Place& place, const SourceFile& file, int first_line, int last_line) {
  return place.file == file.name && first_line <= place.line && place.line <= last_line;
}

// Is this name assigned to, perhaps through an index or a member?
bool is_assigned(const Source& tokens, int name) {
  const auto is_step = [&](int i) {
    return tokens[i].is_one_of("+ -") && tokens[i + 1].is(tokens[i].text) && tokens.touches_next(i);
  };
  if (tokens[name - 1].is_one_of(". -> * &") || tokens[name - 1].kind == Token::word) return false;
  int next = name + 1;
  while (tokens[next].is(".") || (tokens[next].is("[") && tokens.partner(next) > 0)) {
    next = tokens[next].is(".") ? next + 2 : tokens.partner(next) + 1;
  }
  if (is_step(next) || is_step(name - 2)) return true;
  if (tokens[next].is_one_of("+ - * / % & | ^") && tokens.touches_next(next)) ++next;
  return tokens[next].is("=") && !tokens[next + 1].is("=");
}

class DeviceRules {
 public:
  DeviceRules(const std::string& object, const SourceFiles& sources,
              const CompileSettings& settings)
      : sources_(sources),
        settings_(settings),
        object_(object, sources),
        outline_(outline_of(sources)) {}

  Breaches check(const std::vector<Need>& lacking) {
    for (const ObjectSymbol& function : object_.symbols()) {
      if (std::none_of(function.uses.begin(), function.uses.end(), enters_kernel)) continue;
      check_result(function);
      follow(function);
    }
    for (const ObjectSymbol& function : object_.symbols()) {
      if (!function.uses.empty() && reached_.count(&function) == 0) check_host_function(function);
    }
    check_constant_bytes();
    if (!lacking.empty()) check_features(lacking);
    return breaches_;
  }

 private:
  static bool enters_kernel(const Use& use) {
    return pop::starts_with(use.symbol->symbol, "_ZN12pop_emulator12enter_kernel");
  }

  const std::string& name_of(const ObjectSymbol& symbol) {
    const auto [entry, is_new] = names_.try_emplace(&symbol);
    if (is_new) entry->second = symbol.name();
    return entry->second;
  }

  template <class Test>
  const Declared* find(std::string_view name, Test test) const {
    for (auto [each, end] = outline_.equal_range(name); each != end; ++each) {
      if (test(each->second)) return &each->second;
    }
    return nullptr;
  }

  // The definition that this function was compiled from, if it surely passes the test.
  template <class Test>
  const Declared* definition_of(const ObjectSymbol& function, Test test) {
    const std::string& name = name_of(function);
    const auto passes = [&](const Declared& d) {
      return d.kind == Declared::definition && test(d);
    };
    if (function.kind != ObjectSymbol::function || !find(name, passes)) return nullptr;
    const auto [start, is_new] = starts_.try_emplace(&function);
    if (is_new) start->second = object_.place(function);
    const Place& place = start->second;
    const auto is_here = [&](const Declared& d) {
      return d.kind == Declared::definition && is_within(place, *d.file, d.first_line, d.body_line);
    };
    if (find(name, [&](const Declared& d) { return is_here(d) && !test(d); })) return nullptr;
    return find(name, is_here);
  }

  // A definition takes on the marks of an earlier prototype.
  const Declared* host_definition_of(const ObjectSymbol& function) {
    const auto is_marked = [](const Declared& d) {
      return d.kind == Declared::prototype && d.marks.for_gpu();
    };
    if (find(name_of(function), is_marked)) return nullptr;
    return definition_of(function, [](const Declared& d) { return !d.marks.for_gpu(); });
  }

  // nvcc only warns of a call in a function that is for the host as well.
  Breach::Weight weight_of_call_at(const Place& place) const {
    Breach::Weight weight = Breach::doubtful;
    for (const auto& [name, d] : outline_) {
      if (d.kind != Declared::definition || !is_within(place, *d.file, d.first_line, d.last_line)) {
        continue;
      }
      if ((d.marks.for_gpu() && d.marks.host) || d.inside.host || d.is_constexpr) {
        return Breach::doubtful;
      }
      weight = Breach::refused;
    }
    return weight;
  }

  void report(Breach::Weight weight, const Place& at, const std::string& what,
              std::string_view advice) {
    if (!at.file.empty())
      breaches_.push_back({weight, at.file, at.line, what, std::string(advice)});
  }

  void check_result(const ObjectSymbol& kernel) {
    const Declared* const d = definition_of(kernel, [](auto& d) { return d.returns_value; });
    if (!d) return;
    report(Breach::refused, {d->file->name, d->first_line},
           "nvcc refuses a kernel that returns a value",
           "Make it void, and let it write its result through a pointer.");
  }

  void follow(const ObjectSymbol& function) {
    if (!reached_.insert(&function).second) return;
    for (const Use& use : function.uses) {
      const ObjectSymbol& used = *use.symbol;
      if (used.kind == ObjectSymbol::other || is_hook(used)) continue;
      if (uses_host_library(function, use)) continue;
      if (!use.is_call) {
        check_variable(function, use);
      } else if (!calls_host_function(function, use) && !calls_host_lambda(function, use)) {
        follow(used);
      }
    }
  }

  static bool is_hook(const ObjectSymbol& symbol) {
    return pop::starts_with(symbol.symbol, "__tsan_") ||
           pop::starts_with(symbol.symbol, "__ubsan_") ||
           pop::starts_with(symbol.symbol, "__sanitizer_");
  }

  // cuda::std and Thrust may lend the standard library's functions under names of their own.
  bool may_be_lent(const std::string& name, const Place& at) const {
    if (!spells(sources_, {"cuda", "::"}) && !spells(sources_, {"namespace", "cuda"}) &&
        !spells(sources_, {"thrust"}) && !spells(sources_, {"cub"})) {
      return false;
    }
    for (const SourceFile& file : sources_) {
      for (int i = 0; file.name == at.file && i < file.tokens.size(); ++i) {
        const Source& tokens = file.tokens;
        if (tokens[i].is("std") && !tokens[i - 1].is("::") && tokens[i + 2].is(name.substr(5)) &&
            file.line_of(i) == at.line) {
          return false;
        }
      }
    }
    return true;
  }

  bool uses_host_library(const ObjectSymbol& function, const Use& use) {
    const std::string name = library_name(use.symbol->qualified_name());
    const HostLibrary* const library = host_library_of(name);
    const bool is_std = pop::starts_with(name, "std::");
    if (!library || (!is_std && outline_.count(name) > 0)) return false;
    if (is_std && use.symbol->kind == ObjectSymbol::read_only) return false;
    const bool is_constexpr = library->kind == HostLibrary::is_constexpr ||
                              (library->kind == HostLibrary::algorithm && settings_.standard >= 20);
    if (is_constexpr && settings_.relaxed_constexpr) return true;

    const Place at = object_.place(function, use.offset);
    if (at.file.empty() || (library->kind != HostLibrary::never && may_be_lent(name, at))) {
      return true;
    }
    report(is_constexpr ? Breach::doubtful : weight_of_call_at(at), at,
           concat("nvcc refuses ", name == "__cxa_throw" ? "throw" : name,
                  is_constexpr ? needs_relaxing : " in device code"),
           library->advice);
    return true;
  }

  // Of another file: this one has only prototypes, none of them marked.
  bool is_foreign_host_function(const ObjectSymbol& function) {
    const auto may_differ = [](const Declared& d) {
      return d.kind != Declared::prototype || d.marks.for_gpu();
    };
    const std::string& name = name_of(function);
    return function.kind == ObjectSymbol::undefined && pop::starts_with(function.symbol, "_Z") &&
           function.qualified_name() == name && outline_.count(name) > 0 && !find(name, may_differ);
  }

  bool calls_host_function(const ObjectSymbol& function, const Use& use) {
    const Declared* const callee = host_definition_of(*use.symbol);
    if (!callee && !is_foreign_host_function(*use.symbol)) return false;
    const bool is_constexpr = callee && callee->is_constexpr;
    if (is_constexpr && settings_.relaxed_constexpr) return false;

    Place at = object_.place(function, use.offset);
    const Breach::Weight weight = is_constexpr ? Breach::doubtful : weight_of_call_at(at);
    if (at.file.empty() && callee) at = {callee->file->name, callee->first_line};
    const std::string name = use.symbol->qualified_name();
    report(weight, at,
           concat("nvcc refuses a call of the host function ", name,
                  is_constexpr ? needs_relaxing : " in device code"),
           concat("Put __device__ before ", name,
                  ", or __host__ __device__ if the host calls it too."));
    return !is_constexpr;
  }

  bool calls_host_lambda(const ObjectSymbol& function, const Use& use) {
    if (name_of(*use.symbol) != "operator") return false;
    const Words parts = pop::split(use.symbol->qualified_name(), ':');
    if (parts.size() < 3 || parts[parts.size() - 2] != "{}") return false;
    const std::string& maker = parts[parts.size() - 3];
    const auto may_mark = [](const Declared& d) {
      return d.marks.for_gpu() || d.inside.for_gpu() || d.is_constexpr;
    };
    if (outline_.count(maker) == 0 || find(maker, may_mark)) return false;
    if (object_.place(function, use.offset).file.empty()) return false;
    report(Breach::refused, object_.place(*use.symbol),
           "nvcc refuses a lambda of the host in device code",
           "Write [=] __device__ (...) { ... }, and give nvcc --extended-lambda.");
    return true;
  }

  void check_variable(const ObjectSymbol& function, const Use& use) {
    const ObjectSymbol& used = *use.symbol;
    const std::string& name = name_of(used);
    const bool is_local =
        pop::starts_with(used.symbol, "_ZZ") || pop::starts_with(used.symbol, "_ZG");
    if (used.kind == ObjectSymbol::function || is_local) return;
    if (find(name, [](const Declared& d) { return d.marks.constant; })) {
      return check_constant_use(function, use);
    }
    if (find(name, [](const Declared& d) { return d.marks.for_gpu(); })) return;

    // nvcc puts the value of a constant in its place, but not of an array. `dim3 size(8, 8);` has
    // the form of a prototype.
    const Declared* const variable = find(name, [&](const Declared& d) {
      if (used.kind == ObjectSymbol::read_only) return d.is_array && !d.is_constexpr;
      return d.kind == Declared::variable || used.kind == ObjectSymbol::variable;
    });
    if (!variable || Token{Token::word, name, false}.is_one_of(built_in_variables)) return;
    report(Breach::refused, object_.place(function, use.offset),
           concat("nvcc refuses the host variable ", name, " in device code"),
           "Pass it as an argument, or declare it __device__ or __constant__ and set it with "
           "cudaMemcpyToSymbol.");
  }

  // The brackets of `pointers[0][1] = 2` may lead out of constant memory.
  void check_constant_use(const ObjectSymbol& function, const Use& use) {
    const std::string& name = name_of(*use.symbol);
    if (find(name, [](const Declared& d) { return !d.marks.constant || d.may_point; })) return;
    const auto [writes, is_new] = writes_.try_emplace(name);
    for (const SourceFile& file : sources_) {
      for (int i = 0; is_new && i < file.tokens.size(); ++i) {
        if (!file.tokens[i].is(name) || !is_assigned(file.tokens, i)) continue;
        writes->second.push_back({file.name, file.line_of(i)});
      }
    }
    if (writes->second.empty()) return;
    const Place at = object_.place(function, use.offset);
    for (const Place& write : writes->second) {
      if (write.file != at.file || write.line != at.line) continue;
      report(Breach::wrong, at,
             concat("device code cannot write to ", name, ": it is __constant__"),
             "Set it from the host with cudaMemcpyToSymbol, or declare it __device__.");
    }
  }

  void check_host_function(const ObjectSymbol& function) {
    const auto is_device_only = [](const Declared& d) {
      return d.marks.gpu_only() && !d.marks.kernel && !d.is_constexpr;
    };
    const auto is_for_host = [](const Declared& d) {
      return d.kind == Declared::prototype && d.marks.host;
    };
    const auto is_plain = [](const Declared& d) { return !d.marks.for_gpu(); };
    if (!find(name_of(function), is_plain)) return;
    for (const Use& use : function.uses) {
      if (!use.is_call || use.symbol->kind != ObjectSymbol::function) continue;
      if (!find(name_of(*use.symbol), is_device_only)) continue;
      if (find(name_of(*use.symbol), is_for_host)) continue;
      const Declared* const caller = host_definition_of(function);
      if (!caller || caller->is_constexpr || !definition_of(*use.symbol, is_device_only)) continue;
      report(Breach::wrong, object_.place(function, use.offset),
             concat("nvcc refuses a call of the __device__ function ", use.symbol->qualified_name(),
                    " in host code"),
             "Mark it __host__ __device__, and both can call it.");
    }
  }

  // The rewriter keeps a variable's first value under its name with _pop at the end.
  void check_constant_bytes() {
    uint64_t total = 0, most = 0;
    const Declared* largest = nullptr;
    for (const ObjectSymbol& symbol : object_.symbols()) {
      if (symbol.kind != ObjectSymbol::variable && symbol.kind != ObjectSymbol::read_only) continue;
      std::string name = name_of(symbol);
      const bool is_first_value = pop::ends_with(name, "_pop");
      if (!is_first_value && symbol.bytes <= sizeof(void*)) continue;  // or the reference to it
      if (is_first_value) name.resize(name.size() - 4);
      const Declared* const d = find(name, [](const Declared& d) { return d.marks.constant; });
      if (!d || find(name, [](const Declared& d) { return !d.marks.constant; })) continue;
      total += symbol.bytes;
      if (symbol.bytes > most) largest = d;
      most = std::max(most, symbol.bytes);
    }
    if (total <= most_constant_bytes) return;
    report(Breach::refused, {largest->file->name, largest->first_line},
           concat("nvcc refuses ", pop::with_commas(total),
                  " bytes of __constant__ memory: a file may have 65,536"),
           "Keep a larger table in global memory, with __device__ or cudaMalloc.");
  }

  void check_features(const std::vector<Need>& lacking) {
    for (const ObjectSymbol* function : reached_) {
      if (function->uses.empty() ||
          pop::starts_with(function->qualified_name(), "pop_emulator::") ||
          (outline_.count(name_of(*function)) == 0 && name_of(*function) != "operator")) {
        continue;
      }
      std::vector<uint64_t> offsets;
      for (const Use& use : function->uses) {
        if (!is_hook(*use.symbol)) offsets.push_back(use.offset);
      }
      if (offsets.empty()) continue;
      for (const std::vector<Place>& chain : object_.places(*function, offsets)) {
        for (const Place& place : chain) check_features_at(place, lacking);
      }
    }
  }

  void check_features_at(const Place& place, const std::vector<Need>& lacking) {
    for (const Need& need : lacking) {
      if (!is_within(place, *need.file, need.line, need.last_line)) continue;
      const std::string needed = architecture_name(need.architecture);
      report(Breach::refused, {need.file->name, need.line},
             concat(need.feature, " needs ", needed, ", and --arch is ",
                    architecture_name(settings_.architecture)),
             concat("Use --arch ", needed, ", or leave --arch out."));
    }
  }

  static constexpr std::string_view built_in_variables =
      "threadIdx blockIdx blockDim gridDim warpSize";

  const SourceFiles& sources_;
  const CompileSettings& settings_;
  const ObjectFile object_;
  const Outline outline_;
  std::set<const ObjectSymbol*> reached_;  // from a kernel
  std::map<const ObjectSymbol*, std::string> names_;
  std::map<const ObjectSymbol*, Place> starts_;
  std::map<std::string, std::vector<Place>> writes_;  // to each __constant__ name
  Breaches breaches_;
};

}  // namespace

Breaches check_device_rules(const std::string& object, const SourceFiles& sources,
                            const std::vector<Need>& lacking, const CompileSettings& settings) {
  return DeviceRules(object, sources, settings).check(lacking);
}

Compiled with_breaches(Compiled compiled, const Breaches& breaches, const std::string& root) {
  if (!compiled.succeeded) return compiled;
  if (any_is_error(breaches)) return {false, explain_breaches(breaches, root)};
  compiled.messages += explain_breaches(breaches, root);
  return compiled;
}

}  // namespace pop_emulator
