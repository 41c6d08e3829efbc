// Which of the emulator's headers stands in for a header of CUB, libcu++ or Thrust. Ours have other
// names than NVIDIA's, so that an installed Thrust still finds the libcu++ that it was made for.
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

struct StandIn {
  std::string_view folder, names, ending, ours;
};

constexpr StandIn stand_ins[] = {
    {"", "cooperative_groups", ".h", "cooperative_groups.h"},
    {"cooperative_groups/", "reduce", ".h", "cooperative_groups/reduce.h"},
    {"cooperative_groups/", "scan", ".h", "cooperative_groups/scan.h"},
    {"cooperative_groups/", "memcpy_async", ".h", "cooperative_groups/memcpy_async.h"},
    {"cub/", "cub config version util_allocator util_arch util_debug util_macro util_type", ".cuh",
     "emulator/cub.h"},
    {"cub/thread/", "thread_operators", ".cuh", "emulator/cub.h"},
    {"cub/warp/warp_", "reduce scan", ".cuh", "emulator/cub.h"},
    {"cub/block/block_", "exchange load radix_sort reduce scan store", ".cuh", "emulator/cub.h"},
    {"cub/device/device_",
     "histogram merge_sort partition radix_sort reduce run_length_encode scan "
     "segmented_radix_sort segmented_reduce select",
     ".cuh", "emulator/cub.h"},
    {"cub/iterator/",
     "arg_index_input constant_input counting_input discard_output transform_input",
     "_iterator.cuh", "emulator/cub.h"},
    {"cuda/", "atomic std/atomic", "", "emulator/libcudacxx/atomic.h"},
    {"cuda/", "latch semaphore std/barrier std/latch std/semaphore", "",
     "emulator/libcudacxx/barrier.h"},
    {"cuda/", "barrier ptx", "", "emulator/libcudacxx/ptx.h"},
    {"cuda/", "pipeline", "", "emulator/libcudacxx/pipeline.h"},
    {"cuda_", "awbarrier awbarrier_primitives pipeline pipeline_primitives", ".h",
     "emulator/libcudacxx/primitives.h"},
    {"thrust/system/cuda/", "error execution_policy memory memory_resource pointer vector", ".h",
     "emulator/thrust.h"},
    {"cuda/", "cmath functional type_traits utility version", "", "emulator/libcudacxx/standard.h"},
    {"cuda/std/",
     "array bit cassert cfloat climits cmath cstddef cstdint cstdlib cstring ctime functional "
     "initializer_list limits optional ratio span tuple type_traits utility version",
     "", "emulator/libcudacxx/standard.h"},
    {"cuda/std/", "algorithm chrono complex iterator memory numeric string_view variant", "",
     "emulator/libcudacxx/standard_large.h"},
};

// CUB's classes that emulator/cub.h lacks.
constexpr std::string_view cub_left_out =
    "BlockAdjacentDifference BlockDiscontinuity BlockHistogram BlockMergeSort BlockRadixRank "
    "BlockRunLengthDecode BlockShuffle CacheModifiedInputIterator CacheModifiedOutputIterator "
    "DeviceAdjacentDifference DeviceCopy DeviceFor DeviceMemcpy DeviceMerge DeviceSegmentedSort "
    "DeviceSpmv DeviceTopK DeviceTransform FutureValue GridBarrier GridEvenShare GridQueue "
    "TexObjInputIterator ThreadLoad ThreadStore WarpExchange WarpLoad WarpMergeSort WarpStore";

}  // namespace

std::string_view library_header(std::string_view name) {
  for (const auto& [folder, names, ending, ours] : stand_ins) {
    if (name.size() <= folder.size() + ending.size()) continue;
    const size_t end = name.size() - ending.size();
    if (name.substr(0, folder.size()) != folder || name.substr(end) != ending) continue;
    const Token stem{Token::word, name.substr(folder.size(), end - folder.size()), true};
    if (stem.is_one_of(names)) return ours;
  }
  return {};
}

// Thrust and CUB's device-wide calls run a functor on the host, where it has no thread to ask for.
void guard_functor(Source& source, int i) {
  const int body = source[i].is("__device__") ? body_of_function(source, i) : -1;
  if (body < 0) return;
  bool is_functor = source[i - 1].is("]"), asks = false;  // a lambda, or an operator()
  for (int j = i; j < body; ++j) is_functor |= source[j].is("operator") && source[j + 1].is("(");
  if (!is_functor) return;
  for (int j = body, end = source.partner(body); j < end; ++j) {
    asks |= source[j].is_one_of("threadIdx blockIdx");
  }
  if (asks) source.insert_after(body, " POP_FUNCTOR_ASKS_FOR_ITS_THREAD ");
}

void refuse_parts_of_libraries(Source& source, int i) {
  if (source[i].is("cub") && source[i + 1].is("::") && source[i + 2].is_one_of(cub_left_out)) {
    refuse(source, i, "cub::" + std::string(source[i + 2].text));
  }
}

}  // namespace pop_emulator
