#include "tools/emulator/rewriter/rewrite.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

// The emulator's cuda_runtime.h does the work of all of these.
constexpr std::string_view runtime_headers =
    "cuda_runtime.h cuda_runtime_api.h cuda_profiler_api.h device_launch_parameters.h "
    "device_functions.h device_atomic_functions.h driver_types.h math_constants.h "
    "vector_types.h vector_functions.h";

// `i` is the word "include". Returns the last token of the directive.
int rewrite_include(Source& source, int i, const IncludeResolver& resolve) {
  int last = i;
  std::string spelled;
  while (source[last + 1].kind != Token::end) spelled += source[++last].text;
  if (spelled.size() < 3 || (spelled[0] != '"' && spelled[0] != '<')) return last;
  const std::string name = spelled.substr(1, spelled.size() - 2);

  const auto replace = [&](const std::string& directive) {
    source.erase(i, last);
    source.replace(i, directive);
  };
  if (Token{Token::word, name, true}.is_one_of(runtime_headers)) {
    replace("include <cuda_runtime.h>");
  } else if (const std::string_view ours = library_header(name); !ours.empty()) {
    replace("include <" + std::string(ours) + '>');
  } else if (const std::string copy = resolve ? resolve(name, spelled[0] == '"') : "";
             !copy.empty()) {
    replace("include \"" + copy + '"');
  } else if (const std::string_view feature = unsupported_header(name); !feature.empty()) {
    replace("error " + refusal(feature));
  }
  return last;
}

// Without a byte-order mark, and with every kind of line end as \n.
std::string normalised(const std::string& text) {
  std::string result;
  for (size_t i = text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') result += text[i] == '\r' ? '\n' : text[i];
  }
  return result;
}

std::string real_path(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) ? resolved : "";
}

bool is_file(const std::string& path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

class FileRewriter {
 public:
  explicit FileRewriter(const RewriteJob& job) : job_(job) {}

  std::vector<std::string> run() {
    read_file(job_.input);  // says why, if there is no such file
    files_ = {real_path(job_.input)};
    const std::string main = rewritten(files_[0]);
    for (size_t n = 1; n < files_.size(); ++n) write_scratch_file(copy_of(n), rewritten(files_[n]));

    std::string preamble = "#include <cuda_runtime.h>\n";
    if (uses_thrust_) preamble += "#include <emulator/thrust.h>\n";
    preamble += "POP_IF_CHECKED([[maybe_unused]] static const bool pop_sources[] = {\n";
    for (const std::string& file : files_) {
      preamble += "  ::pop_emulator::add_source(" + shown(file) + "),\n";
    }
    write_scratch_file(job_.output, preamble + "};)\n" + main);
    return files_;
  }

 private:
  std::string rewritten(const std::string file) {  // a copy, because files_ grows meanwhile
    const std::string text = read_file(file);
    if (text.find('\0') != text.npos) {
      throw std::runtime_error(shown_name(file, job_.root) +
                               " is not source code in UTF-8: save it in that encoding");
    }
    const auto resolve = [&](const std::string& name, bool quoted) {
      if (name.rfind("thrust/", 0) == 0) {  // which stays as it is, and comes from the system
        uses_thrust_ = true;
        return std::string();
      }
      std::vector<std::string> folders = job_.include_folders;
      if (quoted) folders.insert(folders.begin(), file.substr(0, file.rfind('/')));
      for (const std::string& folder : folders) {
        const std::string path = name[0] == '/' ? name : folder + '/' + name;
        if (is_file(path)) return include(real_path(path));
      }
      return std::string();
    };
    return "#line 1 " + shown(file) + '\n' + rewrite_text(text, resolve) + '\n';
  }

  std::string include(const std::string& file) {
    const size_t n = std::find(files_.begin() + 1, files_.end(), file) - files_.begin();
    if (n == files_.size()) files_.push_back(file);
    return copy_of(n).substr(job_.output.rfind('/') + 1);
  }

  std::string copy_of(size_t n) const { return job_.output + '.' + std::to_string(n) + ".h"; }

  std::string shown(const std::string& file) const {
    return string_literal(shown_name(file, job_.root));
  }

  const RewriteJob& job_;
  std::vector<std::string> files_;
  bool uses_thrust_ = false;
};

[[noreturn]] void fail(const char* action, const std::string& path) {
  throw std::runtime_error(action + path + ": " + std::strerror(errno));
}

}  // namespace

std::string rewrite_text(const std::string& text, const IncludeResolver& resolve) {
  const std::string clean = normalised(text);
  Source source(clean);
  for (int i = 0; i < source.size(); ++i) {
    if (source[i].is("include") && source[i - 1].is("#")) {
      i = rewrite_include(source, i, resolve);
      continue;
    }
    rewrite_nvcc_dialect(source, i);
    if (source[i].is("__noinline__") && !source[i - 1].is("(")) source.erase(i, i);
    rewrite_launch(source, i);
    rewrite_address(source, i);
    rewrite_kernel(source, i);
    rewrite_library_calls(source, i);
    rewrite_variable(source, i);
    rewrite_vector(source, i);
    rewrite_by_value(source, i);
    refuse_unsupported(source, i);
    refuse_parts_of_libraries(source, i);
    guard_functor(source, i);
  }
  for (int i = 0; i < source.size(); ++i) i = rewrite_inline_ptx(source, i);
  for (int i = 0; i < source.size(); ++i) i = rewrite_arithmetic(source, i);
  return source.edited();
}

std::vector<std::string> rewrite_file(const RewriteJob& job) { return FileRewriter(job).run(); }

std::string shown_name(const std::string& file, const std::string& root) {
  const std::string folder = real_path(root) + '/';
  return folder.size() > 1 && file.rfind(folder, 0) == 0 ? file.substr(folder.size()) : file;
}

std::string read_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (!file) fail("cannot read ", path);
  std::string text;
  char piece[1 << 14];
  while (const size_t n = std::fread(piece, 1, sizeof piece, file)) text.append(piece, n);
  const bool failed = std::ferror(file);
  std::fclose(file);
  if (failed) fail("cannot read ", path);
  return text;
}

std::string read_source_code(const std::string& path) { return normalised(read_file(path)); }

void write_scratch_file(const std::string& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (!file) fail("cannot write ", path);
  const bool whole = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) != 0 || !whole) fail("cannot write ", path);
}

}  // namespace pop_emulator
