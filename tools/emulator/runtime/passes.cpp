// A function or variable has the same symbol in every pass, so we find it in the symbol tables.
#include "tools/emulator/runtime/passes.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {
namespace {

struct Symbol {
  std::string_view name, file;  // the file tells static functions of one name apart
  char* address;
  bool is_pointer;  // a variable of that size
};

using Symbols = std::vector<Symbol>;

Symbols read_symbols(const std::string& path, void* loaded) {
  link_map* map;
  dlinfo(loaded, RTLD_DI_LINKMAP, &map);
  const int file = open(path.c_str(), O_RDONLY);
  const auto* bytes = static_cast<const char*>(
      mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0));
  close(file);
  Symbols symbols;
  if (bytes == MAP_FAILED) return symbols;

  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes);
  const auto* sections = reinterpret_cast<const Elf64_Shdr*>(bytes + header.e_shoff);
  for (const Elf64_Shdr* table = sections; table < sections + header.e_shnum; ++table) {
    if (table->sh_type != SHT_SYMTAB) continue;
    const auto* entries = reinterpret_cast<const Elf64_Sym*>(bytes + table->sh_offset);
    std::string_view source;
    for (size_t i = 0; i < table->sh_size / sizeof *entries; ++i) {
      const Elf64_Sym& entry = entries[i];
      const std::string_view name = bytes + sections[table->sh_link].sh_offset + entry.st_name;
      const int type = ELF64_ST_TYPE(entry.st_info);
      const bool is_pointer = type == STT_OBJECT && entry.st_size == sizeof(void*);
      if (type == STT_FILE) source = name;
      if (entry.st_shndx == SHN_UNDEF || (type != STT_FUNC && !is_pointer)) continue;
      symbols.push_back(
          {name, source, reinterpret_cast<char*>(map->l_addr + entry.st_value), is_pointer});
    }
  }
  return symbols;
}

const Symbols& program_symbols() {
  static const Symbols& symbols =
      *new Symbols(read_symbols("/proc/self/exe", dlopen(nullptr, RTLD_NOW)));
  return symbols;
}

class OtherPass {
 public:
  // Its own initialisers never run, or the program's constructors would run twice. So it gets the
  // host's references to __device__ variables and their kin from here.
  explicit OtherPass(Symbols symbols) : symbols_(std::move(symbols)) {
    for (const Symbol& ours : program_symbols()) {
      if (!ours.is_pointer || !is_device_address(*reinterpret_cast<void**>(ours.address))) continue;
      if (ours.name.substr(0, 3) == "_ZZ") continue;  // a function's own, which it sets itself
      void** const theirs = reinterpret_cast<void**>(twin_of(ours));
      if (theirs && !*theirs) *theirs = *reinterpret_cast<void**>(ours.address);
    }
  }

  const void* twin_of(const void* function) {
    const auto [entry, is_new] = twins_.try_emplace(function);
    for (size_t i = 0; is_new && !entry->second && i < program_symbols().size(); ++i) {
      if (program_symbols()[i].address == function) entry->second = twin_of(program_symbols()[i]);
    }
    return entry->second;
  }

 private:
  char* twin_of(const Symbol& ours) const {
    char* found = nullptr;
    for (const Symbol& other : symbols_) {
      if (other.name != ours.name || other.address == ours.address) continue;
      if (!found || other.file == ours.file) found = other.address;
    }
    return found;
  }

  Symbols symbols_;
  std::map<const void*, const void*> twins_;
};

// The runner leaves a script beside the program that builds it.
OtherPass* load_optimised_pass() {
  FILE* const shell = popen("sh \"$POP_EMULATOR_PROGRAM.sh\" 2>/dev/null", "r");
  if (!shell || pclose(shell) != 0) return nullptr;
  const std::string path = std::string(getenv("POP_EMULATOR_PROGRAM")) + ".so";
  void* const library = dlopen(path.c_str(), RTLD_LAZY);
  return library ? new OtherPass(read_symbols(path, library)) : nullptr;
}

OtherPass* other_pass(Pass pass) {
  if (!is_stand_alone()) return nullptr;
  if (pass == Pass::checked) {
    static OtherPass* const checked = new OtherPass(program_symbols());
    return checked;
  }
  static OtherPass* const optimised = load_optimised_pass();
  return optimised;
}

}  // namespace

std::string symbol_around(const void* pc) {
  const Symbol* nearest = nullptr;
  for (const Symbol& symbol : program_symbols()) {
    if (symbol.address <= pc && (!nearest || symbol.address > nearest->address)) nearest = &symbol;
  }
  return std::string(nearest ? nearest->name : "");
}

std::optional<Launch> in_pass(Pass pass, const Launch& launch) {
  OtherPass* const other = other_pass(pass);
  if (!other) return {};
  Launch moved = launch;
  const void* const start = other->twin_of(reinterpret_cast<const void*>(launch.run_thread));
  if (start)
    moved.run_thread = reinterpret_cast<decltype(launch.run_thread)>(const_cast<void*>(start));
  if (launch.function) moved.function = other->twin_of(launch.function);
  if (launch.function ? moved.function != nullptr : start != nullptr) return moved;
  if (pass == Pass::checked) {
    leave_unchecked(std::string(launch.name) +
                    " exists only where __CUDA_ARCH__ is not defined, so the host's copy ran.");
  }
  return {};
}

}  // namespace pop_emulator
