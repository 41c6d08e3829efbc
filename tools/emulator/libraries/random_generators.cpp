// cuRAND's interface for the host. Each number comes from a block of Philox of its own.
#include <curand.h>
#include <emulator/random.h>

#include "tools/emulator/libraries/handles.hpp"
#include "tools/emulator/libraries/multiply.hpp"

struct curandGenerator_st {
  uint64_t sequence;  // far from those that kernels use with the same seed
  bool on_host;
  uint64_t seed = 0, offset = 0;
  cudaStream_t stream = nullptr;
  std::shared_ptr<uint64_t> drawn = std::make_shared<uint64_t>(0);  // a graph goes on drawing

  void restart() { drawn = std::make_shared<uint64_t>(0); }
};

namespace pop_emulator::libraries {
namespace {

Handles<curandGenerator_st>& generators() {
  static auto& all = *new Handles<curandGenerator_st>("curandCreateGenerator");
  return all;
}

curandStatus_t random_call(const char* call, const std::function<void()>& body) {
  switch (library_call(call, body)) {
    case Outcome::done: return CURAND_STATUS_SUCCESS;
    case Outcome::no_handle: return CURAND_STATUS_NOT_INITIALIZED;
    case Outcome::invalid: return CURAND_STATUS_OUT_OF_RANGE;
    case Outcome::unsupported: return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    default: return CURAND_STATUS_LAUNCH_FAILURE;
  }
}

curandStatus_t create_generator(const char* call, curandGenerator_t* generator,
                                curandRngType_t type, bool on_host) {
  if (type == CURAND_RNG_PSEUDO_DEFAULT) type = CURAND_RNG_PSEUDO_XORWOW;
  return random_call(call, [&] {
    expect_on_host("the generator", generator);
    *generator = generators().create({~uint64_t{type}, on_host});
  });
}

using Distribution = std::function<double(uint4 bits)>;

curandStatus_t generate(
    const char* call, curandGenerator_t handle, void* data, cudaDataType type, size_t n,
    const Distribution& distribution, const std::function<void()>& check_arguments = [] {}) {
  return random_call(call, [&] {
    const curandGenerator_st generator = generators().find(handle);
    check_arguments();
    expect_count("n", static_cast<int64_t>(n));
    const Matrix out = array("the output", data, type, static_cast<int64_t>(n));
    const auto fill = [=] {
      const uint64_t first =
          generator.offset + std::exchange(*generator.drawn, *generator.drawn + n);
      in_parallel(out.rows, 20, [&](int64_t i) {
        out.set(i, 0, {distribution(philox(generator.seed, generator.sequence, first + i))});
      });
    };
    if (generator.on_host) {
      expect_on_host("the output", data, "For the GPU's, there is curandCreateGenerator.");
      check_host_room(out);
      return fill();
    }
    submit_job(call, generator.stream, [=](const Operands& operands) {
      operands.writes(out);
      fill();
    });
  });
}

curandStatus_t generate_normal(const char* call, curandGenerator_t handle, void* data,
                               cudaDataType type, size_t n, double mean, double deviation,
                               bool exponentiate) {
  const auto normal = [=](uint4 bits) {
    const double2 pair =
        normal_pair(uniform_double(bits.x, bits.y), uniform_double(bits.z, bits.w));
    return exponentiate ? exp(mean + deviation * pair.x) : mean + deviation * pair.x;
  };
  return generate(call, handle, data, type, n, normal, [&] {
    if (n % 2 == 0) return;
    unsupported(
        words("is asked for ", n, " numbers"),
        "cuRAND makes normal numbers in pairs, and fills nothing for an odd count. Allocate "
        "one more, and round the count up.");
  });
}

}  // namespace
}  // namespace pop_emulator::libraries

namespace libraries = pop_emulator::libraries;

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return libraries::create_generator(__func__, generator, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return libraries::create_generator(__func__, generator, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return libraries::random_call(__func__, [&] { libraries::generators().destroy(generator); });
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return libraries::random_call(__func__,
                                [&] { libraries::generators().find(generator).stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed) {
  return libraries::random_call(__func__, [&] {
    libraries::generators().find(generator).restart();
    generator->seed = seed;
  });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return libraries::random_call(__func__, [&] {
    libraries::generators().find(generator).restart();
    generator->offset = offset;
  });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t) {
  return libraries::random_call(__func__,
                                [&] { libraries::generators().find(generator).restart(); });
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {  // Philox has nothing to prepare
  return libraries::random_call(__func__, [&] { libraries::generators().find(generator); });
}

curandStatus_t curandGetVersion(int* version) {
  *version = CURAND_VERSION;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* out, size_t n) {
  return libraries::generate(__func__, generator, out, CUDA_R_32I, n,
                             [](uint4 bits) { return bits.x; });
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* out, size_t n) {
  return libraries::generate(__func__, generator, out, CUDA_R_32F, n,
                             [](uint4 bits) { return libraries::uniform_float(bits.x); });
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* out, size_t n) {
  return libraries::generate(__func__, generator, out, CUDA_R_64F, n,
                             [](uint4 bits) { return libraries::uniform_double(bits.x, bits.y); });
}

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned* out, size_t n,
                                     double lambda) {
  using namespace libraries;
  const auto count = [=](uint4 bits) { return poisson(lambda, uniform_double(bits.x, bits.y)); };
  return generate(__func__, generator, out, CUDA_R_32I, n, count, [&] {
    if (lambda > 0 && lambda <= 400'000) return;
    invalid("is given a lambda out of range", "It must be above 0, and at most 400,000.");
  });
}

#define POP_NORMAL(name, T, type, exponentiate)                                             \
  curandStatus_t name(curandGenerator_t generator, T* out, size_t n, T mean, T deviation) { \
    return libraries::generate_normal(#name, generator, out, type, n, mean, deviation,      \
                                      exponentiate);                                        \
  }
POP_NORMAL(curandGenerateNormal, float, CUDA_R_32F, false)
POP_NORMAL(curandGenerateNormalDouble, double, CUDA_R_64F, false)
POP_NORMAL(curandGenerateLogNormal, float, CUDA_R_32F, true)
POP_NORMAL(curandGenerateLogNormalDouble, double, CUDA_R_64F, true)
#undef POP_NORMAL
