// cuBLAS, level 1. A length that is not positive is no error here: there is just nothing to do.
#include "tools/emulator/libraries/blas.hpp"
#include "tools/emulator/libraries/multiply.hpp"

namespace pop_emulator::libraries {
namespace {

// In the host's pointer mode, the call waits for its result.
void submit_for_result(const BlasCall& call, void* result, cudaDataType type,
                       const std::function<Number(const Operands&)>& compute) {
  const bool on_device = call.scalars_on_device();
  const Job job = [=](Operands& operands) {
    const Number value = compute(operands);
    operands.may_be_on_host = !on_device;
    operands.writes(array("result", result, type)).set(0, 0, value);
  };
  if (on_device) return call.submit(job);
  expect_on_host("result", result, "Or set the pointer mode to the device's first.");
  submit_job_and_wait(call.routine.name, call.context.stream, job);
}

Number summary_of(const Matrix& x, Summary summary) {
  if (summary == Summary::largest_at || summary == Summary::smallest_at) {
    const double sign = summary == Summary::largest_at ? 1 : -1;
    int64_t best = 0;
    for (int64_t i = 1; i < x.rows; ++i) {
      if (sign * x(i).size() > sign * x(best).size()) best = i;
    }
    return {x.empty() ? 0 : static_cast<double>(best + 1)};  // Fortran counts from 1
  }
  long double sum = 0;  // in which a double's square does not overflow
  for (int64_t i = 0; i < x.rows; ++i) {
    const long double real = x(i).real, imaginary = x(i).imaginary;
    sum += summary == Summary::norm ? real * real + imaginary * imaginary : x(i).size();
  }
  return {static_cast<double>(summary == Summary::norm ? sqrtl(sum) : sum)};
}

}  // namespace

cublasStatus_t axpy(Routine routine, int n, const void* alpha, VectorArgument x, VectorArgument y) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Scalar factor = call.scalar("alpha", alpha);
    const Matrix from = call.vector("x", x, n), to = call.vector("y", y, n);
    call.submit([=](const Operands& operands) {
      const Number a = factor.read(operands);
      operands.reads(from);
      assign(operands.updates(to), [&](int64_t i, int64_t) { return a * from(i) + to(i); });
    });
  });
}

cublasStatus_t scal(Routine routine, int n, const void* alpha, cudaDataType alpha_type,
                    VectorArgument x) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Scalar factor = scalar("alpha", alpha, alpha_type, call.scalars_on_device());
    const Matrix v = call.vector("x", x, x.increment > 0 ? n : 0);
    call.submit([=](const Operands& operands) {
      const Number a = factor.read(operands);
      assign(operands.updates(v), [&](int64_t i, int64_t) { return a * v(i); });
    });
  });
}

cublasStatus_t copy(Routine routine, int n, VectorArgument x, VectorArgument y) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix from = call.vector("x", x, n), to = call.vector("y", y, n);
    call.submit([=](const Operands& operands) {
      operands.reads(from);
      assign(operands.writes(to), from);
    });
  });
}

cublasStatus_t swap(Routine routine, int n, VectorArgument x, VectorArgument y) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix u = call.vector("x", x, n), v = call.vector("y", y, n);
    call.submit([=](const Operands& operands) {
      operands.updates(u);
      operands.updates(v);
      for (int64_t i = 0; i < u.rows; ++i) {
        const Number old = u(i);
        u.set(i, 0, v(i));
        v.set(i, 0, old);
      }
    });
  });
}

cublasStatus_t rot(Routine routine, int n, VectorArgument x, VectorArgument y, const void* c,
                   const void* s) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Scalar given_cosine = call.scalar("c", c), given_sine = call.scalar("s", s);
    const Matrix u = call.vector("x", x, n), v = call.vector("y", y, n);
    call.submit([=](const Operands& operands) {
      const Number cosine = given_cosine.read(operands), sine = given_sine.read(operands);
      operands.updates(u);
      operands.updates(v);
      for (int64_t i = 0; i < u.rows; ++i) {
        const Number old = u(i);
        u.set(i, 0, cosine * old + sine * v(i));
        v.set(i, 0, cosine * v(i) - sine * old);
      }
    });
  });
}

cublasStatus_t dot(Routine routine, int n, VectorArgument x, VectorArgument y, void* result,
                   bool conjugate_x) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix u = call.vector("x", x, n), v = call.vector("y", y, n);
    submit_for_result(call, result, routine.type, [=](const Operands& operands) {
      const Matrix row = operands.reads(u).transposed(conjugate_x);
      operands.reads(v);
      Number sum;
      for (int64_t i = 0; i < v.rows; ++i) sum = sum + row(0, i) * v(i);
      return sum;
    });
  });
}

cublasStatus_t summarise(Routine routine, Summary summary, int n, VectorArgument x, void* result) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix v = call.vector("x", x, x.increment > 0 ? n : 0);
    const bool is_index = summary == Summary::largest_at || summary == Summary::smallest_at;
    submit_for_result(
        call, result, is_index ? CUDA_R_32I : real_type(routine.type),
        [=](const Operands& operands) { return summary_of(operands.reads(v), summary); });
  });
}

}  // namespace pop_emulator::libraries
