// The PTX instructions that the emulator covers, and the architecture that each came with. The
// rewriter reads this too, to refuse the others when a file is compiled.
#pragma once

#include <algorithm>
#include <string_view>

namespace pop_emulator::ptx {

// Takes the text up to the next separator off the front.
inline std::string_view next_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

inline bool has_part(std::string_view text, char separator, std::string_view part) {
  while (!text.empty()) {
    if (next_part(text, separator) == part) return true;
  }
  return false;
}

// A pattern is an opcode or *, and then modifiers that the mnemonic has, in any order.
inline bool fits_pattern(std::string_view mnemonic, std::string_view pattern) {
  const std::string_view opcode = next_part(mnemonic, '.'), wanted = next_part(pattern, '.');
  if (wanted != "*" && wanted != opcode) return false;
  while (!pattern.empty()) {
    if (!has_part(mnemonic, '.', next_part(pattern, '.'))) return false;
  }
  return true;
}

inline bool fits_any(std::string_view mnemonic, std::string_view patterns) {
  while (!patterns.empty()) {
    if (fits_pattern(mnemonic, next_part(patterns, ' '))) return true;
  }
  return false;
}

constexpr std::string_view covered_opcodes =
    "abs activemask add addc and atom bar barrier bfe bfi bfind bmsk bra brev clz cnot copysign "
    "cos cp createpolicy cvt cvta div dp2a dp4a elect ex2 fence fma getctarank griddepcontrol "
    "isspacep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min mma mov "
    "movmatrix mul mul24 nanosleep neg not or popc prefetch prefetchu prmt rcp red redux rem rsqrt "
    "sad selp setmaxnreg setp shf shfl shl shr sin sqrt st stmatrix sub subc szext tanh testp trap "
    "vote wgmma xor";

constexpr std::string_view forms_left_out =
    "*.sp *.sp::ordered_metadata *.im2col *.block_scale *.b128 *.e2m1x2 *.e2m3x2 *.e3m2x2 "
    "*.ue8m0x2 *.f32x2 *.s16x2 *.u16x2 cvt.pack ld.param st.param st.bulk red.async "
    "mma.m8n8k4.f16 wgmma.b1 mbarrier.pending_count";

constexpr std::string_view since_sm_80 =
    "cp mbarrier redux createpolicy *.bf16 *.bf16x2 *.tf32 *.NaN *.relu *.L2::cache_hint "
    "*.L2::256B cvt.f16x2 min.f16 min.f16x2 max.f16 max.f16x2 mma.f64 mma.m16n8k16 mma.m16n8k32 "
    "mma.m16n8k64 mma.m16n8k128 mma.m16n8k256 mma.and";

// Floats of 8 bits came with sm_89, which the emulator does not imitate.
constexpr std::string_view since_sm_90 =
    "wgmma stmatrix elect mapa getctarank setmaxnreg griddepcontrol cp.bulk st.async fence.async "
    "*.cluster *.shared::cluster *.tensormap *.try_wait *.expect_tx *.complete_tx *.e4m3 *.e5m2 "
    "*.e4m3x2 *.e5m2x2 add.bf16 add.bf16x2 sub.bf16 sub.bf16x2 mul.bf16 mul.bf16x2 ex2.bf16 "
    "ex2.bf16x2 tanh.bf16 tanh.bf16x2 atom.bf16 atom.bf16x2 red.bf16 red.bf16x2 atom.v2 atom.v4 "
    "red.v2 red.v4 mma.f64.m16n8k4 mma.f64.m16n8k8 mma.f64.m16n8k16";

inline bool is_covered(std::string_view mnemonic) {
  return fits_any(mnemonic, covered_opcodes) && !fits_any(mnemonic, forms_left_out);
}

inline int oldest_architecture(std::string_view mnemonic) {
  return fits_any(mnemonic, since_sm_90) ? 90 : fits_any(mnemonic, since_sm_80) ? 80 : 75;
}

}  // namespace pop_emulator::ptx
