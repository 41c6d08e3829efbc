#include "tools/emulator/runner/object_file.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>
#include <sstream>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"

namespace pop_emulator {
namespace {

class Elf {
 public:
  explicit Elf(const std::string& path)
      : bytes_(read_file(path)),
        header_(*at<Elf64_Ehdr>(0)),
        sections_(at<Elf64_Shdr>(header_.e_shoff)) {}

  // Numbers that outgrow their 16 bits are kept elsewhere.
  size_t size() const { return header_.e_shnum ? header_.e_shnum : sections_[0].sh_size; }
  const Elf64_Shdr& operator[](size_t section) const { return sections_[section]; }

  const char* name_of(size_t section) const {
    const bool far = header_.e_shstrndx == SHN_XINDEX;
    const size_t names = far ? sections_[0].sh_link : header_.e_shstrndx;
    return at<char>(sections_[names].sh_offset + sections_[section].sh_name);
  }

  size_t find(uint32_t type) const {
    size_t section = size() - 1;
    while (section > 0 && sections_[section].sh_type != type) --section;
    return section;
  }

  template <class T>
  const T* contents(size_t section) const {
    return at<T>(sections_[section].sh_offset);
  }

  bool is_call(const Elf64_Rela& use, size_t section) const {
    if (header_.e_machine == EM_AARCH64) return ELF64_R_TYPE(use.r_info) == R_AARCH64_CALL26;
    return use.r_offset > 0 && contents<uint8_t>(section)[use.r_offset - 1] == 0xe8;
  }

 private:
  template <class T>
  const T* at(size_t offset) const {
    return reinterpret_cast<const T*>(bytes_.data() + offset);
  }

  const std::string bytes_;
  const Elf64_Ehdr& header_;
  const Elf64_Shdr* sections_;
};

ObjectSymbol::Kind kind_of(const Elf64_Sym& entry, const Elf& elf, size_t section) {
  const int type = ELF64_ST_TYPE(entry.st_info);
  if (entry.st_shndx == SHN_UNDEF) return ObjectSymbol::undefined;
  if (type == STT_FUNC) return ObjectSymbol::function;
  if (type != STT_OBJECT && type != STT_TLS) return ObjectSymbol::other;
  const bool writable = (elf[section].sh_flags & SHF_WRITE) &&
                        !pop::starts_with(elf.name_of(section), ".data.rel.ro");
  return writable ? ObjectSymbol::variable : ObjectSymbol::read_only;
}

// The last character of the bracket that opens at `i`. A < in parentheses may be a comparison.
size_t end_of_bracket(const std::string& text, size_t i) {
  const char* const opening = text[i] == '<' ? "<" : "([{";
  const char* const closing = text[i] == '<' ? ">" : ")]}";
  for (int depth = 0; i < text.size(); ++i) {
    if (*opening == '<' && text[i] == '(') i = end_of_bracket(text, i);
    if (i == text.size()) break;
    depth += std::string_view(opening).find(text[i]) != text.npos;
    depth -= std::string_view(closing).find(text[i]) != text.npos;
    if (depth == 0) break;
  }
  return i;
}

}  // namespace

std::string demangled(const std::string& symbol) {
  if (!pop::starts_with(symbol, "_Z")) return symbol;
  char* const text = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string result = text ? text : symbol;
  std::free(text);
  return result;
}

std::string ObjectSymbol::qualified_name() const {
  const std::string full = demangled(symbol);
  std::string name;
  for (size_t i = 0; i < full.size(); ++i) {
    const char c = full[i];
    const bool in_word = c == '_' || std::isalnum(static_cast<unsigned char>(c));
    if (!in_word && (name == "operator" || pop::ends_with(name, "::operator"))) break;
    if (c == '<' || c == '(' || c == '[' || c == '{') {
      name += c == '{' ? "{}" : "";
      i = end_of_bracket(full, i);
    } else if (c == '$' && full.compare(i, 2, "$_") == 0) {  // clang's name for a lambda
      name += "{}";
      i = std::min(full.find(':', i), full.size()) - 1;
    } else if (c == ' ' && full[i - 1] == ')' && full.compare(i, 6, " const") == 0) {
      i += 5;
    } else {
      name = c == ' ' ? "" : name + c;  // what came before a space was the result
    }
  }
  return name;
}

std::string ObjectSymbol::name() const {
  const std::string qualified = qualified_name();
  return qualified.substr(qualified.rfind(':') + 1);
}

ObjectFile::ObjectFile(const std::string& path, const SourceFiles& sources)
    : path_(path), sources_(sources) {
  const Elf elf(path);
  const size_t table = elf.find(SHT_SYMTAB), far_sections = elf.find(SHT_SYMTAB_SHNDX);
  const Elf64_Sym* const entries = elf.contents<Elf64_Sym>(table);
  symbols_.resize(elf[table].sh_size / sizeof(Elf64_Sym));

  std::vector<size_t> section_of(symbols_.size());
  std::vector<ObjectSymbol*> owner(elf.size());  // the symbol that a section is named after
  for (size_t i = 0; i < symbols_.size(); ++i) {
    const Elf64_Sym& entry = entries[i];
    size_t& section = section_of[i];
    if (entry.st_shndx < SHN_LORESERVE) section = entry.st_shndx;
    if (entry.st_shndx == SHN_XINDEX) section = elf.contents<uint32_t>(far_sections)[i];
    ObjectSymbol& symbol = symbols_[i];
    symbol = {kind_of(entry, elf, section),
              elf.contents<char>(elf[table].sh_link) + entry.st_name,
              elf.name_of(section),
              entry.st_size,
              {}};
    if (pop::ends_with(symbol.section, '.' + symbol.symbol)) owner[section] = &symbol;
  }

  for (size_t list = 0; list < elf.size(); ++list) {
    if (elf[list].sh_type != SHT_RELA) continue;
    const size_t section = elf[list].sh_info;
    if (!owner[section] || owner[section]->kind != ObjectSymbol::function) continue;
    for (size_t i = 0; i < elf[list].sh_size / sizeof(Elf64_Rela); ++i) {
      const Elf64_Rela& use = elf.contents<Elf64_Rela>(list)[i];
      const size_t target = ELF64_R_SYM(use.r_info);
      const ObjectSymbol* const used = owner[section_of[target]];
      owner[section]->uses.push_back(
          {used ? used : &symbols_[target], use.r_offset, elf.is_call(use, section)});
    }
  }
}

// The compiler puts its working folder before a relative name, so we compare the ends.
Place ObjectFile::own_place(const std::string& answer) const {
  const size_t colon = answer.rfind(':');
  const std::string path = '/' + answer.substr(0, colon);
  Place place;
  for (const SourceFile& file : sources_) {
    if (file.name.size() <= place.file.size() || !pop::ends_with(path, '/' + file.name)) continue;
    place = {file.name, std::atoi(answer.c_str() + colon + 1)};
  }
  return place;
}

std::vector<std::vector<Place>> ObjectFile::places(const ObjectSymbol& function,
                                                   const std::vector<uint64_t>& offsets) const {
  Words command = {"addr2line", "-a", "-i", "-e", path_, "-j", function.section};
  for (const uint64_t offset : offsets) {
    std::ostringstream number;
    number << std::hex << offset;
    command.push_back(number.str());
  }
  std::vector<std::vector<Place>> places;
  for (const std::string& answer : pop::split(run_tool(command).out, '\n')) {
    if (answer.find(':') == answer.npos) {
      places.emplace_back();  // the offset, which comes before its lines
    } else if (!places.empty()) {
      places.back().push_back(own_place(answer));
    }
  }
  places.resize(offsets.size());
  return places;
}

Place ObjectFile::place(const ObjectSymbol& function, uint64_t offset) const {
  const std::vector<Place> chain = places(function, {offset})[0];
  return chain.empty() ? Place{} : chain[0];
}

}  // namespace pop_emulator
