#include "tools/emulator/libraries/call.hpp"

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/host_heap.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator::libraries {
namespace {

void report_refusal(const char* call, const Refusal& refusal) {
  if (!checker::present) return;
  Draft draft{refusal.fault,
              refusal.title,
              {{call_stack(), words(call, " ", refusal.what)}},
              refusal.advice};
  if (refusal.region) add_history(draft.clues, *refusal.region);
  report(std::move(draft));
}

// The same elements, as columns that each lie in one piece, at rising addresses.
Matrix as_stored(const Matrix& matrix) {
  Matrix stored = matrix.down == 1 ? matrix : matrix.transposed();
  if (stored.across == 0) stored.columns = 1;
  if (stored.across >= 0) return stored;
  stored = stored.moved((stored.columns - 1) * stored.across);
  stored.across = -stored.across;
  return stored;
}

Span span_of(const Matrix& matrix) {
  const Matrix stored = as_stored(matrix);
  const size_t size = bytes_of(stored.type), bytes = stored.rows * size, columns = stored.columns;
  if (columns == 1 || stored.across == stored.rows) return {stored.data, bytes * columns};
  return {stored.data, bytes, columns, stored.across * size};
}

// The bytes that hold elements: of a triangle, not those of its other half.
void for_each_piece(const Matrix& matrix, const std::function<void(char*, size_t)>& visit) {
  const Span span = span_of(matrix);
  if (matrix.part == Part::all) {
    for (size_t row = 0; row < span.rows; ++row) visit(span.row(row), span.row_bytes);
    return;
  }
  const Matrix stored = as_stored(matrix);
  for (int64_t j = 0; j < stored.columns; ++j) {
    const int64_t first = stored.first_row(j), count = stored.end_row(j) - first;
    char* const begin = static_cast<char*>(stored.moved(first + j * stored.across).data);
    if (count > 0) visit(begin, count * bytes_of(stored.type));
  }
}

const char* first_unwritten(const Region& region, const Matrix& matrix) {
  const size_t size = bytes_of(matrix.type);
  const char* found = nullptr;
  for_each_piece(matrix, [&](const char* begin, size_t bytes) {
    if (found || region.shadow.all_written(begin - region.begin, bytes)) return;
    for (const char* at = begin; !found && at < begin + bytes; at += size) {
      if (nothing_wrote(region, at, size)) found = at;
    }
  });
  return found;
}

Refusal overrun(const Matrix& matrix, const char* verb, ptrdiff_t offset, size_t room,
                const Region* region) {
  const Matrix stored = as_stored(matrix);
  const ptrdiff_t size = bytes_of(matrix.type), first = offset / size;
  const ptrdiff_t count = span_of(matrix).extent() / size;
  std::string advice =
      words("Sizes count elements here, and bytes in cudaMalloc. An element has ", size, " bytes.");
  if (stored.rows > 1 && stored.columns > 1) {
    advice = words(matrix.name, " was described as ", stored.columns, " pieces of ", stored.rows,
                   " elements, which start ", stored.across,
                   " apart. cuBLAS stores a matrix column by column, and its leading dimension is "
                   "the distance between columns. For a row-major C = A * B, ask for B * A: pass "
                   "n, m, k, and then B, A and C with the lengths of their rows.");
  }
  return {Outcome::failed,
          words(verb, " ", matrix.name, " as elements ", first, " to ", first + count - 1,
                " of a buffer that has ", room / size),
          advice,
          Fault::out_of_bounds,
          "out-of-bounds access by a library",
          region};
}

void expect_stream(cudaStream_t stream) {
  if (find_stream(stream)) return;
  throw Refusal{Outcome::failed, "is to run in a stream that was destroyed, or never created",
                "A handle keeps its stream until it is given another."};
}

cudaError_t run_job(const char* call, Stream& stream, const Job& job) {
  try {
    Operands operands(call, stream);
    job(operands);
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    report_refusal(call, refusal);
    return cudaErrorIllegalAddress;
  }
}

}  // namespace

void invalid(const std::string& what, const std::string& advice) {
  throw Refusal{Outcome::invalid, what, advice};
}

void unsupported(const std::string& what, const std::string& advice) {
  throw Refusal{Outcome::unsupported, what, advice};
}

void expect_count(const char* name, int64_t count) {
  if (count >= 0) return;
  invalid(words("is given ", name, " = ", count), "A size cannot be negative. Did it overflow?");
}

void expect_on_host(const char* name, const void* pointer, const char* advice) {
  if (!pointer) invalid(words("is given a null pointer for ", name), "Pass a variable's address.");
  const Region* const region = region_near(pointer);
  if (!region || region->host_may_touch()) return;
  throw Refusal{
      Outcome::invalid,
      words("uses ", name, " on the host, but it points to device memory"),
      words("With a GPU, the program would crash here. Pass memory of the host. ", advice),
      Fault::device_pointer,
      "device memory used on the host",
      region};
}

void check_host_room(const Matrix& on_host) {
  const Span span = span_of(on_host);
  const size_t room = host_block_bytes(span.begin).value_or(span.extent());
  if (span.extent() > room) throw overrun(on_host, "uses", 0, room, nullptr);
}

Outcome library_call(const char* name, const std::function<void()>& body) {
  const std::lock_guard lock(gpu().mutex);
  const AsDevice as_device;
  try {
    body();
    return Outcome::done;
  } catch (const Refusal& refusal) {
    report_refusal(name, refusal);
    return refusal.outcome;
  } catch (Outcome reported) {
    return reported;
  }
}

void Operands::check_place(const Matrix& matrix, const char* verb) const {
  const Span span = span_of(matrix);
  const Region* const region = region_near(span.begin);
  const std::string what = words(verb, " ", matrix.name);
  if (!matrix.data) {
    throw Refusal{Outcome::failed, what + " through a null pointer",
                  "Was it allocated, and did cudaMalloc succeed?", Fault::host_pointer,
                  "null pointer on the device"};
  }
  if (!region && may_be_on_host) return check_host_room(matrix);
  if (!region) {
    throw Refusal{
        Outcome::failed, what + " on the device, but it points to the host's memory",
        "Allocate it with cudaMalloc, and copy it with cudaMemcpy. That goes for an array "
        "of pointers too, and in the device's pointer mode for alpha, beta and results.",
        Fault::host_pointer, "host pointer on the device"};
  }
  if (region->freed_at) {
    throw Refusal{Outcome::failed,       what + ", which was freed", "Free it after its last use.",
                  Fault::use_after_free, "use after free",           region};
  }
  const ptrdiff_t offset = span.row(0) - region->begin;
  if (!region->holds(span.begin, span.extent())) {
    throw overrun(matrix, verb, offset, region->bytes, region);
  }
  if (offset % bytes_of(matrix.type) != 0) {
    throw Refusal{Outcome::failed,
                  words(what, " from byte ", offset, " of its buffer"),
                  words("Its address must be a multiple of ", bytes_of(matrix.type), "."),
                  Fault::misaligned,
                  "misaligned address",
                  region};
  }
}

Matrix Operands::reads(const Matrix& matrix) const {
  if (matrix.empty()) return matrix;
  check_place(matrix, "reads");
  const Span span = span_of(matrix);
  work_.reads(span);
  const Region* const region = checker::present ? region_near(span.begin) : nullptr;
  if (const char* const unwritten = region ? first_unwritten(*region, matrix) : nullptr) {
    const ptrdiff_t index = (unwritten - static_cast<char*>(matrix.data)) / bytes_of(matrix.type);
    report_refusal(call_,
                   {Outcome::done, words("reads ", matrix.name, "[", index, "]"),
                    "Allocating memory does not clear it. Fill every input whole, with "
                    "cudaMemcpy, cudaMemset or a kernel. An output that beta multiplies is "
                    "an input too, unless beta is 0.",
                    Fault::uninitialised, "read of global memory that nothing wrote", region});
  }
  return matrix;
}

Matrix Operands::writes(const Matrix& matrix) const {
  if (matrix.empty()) return matrix;
  check_place(matrix, "writes");
  work_.writes(span_of(matrix));
  for_each_piece(matrix, [](char* at, size_t bytes) { checker::host_wrote(at, bytes, nullptr); });
  return matrix;
}

Matrix Operands::pointed_at(const Matrix& matrices, int64_t index) const {
  const Matrix pointer =
      reads(array("an array of pointers", matrices.data, CUDA_R_64I).moved(index));
  return matrices.at(*static_cast<void**>(pointer.data));
}

void submit_job(const char* call, cudaStream_t stream, Job job) {
  expect_stream(stream);
  const auto task = [call, job = std::move(job)](Stream& in) { return run_job(call, in, job); };
  if (submit(stream, task) != cudaSuccess) throw Outcome::failed;
}

void submit_job_and_wait(const char* call, cudaStream_t stream, const Job& job) {
  expect_stream(stream);
  const cudaError_t error = in_stream(stream, [&](Stream& in) {
    const cudaError_t outcome = run_job(call, in, job);
    wait_for_stream(in);
    return outcome;
  });
  if (error != cudaSuccess) throw Outcome::failed;
}

Scalar scalar(const char* name, const void* pointer, cudaDataType type, bool on_device) {
  if (on_device && pointer) return {{}, array(name, pointer, type)};
  expect_on_host(name, pointer, "Or set the pointer mode to the device's first.");
  return {load(type, pointer, 0)};
}

}  // namespace pop_emulator::libraries
