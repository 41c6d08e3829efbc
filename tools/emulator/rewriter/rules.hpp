// The rules that turn CUDA into C++. Each looks at the token `i`, and edits the source if it
// applies there. The headers in include/emulator define what they write.
#pragma once

#include "tools/emulator/rewriter/tokens.hpp"

namespace pop_emulator {

void rewrite_launch(Source& source, int i);    // <<<grid, block>>>
void rewrite_address(Source& source, int i);   // (void*)kernel
void rewrite_kernel(Source& source, int i);    // the body of a __global__ function
void rewrite_variable(Source& source, int i);  // __shared__, __device__, __constant__, __managed__
void rewrite_vector(Source& source, int i);    // float4 v = ...
void rewrite_by_value(Source& source, int i);  // __device__ half f(half x) {
void rewrite_library_calls(Source& source, int i);  // malloc, new and clock in device code
void guard_functor(Source& source, int i);
void refuse_unsupported(Source& source, int i);
void refuse_parts_of_libraries(Source& source, int i);
void rewrite_nvcc_dialect(Source& source, int i);  // __CUDA_ARCH__, #pragma unroll

// For the kernel that has this ( before its parameters, and this { before its body.
void add_thread_loop(Source& source, int parameters, int body);

// Casts and shifts, in all of the device function that begins here. Returns its last token, or `i`.
int rewrite_arithmetic(Source& source, int i);

// The asm statement whose ( this is, or a piece of one in a macro. Returns its last token, or `i`.
int rewrite_inline_ptx(Source& source, int i);

// The { of the function that this __global__ or __device__ belongs to, or -1.
int body_of_function(const Source& source, int i);

// Makes the compiler stop at this token, unless the preprocessor leaves it out.
void refuse(Source& source, int i, std::string_view feature);
std::string refusal(std::string_view feature);
std::string pragma(const std::string& text);  // that may stand anywhere in a line

// Our header that stands in for this one of a C++ library; or else empty.
std::string_view library_header(std::string_view name);

// The feature that a header stands for, if the emulator lacks it; or else empty.
std::string_view unsupported_header(std::string_view name);

}  // namespace pop_emulator
