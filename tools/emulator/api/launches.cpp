#include "tools/emulator/api/launches.hpp"

#include <cxxabi.h>
#include <dlfcn.h>

#include <string>

namespace pop_emulator {
namespace {

// For an illegal launch. Once a kernel runs, it tells the checker its name itself.
const char* name_of_kernel(const void* kernel) {
  Dl_info info;
  const bool exported = dladdr(kernel, &info) && info.dli_saddr == kernel;
  if (!exported) return "a kernel";
  char* const name = abi::__cxa_demangle(info.dli_sname, nullptr, nullptr, nullptr);
  if (!name) return info.dli_sname;
  name[strcspn(name, "(")] = '\0';
  return strncmp(name, "void ", 5) == 0 ? name + 5 : name;
}

Launch configured(Launch launch, const cudaLaunchConfig_t& config) {
  launch.grid = config.gridDim;
  launch.block = config.blockDim;
  launch.shared_bytes = config.dynamicSmemBytes;
  launch.stream = config.stream;
  launch.cluster = dim3();
  launch.cooperative = false;
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    apply_attribute(launch, config.attrs[i].id, config.attrs[i].val);
  }
  return launch;
}

cudaEvent_t event_of(const cudaLaunchAttribute& attribute) {
  return attribute.id == cudaLaunchAttributeProgrammaticEvent
             ? attribute.val.programmaticEvent.event
         : attribute.id == cudaLaunchAttributeLaunchCompletionEvent
             ? attribute.val.launchCompletionEvent.event
             : nullptr;
}

cudaError_t count_blocks_at_once(int* blocks, KernelAddress kernel,
                                 const cudaLaunchConfig_t* config) {
  if (!config) return cudaErrorInvalidValue;
  const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      blocks, kernel, static_cast<int>(volume(config->blockDim)), config->dynamicSmemBytes);
  if (!error) *blocks *= model().sms;
  return error;
}

}  // namespace

void not_covered(const char* feature) {
  fprintf(stderr, "the emulator does not cover %s\n", feature);
  exit(2);
}

// The other attributes are hints.
void apply_attribute(Launch& launch, cudaLaunchAttributeID id,
                     const cudaLaunchAttributeValue& value) {
  if (id == cudaLaunchAttributeCooperative) launch.cooperative = value.cooperative;
  if (id == cudaLaunchAttributeClusterDimension) {
    const dim3 size{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    launch.cluster = size.x || size.y || size.z ? size : dim3();
  }
}

std::vector<void*> addresses_of_arguments(const Launch& launch) {
  std::vector<void*> addresses;
  size_t offset = 0;
  for (const Parameter* p = launch.parameters; p->bytes > 0; offset += p++->bytes) {
    offset = (offset + p->alignment - 1) / p->alignment * p->alignment;
    addresses.push_back(static_cast<char*>(const_cast<void*>(launch.arguments)) + offset);
  }
  return addresses;
}

KernelTask kernel_task(const cudaLaunchConfig_t& config, const void* kernel, void** arguments) {
  Launch& signature = gpu().kernels[kernel].signature;
  if (!signature.parameters) {
    not_covered(
        "launching a kernel by an address whose origin it did not see: write (void*)kernel in the "
        "file that launches it");
  }
  if (!signature.name) signature.name = name_of_kernel(kernel);

  Launch launch = configured(signature, config);
  const std::vector<char> zeros(launch.argument_bytes);
  launch.arguments = zeros.data();
  KernelTask task(launch);
  const std::vector<void*> places = addresses_of_arguments(task.launch);
  for (size_t i = 0; i < places.size(); ++i) {
    memcpy(places[i], arguments[i], launch.parameters[i].bytes);
  }
  return task;
}

}  // namespace pop_emulator

using namespace pop_emulator;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return api_call([&] {
    if (!kernel) return cudaErrorInvalidDeviceFunction;
    const Parameter* const parameters = gpu().kernels[kernel].signature.parameters;
    if (!config || (!arguments && parameters && parameters->bytes)) return cudaErrorInvalidValue;
    cudaError_t error = start(kernel_task(*config, kernel, arguments).launch);
    for (unsigned i = 0; !error && i < config->numAttrs; ++i) {
      if (const cudaEvent_t event = event_of(config->attrs[i])) {
        error = cudaEventRecord(event, config->stream);
      }
    }
    return error;
  });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, KernelAddress kernel,
                                           const cudaLaunchConfig_t* config) {
  return api_call([&] {
    int blocks;
    if (const cudaError_t error = count_blocks_at_once(&blocks, kernel, config)) return error;
    const KernelSettings& settings = gpu().kernels[kernel.address];
    const uint64_t size =
        volume(settings.cluster.x ? settings.cluster : configured({}, *config).cluster);
    if (size == 0 || size > largest_cluster(settings)) return cudaErrorInvalidClusterSize;
    return answer(clusters, static_cast<int>(blocks / size));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, KernelAddress kernel,
                                                 const cudaLaunchConfig_t* config) {
  return api_call([&] {
    int blocks;
    if (const cudaError_t error = count_blocks_at_once(&blocks, kernel, config)) return error;
    return answer(size, std::min<int>(blocks, largest_cluster(gpu().kernels[kernel.address])));
  });
}
