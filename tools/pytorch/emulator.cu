// The emulator's side of emulator.py. Each line of input asks for one launch, on the tensors in the
// files 0, 1, ... of a folder.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "launch.hpp"

int main(int, char** argv) {
  const std::filesystem::path folder = argv[1];
  std::string pass;
  int element_bytes = 0, outputs = 0, inputs = 0;
  int64_t rows = 0, width = 0;
  while (std::cin >> pass >> element_bytes >> outputs >> inputs >> rows >> width) {
    const auto file = [&](int i) { return folder / std::to_string(i); };
    std::vector<void*> tensors(outputs + inputs);
    for (int i = 0; i < outputs + inputs; ++i) {
      std::vector<char> bytes(std::filesystem::file_size(file(i)));
      std::ifstream(file(i), std::ios::binary).read(bytes.data(), bytes.size());
      cudaMalloc(&tensors[i], bytes.size());
      if (i >= outputs) cudaMemcpy(tensors[i], bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    }
    if (const char* error = launch(pass.c_str(), element_bytes, tensors.data(), rows, width, 0)) {
      std::cerr << error << '\n';
      return 1;
    }
    for (int i = 0; i < outputs; ++i) {
      std::vector<char> bytes(std::filesystem::file_size(file(i)));
      cudaMemcpy(bytes.data(), tensors[i], bytes.size(), cudaMemcpyDeviceToHost);
      std::ofstream(file(i), std::ios::binary).write(bytes.data(), bytes.size());
    }
    for (void* tensor : tensors) cudaFree(tensor);
    std::cout << "launched" << std::endl;
  }
}
