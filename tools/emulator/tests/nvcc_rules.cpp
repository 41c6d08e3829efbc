// What nvcc refuses does not pass, whether nvcc is there to say so or not.
#include <filesystem>

#include "common/support/strings.hpp"
#include "common/support/testing/testing.hpp"
#include "tools/emulator/runner/program.hpp"
#include "tools/emulator/tests/compilers.hpp"

using namespace pop::testing;
using namespace pop_emulator;

namespace {

Finished emulate(const std::string& source, const Words& flags) {
  const TemporaryFolder folder;
  folder.write("a.cu", source);
  return run_program("pop-emulate", Words{"a.cu"} + flags, folder.path());
}

// Exactly the lines that end in "// <- WORDS" are complained of, each with its words.
void check_marked_lines(const std::string& source, const std::string& messages, const char* kind) {
  INFO(messages);
  int number = 0;
  for (const std::string& line : pop::split(source, '\n')) {
    const size_t mark = line.find("// <- ");
    const size_t start = messages.find(pop::concat("a.cu:", ++number, ": ", kind));
    INFO(line);
    CHECK((mark == line.npos) == (start == messages.npos));
    if (mark == line.npos || start == messages.npos) continue;
    CHECK(pop::contains(messages.substr(start, messages.find('\n', start) - start),
                        line.substr(mark + 6)));
  }
}

const std::string refused = R"(#include <algorithm>
  using namespace std;
  #define BOTH __host__ __device__
  int count_so_far = 3;
  static float scale;
  #define MAKE(name) int made_by_##name
  MAKE(macro);
  __device__ int level;
  namespace host { int level; }
  const int primes[] = {2, 3, 5};
  __constant__ float weights[16000];  // <- 68,000 bytes of __constant__ memory
  __constant__ int more[1000];
  static float square(float x) { return x * x; }
  __device__ int square(int x) { return x * x; }
  template <class T> T twice(T x) { return 2 * x; }
  float elsewhere(float x);
  struct Point {
    float x;
    Point(float x) : x{x} {}
    float operator()() const { return x; }
  };
  __device__ float helper(float x) {
    return twice(x);  // <- the host function twice
  }
  BOTH float scaled(float x) {
    return x * scale;  // <- the host variable scale
  }
  template <class F> __global__ void each(F f) { f(); }
  __global__ void k(float* p) {
    p[0] = square(p[1]);  // <- the host function square
    p[1] = square(int(p[1])) + helper(1) + scaled(1) + more[1];
    p[2] = count_so_far;  // <- the host variable count_so_far
    p[3] = primes[threadIdx.x];  // <- the host variable primes
    const Point point(1);  // <- Point::Point
    p[4] = point();  // <- Point::operator
    swap(p[0], p[1]);  // <- std::swap
    p[5] = rand();  // <- rand
    weights[threadIdx.x] += 1;  // <- cannot write to weights
    p[7] = made_by_macro;  // <- the host variable made_by_macro
    p[8] = host::level;  // <- the host variable level
    p[9] = level;
    p[6] = elsewhere(1);  // <- the host function elsewhere
  }
  __global__ int answer() { return 42; }  // <- returns a value
  int main() {
    each<<<1, 1>>>([] {});  // <- a lambda of the host
    return helper(1);  // <- the __device__ function helper
  }
)";

// All of this looks like a breach, and is none.
const std::string accepted = R"(
  #include <algorithm>
  #include <limits>
  #include <vector>
  using namespace std;
  #ifdef __CUDACC__
  #define ON_GPU __device__
  #else
  #define ON_GPU
  inline float rsqrtf(float x) { return 1 / sqrtf(x); }
  #endif
  #define BOTH ON_GPU __host__
  #define DEFINE(name, sign) __device__ int name(int a, int b) { return a sign b; }
  DEFINE(plus_one, +)
  int host_only(int x) { return vector<int>(x).size(); }
  const int size = 4;
  const float pi = 3.14f;
  constexpr float lowest = numeric_limits<float>::lowest();
  constexpr int cube(int x) { return x * x * x; }
  constexpr int eight = cube(2);
  __device__ int total;
  __device__ const int table[] = {1, 2};
  __constant__ float weights[16000];
  __constant__ int* outputs[1];
  namespace host { int total, weights[9000]; }
  struct Counted {
    int n = 1;
    Counted() = default;
    Counted(const char* text) : n(atoi(text)) {}
    __device__ int get() const;
    int get(int) const { return n; }
  };
  __device__ int Counted::get() const { return n; }
  BOTH int either(int x) {
  #ifdef __CUDA_ARCH__
    return __popc(x);
  #else
    return host_only(x);
  #endif
  }
  #if defined(__CUDACC__)
  __host__ __device__
  #endif
  int split(int x) { return x; }
  template <class F> __global__ void each(F f) { f(); }
  __global__ void k(float* p, int n) {
    __shared__ float tile[::size];
    const auto local = [&](int x) { return min(x, n); };
    tile[0] = pi + exp(p[0]) + max(p[0], lowest) + rsqrtf(2) + eight + std::move(n) + abs(n);
    total = plus_one(1, 2) + Counted().get() + either(3) + split(1) + local(1) + table[n];
    p[0] = tile[0] + (weights[0] == 1);
    if (n == 7) outputs[0][0] = 1;
    { float weights[1]; weights[0] = 1; }
  }
  __global__ void step(float* p) { *p = 0; }
  void step() { step<<<1, 1>>>(nullptr); }
  int main() {
    float* p;
    cudaMalloc(&p, 4);
    cudaMemset(p, 0, 4);
    k<<<1, 1>>>(p, 1);
    each<<<1, 1>>>([=] __device__ () { *p = 1; });
    return either(0) + split(0) + Counted("1").get(0) - 1 + host::total;
  })";

const std::string doubtful = R"(#include <algorithm>
  #include <limits>
  constexpr int cube(int x) { return x * x * x; }
  __global__ void k(int n) {
    n = std::min(n, 2);  // <- --expt-relaxed-constexpr
    n += std::numeric_limits<int>::digits;
    n = cube(n);  // <- --expt-relaxed-constexpr
  }
  int main() { k<<<1, 1>>>(1); }
)";

void check_own_judgement(const std::string& compiler) {
  require_compiler(compiler);
  const TemporaryFolder folder;
  folder.write("a.cu", refused);
  folder.write("b.cpp", "float elsewhere(float x) { return x; }\n");
  const Words flags = {"--nvcc", "none", "--compiler", compiler};
  const Finished run = run_program("pop-emulate", Words{"a.cu", "b.cpp"} + flags, folder.path());
  CHECK(run.status == 2);
  check_marked_lines(refused, run.err, "error");

  const Finished good = emulate(accepted, flags);
  CHECK(good.err == "The emulator found no fault.\n");
}

// The architecture that is chosen for it.
int chosen_for(const std::string& source, const Words& flags = {}) {
  const TemporaryFolder folder;
  folder.write("a.cu", source);
  return Program(folder / "a", {folder / "a.cu"}, {{}, flags}).settings().architecture;
}

}  // namespace

TEST_CASE("without nvcc, g++'s object shows what nvcc would refuse") { check_own_judgement("g++"); }
TEST_CASE("without nvcc, clang's object shows what nvcc would refuse") {
  check_own_judgement("clang++");
}

TEST_CASE("a constexpr function of the host is a warning, unless nvcc's flag allows it") {
  const Finished run = emulate(doubtful, {"--nvcc", "none", "--json"});
  CHECK(run.status == 0);
  CHECK(run.number("complete") == 0);
  check_marked_lines(doubtful, run.err, "warning");
  const Finished allowed = emulate(doubtful, {"--nvcc", "none", "--expt-relaxed-constexpr"});
  CHECK(allowed.err == "The emulator found no fault.\n");
}

TEST_CASE("a host variable is noticed in a function that a kernel calls through a pointer") {
  const std::string source = R"(int base;
    __device__ int get() { return base; }  // <- the host variable base
    __device__ int (*table[])() = {get};
    int main() {})";
  const Finished run = emulate(source, {"--nvcc", "none"});
  check_marked_lines(source, run.err, "warning");
  CHECK(!pop::contains(run.err, "found no fault"));
}

TEST_CASE("an exercise's answer is held to the same rules") {
  const TemporaryFolder folder;
  folder.write("a.cu", refused);
  const Compiled compiled =
      compile_object(folder / "a.o", folder / "a.cu", Code::checked_cuda, {{}, {}, folder.path()});
  CHECK(!compiled.succeeded);
  check_marked_lines(refused, compiled.messages, "error");
}

TEST_CASE("nvcc, where it is installed, judges too") {
  require_compiler("nvcc");
  const Finished good = emulate(accepted, {"--json"});
  CHECK_MESSAGE(good.number("nvcc") == 1, good.err);
  CHECK_MESSAGE(good.number("complete") == 1, good.err);

  const Finished relaxed = emulate(doubtful, {});
  CHECK(relaxed.status == 0);
  check_marked_lines(doubtful, relaxed.err, "warning");

  const Finished run = emulate("__global__ void k(int) {}\nint main() { k(1); }", {});
  CHECK(run.status == 2);
  CHECK_MESSAGE(
      pop::contains(run.err, "a.cu:2: error: nvcc refuses this: a __global__ function call"),
      run.err);

  const Finished large = emulate(R"(
    __global__ void k(float* p) {
      __shared__ float a[8000], b[8000];
      a[threadIdx.x] = b[threadIdx.x] = p[0];
      __syncthreads();
      p[1] = a[1] + b[2];
    }
    int main() {})",
                                 {});
  CHECK(large.status == 2);
  CHECK_MESSAGE(pop::contains(large.err, "'k(float*)' uses too much shared data (64,000 bytes"),
                large.err);
}

TEST_CASE("an nvcc that does not work fails no good program") {
  const TemporaryFolder folder;
  folder.write("nvcc",
               "#!/bin/sh\n"
               "echo '/usr/include/stdlib.h(9): error: identifier \"_Float32\" is undefined'\n"
               "echo 'a.cu(1): error: a __global__ function must have a void return type'\n"
               "exit 1\n");
  std::filesystem::permissions(folder / "nvcc", std::filesystem::perms::owner_all);
  for (const std::string& nvcc : {folder / "nvcc", folder / "absent"}) {
    const Finished run = emulate("int main() {}", {"--nvcc", nvcc, "--json"});
    CHECK(run.status == 0);
    CHECK(run.number("complete") == 1);
    CHECK(run.number("nvcc") == 0);
    CHECK(pop::contains(run.err, "judged nvcc's rules alone"));
  }
}

TEST_CASE("the architecture is the oldest that the source needs") {
  const std::string reduce = "n = __reduce_add_sync(~0u, n);\n";
  for (const std::string& source :
       {std::string("// __reduce_add_sync\nasm(\"bar.sync 0;\");"),
        "#if __CUDA_ARCH__ >= 800\n" + reduce + "#else\nn = sum(n);\n#endif",
        "#ifdef AMPERE\n" + reduce + "#endif", "#define UNUSED " + reduce,
        std::string("#if __CUDA_ARCH__ < 600\n#error old\n#endif"),
        std::string("wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;")}) {
    CHECK_MESSAGE(chosen_for(source) == 75, source);
  }
  for (const std::string& source :
       {reduce, "#define A " + reduce + "#define B A\nB",
        "#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ >= 700)\n" + reduce + "#endif",
        std::string("#if __CUDA_ARCH__ >= 800\nwork();\n#endif"),
        std::string("#if __CUDA_ARCH__ >= 800\nwork();\n#else\nprintf(\"old\");\n#endif"),
        std::string("#if __CUDA_ARCH__ < 800\n#error old\n#endif"),
        std::string("wmma::fragment<wmma::matrix_a, 8, 8, 4, double, wmma::row_major> a;"),
        std::string("asm volatile(\"cp.async.\" \"commit_group;\");"),
        std::string("__nv_bfloat16 x;")}) {
    CHECK_MESSAGE(chosen_for(source) == 80, source);
  }
  CHECK(chosen_for("#ifdef AMPERE\n" + reduce + "#endif", {"-DAMPERE"}) == 80);
  CHECK(chosen_for(reduce + "__global__ void __cluster_dims__(2) k();") == 90);
  CHECK(chosen_for("asm volatile(\"wgmma.fence.sync.aligned;\");") == 90);
}

TEST_CASE("--arch takes common spellings, and refuses what its GPU lacks") {
  const std::string source = R"(__global__ void __cluster_dims__(2) k() {  // <- needs sm_90a
      printf("%d ", __CUDA_ARCH_LIST__);
      asm volatile("fence.proxy.async;");  // <- needs sm_90a
    }
    __device__ inline void unused() { asm volatile("fence.proxy.async;"); }
    int main() { k<<<2, 1>>>(); })";
  const Finished chosen = emulate(source, {"--nvcc", "none", "--json"});
  CHECK(chosen.text("arch") == "sm_90a");
  CHECK(chosen.text("output") == "900 900 ");
  CHECK(pop::contains(chosen.err, "Imitating sm_90a, for __cluster_dims__ at a.cu:1."));

  const Finished old = emulate(source, {"--nvcc", "none", "-arch=sm_86"});
  CHECK(old.status == 2);
  CHECK(pop::contains(old.err, "Imitating sm_80 for sm_86."));
  check_marked_lines(source, old.err, "error");

  const Finished unknown = emulate(source, {"--arch", "sm_120"});
  CHECK(unknown.status == 2);
  CHECK(pop::contains(unknown.err, "imitates sm_75, sm_80 and sm_90a"));
}

TEST_CASE("too much shared memory is told apart from too old a GPU") {
  const Finished run = emulate(R"(__global__ void dynamic() {}
    __global__ void fixed() {
      __shared__ float a[7000], b[7000];
      a[0] = b[0] = 1;
    }
    int main() {
      cudaFuncSetAttribute(dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);
      dynamic<<<1, 1, 200000>>>();
      cudaFuncSetAttribute(fixed, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
      fixed<<<1, 1>>>();
    })",
                               {"--nvcc", "none", "--json"});
  INFO(run.err);
  CHECK(run.number("warnings/0/line") == 7);
  CHECK(pop::contains(run.text("warnings/0/text"), "--arch sm_80"));
  CHECK(pop::contains(run.text("findings/0/text"), "sm_90a"));
  CHECK(pop::contains(run.text("findings/1/text"), "of fixed size take 56000 bytes"));
}

TEST_CASE("a pasted nvcc command builds several languages, and the program reads its input") {
  const TemporaryFolder folder;
  folder.write("old.c",
               "#include <stdlib.h>\nint* fresh(void) { int* new = calloc(1, 4); return new; }");
  folder.write("sum.cpp",
               "#include <omp.h>\n"
               "struct float3 { int n; };  // caf\xe9\n"
               "int threads() {\n"
               "  int n = 0;\n"
               "#pragma omp parallel num_threads(3) reduction(+ : n)\n"
               "  n += omp_in_parallel();\n"
               "  return n;\n"
               "}\n");
  folder.write("main.cu", R"(
    extern "C" int* fresh();
    int threads();
    template <class T> concept Small = sizeof(T) <= 4;
    template <Small T> __global__ void __maxnreg__(32) k(T n) {
      __builtin_assume(n > 0);
      const float narrowed[] = {n};
    #pragma unroll (2)
      for (int i = 0; i < 1; ++i) printf("%g ", narrowed[i]);
    }
    int main() {
      int n = *fresh();
      if (scanf("%d", &n) != 1 || !isalpha('a') || __CUDACC_VER_MAJOR__ < 12) return 3;
      k<<<1, 1>>>(n);
      cudaDeviceSynchronize();
      printf("%d", threads());
    })");
  folder.write("run.sh", "echo 7 | \"$@\"");
  const Exit run = pop::run_process(
      {Words{"sh", "run.sh", program_path("pop-emulate"), "main.cu", "sum.cpp", "old.c"} +
           pop::split("--json --nvcc none --compiler g++ -O3 -lineinfo -Xcompiler -fopenmp -o app "
                      "-gencode arch=compute_80,code=sm_80 -lcublas -lm --use_fast_math",
                      ' '),
       {},
       0,
       true,
       folder.path()});
  INFO(run.out, run.err);
  CHECK(run.status == 0);
  CHECK(pop::contains(run.out, "\"7 3\""));
  CHECK(pop::contains(run.out, "\"sm_80\""));
  CHECK(pop::contains(run.err, "--use_fast_math has no effect"));
}

TEST_CASE("with a default stream for each thread, a plain launch can be captured") {
  const std::string source = R"(__global__ void k() { printf("played"); }
    int main() {
      cudaGraph_t graph;
      cudaGraphExec_t playable;
      cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
      k<<<1, 1>>>();
      cudaStreamEndCapture(cudaStreamPerThread, &graph);
      cudaGraphInstantiate(&playable, graph, 0);
      for (int i = 0; i < 2; ++i) cudaGraphLaunch(playable, 0);
      return cudaDeviceSynchronize();
    })";
  const Finished run = emulate(source, {"--nvcc", "none", "--default-stream", "per-thread"});
  CHECK_MESSAGE(run.status == 0, run.err);
  CHECK(run.out == "playedplayed");
}
