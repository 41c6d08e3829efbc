#include "tools/emulator/runner/host_library.hpp"

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/tokens.hpp"

namespace pop_emulator {
namespace {

constexpr HostLibrary host_libraries[] = {
    {HostLibrary::is_constexpr, "std::min std::max std::clamp",
     "Use min and max without std::, or fminf and fmaxf."},
    {HostLibrary::is_constexpr, "std::numeric_limits",
     "Use a macro such as INFINITY, FLT_MAX or INT_MAX."},
    {HostLibrary::is_constexpr,
     "std::array std::pair std::make_pair std::tuple std::make_tuple std::get std::optional "
     "std::complex",
     "Use a plain array or struct, or the same type from cuda::std."},
    {HostLibrary::is_constexpr, "std::min_element std::max_element", "Write the loop."},
    {HostLibrary::algorithm, "std::swap", "Swap through a third variable."},
    {HostLibrary::algorithm,
     "std::sort std::reverse std::fill std::fill_n std::copy std::copy_n std::iota std::accumulate "
     "std::inner_product std::transform std::for_each std::find std::count std::lower_bound "
     "std::upper_bound",
     "Write the loop."},
    {HostLibrary::never,
     "std::vector std::basic_string std::string std::map std::set std::unordered_map std::deque "
     "std::list std::function calloc realloc",
     "Use an array of fixed size, or memory from cudaMalloc."},
    {HostLibrary::never, "std::cout std::cerr stdout stderr fprintf sprintf snprintf fflush",
     "Use printf."},
    {HostLibrary::never,
     "rand srand random drand48 std::mersenne_twister_engine std::uniform_real_distribution "
     "std::uniform_int_distribution std::normal_distribution",
     "Hash a seed and the thread's index, or use curand_kernel.h."},
    {HostLibrary::never, "strlen strcmp strncmp strcpy strncpy strcat memcmp atoi atof qsort",
     "Write the loop."},
    {HostLibrary::never, "exit __cxa_throw", "Use assert or __trap(), or set a flag for the host."},
    {HostLibrary::never, "time gettimeofday clock_gettime std::chrono", "Use clock64()."},
    {HostLibrary::never, "fopen fread fclose cudaMemcpy cudaMemset cudaMallocManaged",
     "Do that on the host, before or after the launch."},
};

}  // namespace

std::string library_name(const std::string& qualified_name) {
  const std::vector<std::string> parts = pop::split(qualified_name, ':');
  if (parts.size() < 2 || parts[0] != "std") return qualified_name;
  return "std::" + parts[parts.size() > 2 && pop::starts_with(parts[1], "__") ? 2 : 1];
}

const HostLibrary* host_library_of(const std::string& name) {
  for (const HostLibrary& library : host_libraries) {
    if (Token{Token::word, name, false}.is_one_of(library.names)) return &library;
  }
  return nullptr;
}

}  // namespace pop_emulator
