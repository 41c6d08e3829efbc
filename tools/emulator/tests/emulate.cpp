// ./course emulate, as a learner uses it.
#include "common/support/testing/testing.hpp"
#include "tools/emulator/runner/compile.hpp"
#include "tools/emulator/tests/compilers.hpp"

using namespace pop::testing;

namespace {

Finished emulate(const std::string& source, std::vector<std::string> flags = {}) {
  const TemporaryFolder folder;
  folder.write("my kernel.cu", source);
  flags.insert(flags.begin(), {"my kernel.cu", "--nvcc", "none"});  // nvcc_rules.cpp asks it
  return run_program("pop-emulate", flags, folder.path());
}

Finished emulate_example(const std::string& name, const std::vector<std::string>& flags = {}) {
  return emulate(file_bytes(source_path("tools/emulator/examples/" + name + ".cu")), flags);
}

void check_messages(const std::string& compiler) {
  require_compiler(compiler);
  const Finished wrong = emulate(
      "__global__ void k(float* p) { *p = nameless; }\n"
      "void a() { k<<<1, 1>>>(3); }\n"
      "void b(float* p) { k<<<1>>>(p); }\n",
      {"--compiler", compiler});
  INFO(wrong.err);
  CHECK(wrong.status == 2);
  CHECK(pop::contains(wrong.err, "my kernel.cu:1: error: "));
  CHECK(pop::contains(wrong.err, "my kernel.cu:2: error: the arguments do not fit"));
  CHECK(pop::contains(wrong.err, "    void a() { k<<<1, 1>>>(3); }\n"));
  CHECK(pop::contains(wrong.err, "my kernel.cu:3: error: a launch is"));
  CHECK(!pop::contains(wrong.err, "pop_emulator"));

  const Finished slips = emulate(
      "__global__ void a() { __shared__ int count = 0; }\n"
      "__global__ void b(float* p) { atomicAdd(p[0], 1.0f); }\n"
      "__global__ void c(float* p) { atomicSub(p, 1.0f); }\n"
      "__global__ void d(int* p) { *p = threadIdx + 1; }\n",
      {"--compiler", compiler});
  INFO(slips.err);
  for (const char* advice : {"Let one thread", "an address and", "no atomicSub", ".x missing"}) {
    CHECK(pop::contains(slips.err, advice));
  }

  const Finished unset = emulate(
      "__global__ void k(float* p, int n) {\n"
      "  float sum;\n"
      "  for (int i = 0; i < n; ++i) sum += i;\n"
      "  *p = sum;\n"
      "}\n"
      "int main() {}\n",
      {"--compiler", compiler, "--json"});
  CHECK(pop::contains(unset.text("unchecked/0"), "what the compiler warns of"));
  CHECK(pop::contains(unset.err, "The check is not complete"));
  CHECK(pop::contains(unset.err, ": warning: "));
  CHECK(pop::contains(unset.err, "uninitialized"));
  CHECK(!pop::contains(unset.err, "found no fault"));
}

}  // namespace

TEST_CASE("emulate passes on arguments, output and exit status, and reads headers") {
  const TemporaryFolder folder;
  folder.write("inc/say.cuh",
               "\xef\xbb\xbf#pragma once\r\n#define GO(k, ...) k<<<1, N>>>(__VA_ARGS__)\r\n"
               "template <class F> __global__ void each(F f) { f(threadIdx.x); }\r\n");
  folder.write("other.cu", "int status() { return 7; }\n");
  folder.write("main.cu",
               "#include <say.cuh>\n"
               "int status();\n"
               "int main(int, char** argv) {\n"
               "  const int base = atoi(argv[1]);\n"
               "  GO(each, [=] __device__ (int t) { printf(\"%d <<<\\n\", base + t); });\n"
               "  return status();\n"
               "}\n");
  const Finished run =
      run_program("pop-emulate",
                  {"main.cu", "other.cu", "-I", "inc", "-DN=2", "--order", "reverse", "--", "-5"},
                  folder.path());
  INFO(run.err);
  CHECK(run.out == "-4 <<<\n-5 <<<\n");
  CHECK(run.status == 7);
}

TEST_CASE("a finding makes emulate exit 1, and says where the barrier belongs") {
  const Finished run = emulate_example("faulty/no_second_barrier", {"--json"});
  CHECK(run.status == 1);
  CHECK(run.number("findings") == 1);
  CHECK(run.text("findings/0/file") == "my kernel.cu");
  CHECK(run.text("findings/0/kernel") == "sum_tiles");
  CHECK(pop::contains(run.err, "writes tile[1]"));
  CHECK(pop::contains(run.err, "A fast thread can overwrite"));
}

TEST_CASE("emulate counts each line, and draws a report") {
  const TemporaryFolder folder;
  const Finished run = emulate(
      "template <int Stride> __global__ void spread(int* out) {\n"
      "  out[threadIdx.x * Stride] = 1;\n"
      "  __syncthreads();\n"
      "  atomicAdd(out, 1);\n"
      "}\n"
      "int main() { int* p; cudaMalloc(&p, 8192); spread<8><<<1, 64>>>(p); }\n",
      {"--json", "--report", folder / "page.html"});
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK(run.number("counts/0/lines/0/line") == 2);
  CHECK(run.number("counts/0/lines/0/sectors") == 64);
  CHECK(run.number("counts/0/lines/0/fewest_sectors") == 8);
  CHECK(run.number("counts/0/lines/1/barriers") == 1);
  CHECK(run.number("counts/0/lines/2/atomics") == 64);
  const std::string page = file_bytes(folder / "page.html");
  CHECK(pop::contains(page, "warp 0 writes out[0] to out[248]. Sectors: 32 (fewest 4)."));
  CHECK(pop::contains(page, "spread&lt;8&gt;"));
}

TEST_CASE("a report calls each array what the kernel calls it") {
  const TemporaryFolder folder;
  const Finished run = emulate(
      "template <class T> struct View { int n; T* data; };\n"
      "struct Two { int *a, *b; };\n"
      "struct Tile { int at[32]; };\n"
      "__global__ void k(View<int> out, const Two two, int* const in, const Two, unsigned int) {\n"
      "  __shared__ Tile tile;\n"
      "  extern __shared__ int rest[];\n"
      "  const int i = threadIdx.x;\n"
      "  tile.at[i] = rest[i] = in[i];\n"
      "  out.data[i] = two.b[i];\n"
      "}\n"
      "int* zeros() { int* p; cudaMalloc(&p, 128); cudaMemset(p, 0, 128); return p; }\n"
      "int main() { k<<<1, 32, 128>>>({1, zeros()}, {zeros(), zeros()}, zeros(), {}, 0); }\n",
      {"--report", folder / "page.html"});
  REQUIRE_MESSAGE(run.status == 0, run.err);
  const std::string page = file_bytes(folder / "page.html");
  for (const std::string words :
       {"writes out[0] to out[31]", "out[], as the block writes", "reads two.#2[0]", "reads in[0]",
        "writes rest[0] to rest[31]", "to byte 124 of tile"}) {
    CHECK_MESSAGE(pop::contains(page, words), words);
  }
}

TEST_CASE("g++'s errors and warnings are told in terms of the source") { check_messages("g++"); }
TEST_CASE("clang's errors and warnings are told in terms of the source") {
  check_messages("clang++");
}

TEST_CASE("a variable without a value is noticed in any form, and ordinary code is let through") {
  const auto noticed = [](const std::string& body) {
    return pop_emulator::may_leave_variable_unset("void f(float* p, int n) { " + body + " }");
  };
  for (const char* body : {"float a;", "float a = 0, b;", "float a, b = 0;", "float a[4][n];",
                           "const float* a;", "P<int> a;", "for (int i; i < n; ++i) {}",
                           "g([&] { int a; });", "float a[2] = {1, 2}, b;"}) {
    CHECK_MESSAGE(noticed(body), std::string(body));
  }
  CHECK(!noticed("__shared__ float s[4]; float a = n * n; g(a, n, p); if (a) return; a += n;"));
}

TEST_CASE("an error quotes its line, however the file was saved") {
  for (const std::string end : {"\r\n", "\r"}) {
    const Finished run = emulate("\xef\xbb\xbfint a = x;" + end + "int b = y;" + end);
    INFO(run.err);
    CHECK(pop::contains(run.err, "\n    int a = x;\nmy kernel.cu:2: error: "));
    CHECK(pop::contains(run.err, "\n    int b = y;\n"));
  }
}

TEST_CASE("an odd file name stays text, in a finding and in a report") {
  const TemporaryFolder folder;
  const std::string name = "<script>&\"caf\xe9.cu";
  folder.write(name,
               "__global__ void k(int* p) { p[threadIdx.x] = 1; }\n"
               "int main() { int* p; cudaMalloc(&p, 4); k<<<1, 2>>>(p); }\n");
  const Finished run =
      run_program("pop-emulate", {name, "--json", "--report", "page.html"}, folder.path());
  REQUIRE_MESSAGE(run.status == 1, run.err);
  CHECK(run.text("findings/0/file") == "<script>&\"caf\uFFFD.cu");
  const std::string page = file_bytes(folder / "page.html");
  CHECK(pop::contains(page, "\\u003cscript>&\\\"caf\uFFFD.cu"));
  CHECK(!pop::contains(page, "<script>&"));
}

TEST_CASE("what the emulator lacks is named") {
  const Finished run = emulate(
      "#include <cub/block/block_histogram.cuh>\n"
      "__global__ void k() { cub::sum(); asm(\"exit;\"); }\n"
      "#if 0\n#include <cudnn.h>\n#endif\n");
  INFO(run.err);
  CHECK(run.status == 2);
  CHECK(pop::contains(run.err,
                      "my kernel.cu:1: error: the emulator does not cover this header of CUB"));
  CHECK(pop::contains(
      run.err, "my kernel.cu:2: error: the emulator does not cover the PTX instruction exit"));
  CHECK(!pop::contains(run.err, "declared"));
  CHECK(!pop::contains(run.err, "cuDNN"));
  CHECK(pop::contains(emulate("int main() { cudaProfilerPause(); }").err,
                      "cudaProfilerPause is misspelt, or"));
}

TEST_CASE("emulate refuses what is no program") {
  for (const auto& [run, reason] :
       {std::pair{run_program("pop-emulate", {}), "name a file"},
        {run_program("pop-emulate", {"absent.cu"}), "cannot read absent.cu"},
        {run_program("pop-emulate", {"."}), "cannot read ."},
        {emulate(std::string("\xff\xfei\0n\0t\0", 8)), "UTF-8"},
        {emulate("", {"--compiler", "absent++"}), "cannot start absent++"},
        {emulate("__global__ void k() {}"), "there is no main()"}}) {
    CHECK(run.status == 2);
    CHECK(run.err.find(reason) != std::string::npos);
  }
}

TEST_CASE("emulate tells of a crash, and stops a program at its time limit") {
  const Finished crash = emulate("int main() {\n  printf(\"so far\");\n  abort();\n}", {"--json"});
  CHECK(crash.status == 134);
  CHECK(pop::contains(crash.err, "The program crashed at my kernel.cu:3"));
  CHECK(crash.text("output") == "so far");
  CHECK(crash.number("complete") == 0);
  const Finished endless =
      emulate("#include <unistd.h>\nint main() { for (;;) pause(); }", {"--time-limit", "0.1"});
  CHECK(endless.status == 1);
  CHECK(pop::contains(endless.err, "time limit"));
}

TEST_CASE("a kernel that is cut short loses neither its findings nor the program's output") {
  const auto cut_short = [](const std::string& how, const char* seconds) {
    const Finished run = emulate(
        "#include <signal.h>\n"
        "__global__ void k(int* p) {\n"
        "  const int unset = p[0];\n"
        "  " +
            how +
            ";\n"
            "  for (long i = 0;; ++i) p[1 + i % 2] = i;\n"
            "}\n"
            "int main() { int* p; cudaMalloc(&p, 12); printf(\"begun\"); k<<<5, 1>>>(p); }\n",
        {"--json", "--steps", "1000000000000", "--time-limit", seconds});
    INFO(run.err);
    CHECK(run.text("output") == "begun");
    CHECK(run.number("findings/0/line") == 3);
    CHECK(run.number("complete") == 0);
    CHECK(pop::contains(run.err, " in k, in block 1 of 5, at my kernel.cu:"));
    return run.status;
  };
  CHECK(cut_short("", "1") == 1);
  CHECK(cut_short("raise(SIGSEGV)", "0") == 1);
  CHECK(cut_short("raise(SIGINT)", "0") == 130);
}

TEST_CASE("a check that was left out never ends in a clean verdict") {
  const Finished run = emulate(
      "__device__ int one = 1;\n"
      "__global__ void k(int* p) {\n"
      "  for (int i = 0; i < 3000; ++i) p[blockIdx.x * 64 + threadIdx.x] = one;\n"
      "}\n"
      "int main() {\n"
      "  const int n = 64 << 13;\n"
      "  int *p, sum = 0;\n"
      "  cudaMallocManaged(&p, 4 * n);\n"
      "  k<<<n / 64, 64>>>(p);\n"
      "  cudaDeviceSynchronize();\n"
      "  for (int i = 0; i < n; ++i) sum += p[i];\n"
      "  return sum != n;\n"
      "}\n",
      {"--json"});
  CHECK(run.status == 0);  // the blocks that were not checked have run all the same
  CHECK(run.number("complete") == 0);
  CHECK(pop::contains(run.text("unchecked/0"), "k was checked in 64 of its 8192 blocks (0.8%)"));
  CHECK(!pop::contains(run.err, "found no fault"));

  const Finished whole = run_program(
      "pop-emulate", {source_path("tools/emulator/examples/correct/idle_lanes.cu"), "--json"});
  CHECK(whole.number("complete") == 1);
  CHECK(pop::contains(whole.text("output"),
                      "21 lanes\nright"));  // printed once, though it ran thrice
  CHECK(pop::contains(whole.err, "found no fault"));
}

TEST_CASE("long threads are counted in step") {
  const Finished run = emulate(
      "__global__ void k(int* p) { for (int i = 0; i < 30000; ++i) p[threadIdx.x] = i; }\n"
      "int main() { int* p; cudaMalloc(&p, 128); k<<<1, 32>>>(p); }\n",
      {"--json", "--counts"});
  CHECK(run.number("counts/0/sectors") == 4 * 30000);
}

TEST_CASE("an overflow that the rewriter cannot see gives the GPU's result, or is named") {
  for (const char* compiler : {"g++", "clang++"}) {
    require_compiler(compiler);
    const Finished run = emulate(
        "#define BIT(n) (1u << (n))\n"
        "__global__ void k(float big, int n) {\n"
        "  int i = big; unsigned u = -big; unsigned char c = -big; unsigned long w = big * 1.0;\n"
        "  printf(\"%d %u %d %lx\", i, u, c, w);\n"
        "  u = BIT(n);\n"
        "}\n"
        "int main() { k<<<1, 1>>>(1e30f, 32); }\n",
        {"--json", "--compiler", compiler});
    INFO(run.err);
    const bool as_on_gpu = run.text("output") == "2147483647 0 0 ffffffffffffffff";
    CHECK(as_on_gpu != pop::contains(run.err, "my kernel.cu:3 turns a float"));
    CHECK((as_on_gpu || compiler == std::string("clang++")));
    CHECK(pop::contains(run.err, "my kernel.cu:5 shifts a number"));
    CHECK(run.number("complete") == 0);
  }
}

TEST_CASE("what only looks like a cast or a shift keeps its meaning") {
  const Finished run = emulate(R"(
    #define MILLIONS 50000 * 50000
    template <class T> struct Box { T v; __device__ operator int() const { return 3; } };
    template <class T> __device__ T twice(T x) { return 2 * x; }
    struct Wide { int v; __device__ Wide operator<<(int n) const { return {v + n}; } };
    enum { two = 2 };
    __global__ void k(int n, float x) {
      Box<Box<int>> nested{{n}};
      int (*pointer)[2] = nullptr, row[1 << two] = {5, 6}, *at = row;
      const auto lambda = [](int) mutable { return sizeof(int) * 2; };
      printf("%d %d %d %d ", (int)nested, (int)twice<float>(x), (int)(float)-x, (int)*at++);
      printf("%d %zu %d ", (Wide{1} << n).v, (size_t)MILLIONS, (int)lambda(0) << n >> two << 1);
      printf("%d %d", (int)x < n && n > (1), int(x) + (int)(n) * 2 + int());
    }
    int main() { k<<<1, 1>>>(4, 1.5f); })");
  INFO(run.err);
  CHECK(run.out == "3 3 -1 5 5 2500000000 64 1 9");
}
