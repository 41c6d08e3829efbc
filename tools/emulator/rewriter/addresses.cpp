// cudaLaunchKernel and a graph's nodes take a kernel as a void*, and its arguments as an array of
// void*. The emulator has to know the kernel's signature, so it looks on while the cast is made:
//
//   (void*)kernel      (void*)(::pop_emulator::AnyAddress)kernel
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

// Other casts are left alone, since kernels make them too, and often.
bool may_be_kernel(const Source& source, int operand) {
  const Token& name = source[operand + source[operand].is("&")];
  if (name.kind != Token::word || name.is_one_of("NULL nullptr")) return false;
  for (int i = 0, declared_at = -1; i < source.size(); ++i) {
    if (source[i].kind != Token::word) {
      if (source[i].is_one_of("; {")) declared_at = -1;
      continue;
    }
    if (source[i].is("__global__")) declared_at = i;
    if (declared_at >= 0 && source[i].is(name.text) && source[i + 1].is("(")) return true;
    if (source[i].is_one_of("cudaLaunchKernel cudaLaunchKernelExC cudaLaunchCooperativeKernel "
                            "cudaKernelNodeParams cudaGraphNodeParams")) {
      return true;
    }
  }
  return false;
}

}  // namespace

void rewrite_address(Source& source, int i) {
  if (!source[i].is("void")) return;
  const int open = i - 1 - source[i - 1].is("const"), star = i + 1 + source[i + 1].is("const");
  if (!source[star].is("*")) return;
  const int close = star + 1;

  if (source[open].is("(") && source[close].is(")")) {
    const int operand = close + 1 + source[close + 1].is("(");
    if (source[open - 1].is_one_of("( , = { ? : return") && may_be_kernel(source, operand)) {
      source.insert_after(close, "(::pop_emulator::AnyAddress)");
    }
  } else if (source[open - 1].is("reinterpret_cast") && source[close].is(">")) {
    const int end = source.partner(close + 1);
    if (end < 0 || !may_be_kernel(source, close + 2)) return;
    source.insert_after(close + 1, "(void*)(::pop_emulator::AnyAddress)(");
    source.insert_before(end, ")");
  }
}

}  // namespace pop_emulator
