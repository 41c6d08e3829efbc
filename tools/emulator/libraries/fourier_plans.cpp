// cuFFT's plans, and where they find their data. A spectrum of real numbers mirrors itself, so only
// the first n / 2 + 1 elements of each of its rows are stored.
#include <cufft.h>

#include <map>
#include <numeric>

#include "tools/emulator/libraries/call.hpp"
#include "tools/emulator/libraries/fourier.hpp"

namespace pop_emulator::libraries {
namespace {

using Sizes = std::vector<int64_t>;

int64_t elements_in(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies<>());
}

struct FftLayout {
  Sizes embedding;                   // the sizes of the array that holds it; none if it is packed
  int64_t stride = 1, distance = 0;  // between elements, and between transforms
};

struct FftPlan {
  Sizes sizes;  // none until it is made
  cufftType type = CUFFT_C2C;
  int batch = 1;
  FftLayout in, out;
  cudaStream_t stream = nullptr;

  bool from_real() const { return type == CUFFT_R2C || type == CUFFT_D2Z; }
  bool to_real() const { return type == CUFFT_C2R || type == CUFFT_Z2D; }
  bool in_doubles() const { return type >= CUFFT_Z2Z; }
};

// The input or the output of a call, as the rows of each transform.
class FftRows {
 public:
  FftRows(const FftPlan& plan, bool is_input, void* data, bool in_place)
      : sizes_(plan.sizes), layout_(is_input ? plan.in : plan.out), batch_(plan.batch) {
    const bool real = is_input ? plan.from_real() : plan.to_real();
    const cudaDataType complex = plan.in_doubles() ? CUDA_C_64F : CUDA_C_32F;
    const int64_t half = sizes_.back() / 2 + 1;
    if (!real && (plan.from_real() || plan.to_real())) sizes_.back() = half;
    if (layout_.embedding.empty()) {
      layout_.embedding = sizes_;
      if (real && in_place) layout_.embedding.back() = 2 * half;  // room for the spectrum
      layout_.distance = elements_in(layout_.embedding);
    }
    first_ = {is_input ? "the input" : "the output",
              data,
              real ? real_type(complex) : complex,
              sizes_.back(),
              1,
              layout_.stride,
              0};
  }

  Matrix row(int64_t transform, int64_t number) const {
    int64_t offset = 0, step = layout_.stride;
    for (size_t axis = sizes_.size() - 1; axis > 0; --axis) {
      step *= layout_.embedding[axis];
      offset += number % sizes_[axis - 1] * step;
      number /= sizes_[axis - 1];
    }
    return first_.moved(transform * layout_.distance + offset);
  }

  int64_t rows() const { return elements_in(sizes_) / sizes_.back(); }

  void declare(const std::function<void(const Matrix&)>& operand) const {
    const int64_t count = elements_in(sizes_);
    if (layout_.embedding == sizes_ && layout_.stride == 1 && layout_.distance == count) {
      return operand(array(first_.name, first_.data, first_.type, count * batch_));
    }
    for (int64_t i = 0; i < batch_ * rows(); ++i) operand(row(i / rows(), i % rows()));
  }

 private:
  Sizes sizes_;
  FftLayout layout_;
  int batch_;
  Matrix first_{};
};

// The row whose indices are the negatives of this one's.
int64_t mirrored_row(const Sizes& sizes, int64_t number) {
  int64_t mirrored = 0, step = 1;
  for (size_t axis = sizes.size() - 1; axis > 0; --axis) {
    const int64_t n = sizes[axis - 1];
    mirrored += (n - number / step % n) % n * step;
    step *= n;
  }
  return mirrored;
}

void run_transform(const FftPlan& plan, const FftRows& in, const FftRows& out, int index,
                   int sign) {
  const int64_t n = plan.sizes.back();
  std::vector<Number> data(elements_in(plan.sizes));
  for (int64_t r = 0; r < in.rows(); ++r) {
    const Matrix row = in.row(index, r), mirror = in.row(index, mirrored_row(plan.sizes, r));
    for (int64_t i = 0; i < n; ++i) {
      data[r * n + i] = i < row.rows ? row(i) : mirror(n - i).conjugate();
    }
  }
  fourier_transform(data, plan.sizes, sign);
  for (int64_t r = 0; r < out.rows(); ++r) {
    const Matrix row = out.row(index, r);
    for (int64_t i = 0; i < row.rows; ++i) row.set(i, 0, data[r * n + i]);
  }
}

std::map<cufftHandle, FftPlan>& fft_plans() {
  static auto& all = *new std::map<cufftHandle, FftPlan>;
  return all;
}

cufftResult with_plan(const char* call, cufftHandle handle,
                      const std::function<void(FftPlan&)>& body) {
  const Outcome outcome = library_call(call, [&] {
    if (fft_plans().count(handle)) return body(fft_plans()[handle]);
    throw Refusal{Outcome::no_handle, "is given a plan that was destroyed, or never created",
                  "Make it first, and destroy it after its last use."};
  });
  switch (outcome) {
    case Outcome::done: return CUFFT_SUCCESS;
    case Outcome::no_handle: return CUFFT_INVALID_PLAN;
    case Outcome::invalid: return CUFFT_INVALID_VALUE;
    case Outcome::unsupported: return CUFFT_INVALID_SIZE;
    default: return CUFFT_EXEC_FAILED;
  }
}

cufftResult make_plan(const char* call, cufftHandle handle, const Sizes& sizes, cufftType type,
                      int batch, size_t* work_bytes, const FftLayout& in = {},
                      const FftLayout& out = {}) {
  return with_plan(call, handle, [&](FftPlan& plan) {
    if (sizes.empty() || batch < 1 || *std::min_element(sizes.begin(), sizes.end()) < 1) {
      unsupported("is given a size out of range",
                  "There are one to three sizes. They and the batch are at least 1.");
    }
    plan = {sizes, type, batch, in, out, plan.stream};
    if (work_bytes) *work_bytes = 0;
  });
}

cufftResult execute(const char* call, cufftHandle handle, cufftType type, void* from, void* to,
                    int sign) {
  return with_plan(call, handle, [&](const FftPlan& plan) {
    if (plan.sizes.empty() || plan.type != type) {
      invalid("is given a plan that was not made for it",
              "The plan's type must be the one in the call's name. An inverse from complex to real "
              "needs a plan of its own.");
    }
    if (abs(sign) != 1) invalid("is given no direction", "Pass CUFFT_FORWARD or CUFFT_INVERSE.");
    const FftRows in(plan, true, from, from == to), out(plan, false, to, from == to);
    submit_job(call, plan.stream, [=](const Operands& operands) {
      in.declare([&](const Matrix& part) { operands.reads(part); });
      out.declare([&](const Matrix& part) { operands.writes(part); });
      for (int index = 0; index < plan.batch; ++index) run_transform(plan, in, out, index, sign);
    });
  });
}

}  // namespace
}  // namespace pop_emulator::libraries

namespace libraries = pop_emulator::libraries;

cufftResult cufftCreate(cufftHandle* plan) {
  if (!plan) return CUFFT_INVALID_VALUE;
  const std::lock_guard lock(pop_emulator::gpu().mutex);
  static cufftHandle last = 0;
  libraries::fft_plans()[*plan = ++last] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
  return libraries::with_plan(__func__, plan, [&](auto&) { libraries::fft_plans().erase(plan); });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return libraries::with_plan(__func__, plan, [&](auto& found) { found.stream = stream; });
}

cufftResult cufftMakePlan1d(cufftHandle plan, int nx, cufftType type, int batch,
                            size_t* work_bytes) {
  return libraries::make_plan(__func__, plan, {nx}, type, batch, work_bytes);
}

cufftResult cufftMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type, size_t* work_bytes) {
  return libraries::make_plan(__func__, plan, {nx, ny}, type, 1, work_bytes);
}

cufftResult cufftMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType type,
                            size_t* work_bytes) {
  return libraries::make_plan(__func__, plan, {nx, ny, nz}, type, 1, work_bytes);
}

// Unless both embeddings are given, the strides and distances count for nothing.
cufftResult cufftMakePlanMany(cufftHandle plan, int rank, int* n, int* inembed, int istride,
                              int idist, int* onembed, int ostride, int odist, cufftType type,
                              int batch, size_t* work_bytes) {
  using namespace libraries;
  const auto sizes = [&](const int* given) {
    return given && rank >= 1 && rank <= 3 ? Sizes(given, given + rank) : Sizes{};
  };
  if (!inembed || !onembed) return make_plan(__func__, plan, sizes(n), type, batch, work_bytes);
  return make_plan(__func__, plan, sizes(n), type, batch, work_bytes,
                   {sizes(inembed), istride, idist}, {sizes(onembed), ostride, odist});
}

cufftResult cufftPlan1d(cufftHandle* plan, int nx, cufftType type, int batch) {
  if (const cufftResult error = cufftCreate(plan)) return error;
  return cufftMakePlan1d(*plan, nx, type, batch, nullptr);
}

cufftResult cufftPlan2d(cufftHandle* plan, int nx, int ny, cufftType type) {
  if (const cufftResult error = cufftCreate(plan)) return error;
  return cufftMakePlan2d(*plan, nx, ny, type, nullptr);
}

cufftResult cufftPlan3d(cufftHandle* plan, int nx, int ny, int nz, cufftType type) {
  if (const cufftResult error = cufftCreate(plan)) return error;
  return cufftMakePlan3d(*plan, nx, ny, nz, type, nullptr);
}

cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* n, int* inembed, int istride, int idist,
                          int* onembed, int ostride, int odist, cufftType type, int batch) {
  if (const cufftResult error = cufftCreate(plan)) return error;
  return cufftMakePlanMany(*plan, rank, n, inembed, istride, idist, onembed, ostride, odist, type,
                           batch, nullptr);
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction) {
  return libraries::execute(__func__, plan, CUFFT_C2C, in, out, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out) {
  return libraries::execute(__func__, plan, CUFFT_R2C, in, out, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out) {
  return libraries::execute(__func__, plan, CUFFT_C2R, in, out, CUFFT_INVERSE);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out,
                         int direction) {
  return libraries::execute(__func__, plan, CUFFT_Z2Z, in, out, direction);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out) {
  return libraries::execute(__func__, plan, CUFFT_D2Z, in, out, CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out) {
  return libraries::execute(__func__, plan, CUFFT_Z2D, in, out, CUFFT_INVERSE);
}
