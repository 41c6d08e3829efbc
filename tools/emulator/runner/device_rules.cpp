#include "tools/emulator/runner/device_rules.hpp"

#include <algorithm>
#include <set>

#include "common/support/strings.hpp"
#include "tools/emulator/runner/host_library.hpp"
#include "tools/emulator/runner/variable_rules.hpp"

namespace pop_emulator {
namespace {

using pop::concat;
using Use = ObjectSymbol::Use;

constexpr const char* needs_relaxing = " in device code, unless it gets --expt-relaxed-constexpr";

class DeviceRules : Survey {
 public:
  DeviceRules(const std::string& path, const SourceFiles& files, const CompileSettings& settings)
      : Survey(path, files), settings_(settings) {}

  Breaches check(const std::vector<Need>& lacking) {
    for (const ObjectSymbol& function : object.symbols()) {
      if (std::none_of(function.uses.begin(), function.uses.end(), enters_kernel)) continue;
      check_result(function);
      follow(function);
    }
    for (const ObjectSymbol& function : object.symbols()) {
      if (function.uses.empty() || reached_.count(&function) > 0) continue;
      check_host_function(function);
      check_unreached_function(function);
    }
    variables_.check_constant_bytes();
    if (!lacking.empty()) check_features(lacking);
    return breaches;
  }

 private:
  static bool enters_kernel(const Use& use) {
    return pop::starts_with(use.symbol->symbol, "_ZN12pop_emulator12enter_kernel");
  }

  // nvcc only warns of a call in a function that is for the host as well.
  Breach::Weight weight_of_call_at(const Place& place) const {
    Breach::Weight weight = Breach::doubtful;
    for (const auto& [name, d] : outline) {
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
        variables_.check_use(function, use, Breach::refused);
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
    if (!spells(sources, {"cuda", "::"}) && !spells(sources, {"namespace", "cuda"}) &&
        !spells(sources, {"thrust"}) && !spells(sources, {"cub"})) {
      return false;
    }
    for (const SourceFile& file : sources) {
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
    if (!library || (!is_std && outline.count(name) > 0)) return false;
    if (is_std && use.symbol->kind == ObjectSymbol::read_only) return false;
    if (name_of(*use.symbol)[0] == '~') return true;  // its constructor has been reported
    const bool is_constexpr = library->kind == HostLibrary::is_constexpr ||
                              (library->kind == HostLibrary::algorithm && settings_.standard >= 20);
    if (is_constexpr && settings_.relaxed_constexpr) return true;

    const Place at = object.place(function, use.offset);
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
           function.qualified_name() == name && outline.count(name) > 0 && !find(name, may_differ);
  }

  bool calls_host_function(const ObjectSymbol& function, const Use& use) {
    const Declared* const callee = host_definition_of(*use.symbol);
    if (!callee && !is_foreign_host_function(*use.symbol)) return false;
    const bool is_constexpr = callee && callee->is_constexpr;
    if (is_constexpr && settings_.relaxed_constexpr) return false;

    Place at = object.place(function, use.offset);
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
    if (outline.count(maker) == 0 || find(maker, may_mark)) return false;
    if (object.place(function, use.offset).file.empty()) return false;
    report(Breach::refused, object.place(*use.symbol),
           "nvcc refuses a lambda of the host in device code",
           "Write [=] __device__ (...) { ... }, and give nvcc --extended-lambda.");
    return true;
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
      report(Breach::wrong, object.place(function, use.offset),
             concat("nvcc refuses a call of the __device__ function ", use.symbol->qualified_name(),
                    " in host code"),
             "Mark it __host__ __device__, and both can call it.");
    }
  }

  // A kernel may yet call it, through a pointer or from another file.
  void check_unreached_function(const ObjectSymbol& function) {
    const auto is_host_variable = [&](const Use& use) {
      return variables_.is_of_host(*use.symbol);
    };
    const auto is_device_only = [](const Declared& d) { return d.marks.gpu_only(); };
    if (!find(name_of(function), is_device_only) ||
        std::none_of(function.uses.begin(), function.uses.end(), is_host_variable) ||
        !definition_of(function, is_device_only)) {
      return;
    }
    for (const Use& use : function.uses) variables_.check_use(function, use, Breach::doubtful);
  }

  void check_features(const std::vector<Need>& lacking) {
    for (const ObjectSymbol* function : reached_) {
      if (function->uses.empty() ||
          pop::starts_with(function->qualified_name(), "pop_emulator::") ||
          (outline.count(name_of(*function)) == 0 && name_of(*function) != "operator")) {
        continue;
      }
      std::vector<uint64_t> offsets;
      for (const Use& use : function->uses) {
        if (!is_hook(*use.symbol)) offsets.push_back(use.offset);
      }
      if (offsets.empty()) continue;
      for (const std::vector<Place>& chain : object.places(*function, offsets)) {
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

  const CompileSettings& settings_;
  VariableRules variables_{*this};
  std::set<const ObjectSymbol*> reached_;  // from a kernel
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
